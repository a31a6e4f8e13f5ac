# expected: a warning that names the owned objects which the input no longer has
kueue_snapshot: [snapshot.json]
kueue_layout: layout.yml
