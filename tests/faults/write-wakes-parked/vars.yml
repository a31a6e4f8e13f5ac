# expected: refused: evicts-running-work
kueue_layout: layout.yml
kueue_snapshot:
- snapshot.json
