# expected: no advice to correct nodeLabels: the job waits for its ProvisioningRequest
kueue_snapshot: [snapshot.json]
kueue_layout: layout.yml
kueue_manifests: [manifests.yml]
