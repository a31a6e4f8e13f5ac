# expected: refused: incomplete-snapshot
kueue_layout: layout.yml
kueue_snapshot:
- snapshot.json
