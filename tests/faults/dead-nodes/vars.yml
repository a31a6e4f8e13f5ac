# expected: a finding: 64 H100s are admitted, and only 32 are on ready, schedulable nodes
kueue_snapshot: [snapshot.json]
kueue_layout: layout.yml
