# expected: refused: enables-fair-sharing, suspends-unmanaged-jobs (at least not safe)
kueue_layout: layout.yml
kueue_scheduler:
  frameworks:
  - BatchJob
  - Pod
  - Deployment
  label_policy: None
  preemption_policy: FairSharing
  version: '0.18'
kueue_snapshot:
- snapshot.json
