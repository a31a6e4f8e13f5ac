# expected: refused: evicts-running-work or exposes-running-work
kueue_layout: layout.yml
kueue_snapshot:
- snapshot.json
