# expected: a warning that topology_name can never be taken off this flavor again
kueue_snapshot: [snapshot.json]
kueue_layout: forward.yml
kueue_manifests: [manifests.yml]
