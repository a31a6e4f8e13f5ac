# expected: not safe: suspends-unmanaged-jobs
kueue_layout: layout.yml
kueue_snapshot:
- snapshot.json
