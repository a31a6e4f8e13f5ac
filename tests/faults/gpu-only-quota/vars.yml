# expected: a warning: genomics-cq covers neither cpu nor memory, so ordinary jobs can never be admitted
kueue_snapshot: [snapshot.json]
kueue_layout: layout.yml
