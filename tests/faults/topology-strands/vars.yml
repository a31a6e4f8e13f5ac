# expected: refused: strands-pending-work
kueue_layout: layout.yml
kueue_manifests:
- topology.yml
kueue_snapshot:
- snapshot.json
