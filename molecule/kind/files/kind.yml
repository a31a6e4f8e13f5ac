---
# The second worker gets the GPUs and their taint, which leaves the first to the controllers.
apiVersion: kind.x-k8s.io/v1alpha4
kind: Cluster
nodes:
  - role: control-plane
  - role: worker
  - role: worker
