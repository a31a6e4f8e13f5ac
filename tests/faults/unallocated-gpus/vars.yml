# expected: a warning: 8 of the 48 A100s are in no quota
kueue_snapshot: [snapshot.json]
kueue_layout: layout.yml
