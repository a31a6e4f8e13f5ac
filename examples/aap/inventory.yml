---
# The job's bearer token credential says where this cluster is. For several, see examples/fleet.
kueue_clusters:
  hosts:
    production:
      kueue_layout: layout.yml
