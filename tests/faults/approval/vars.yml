# expected: the digest of this plan (1 eviction) is refused on snapshot-harm-grown.json (7), and accepted on snapshot-harm-gone.json (0)
kueue_layout: layout.yml
kueue_snapshot: [snapshot-at-approval.json]
kueue_allow: ["evicts-running-work:ClusterQueue/a-cq", "exposes-running-work:ClusterQueue/a-cq", "over-quota:ClusterQueue/a-cq"]
