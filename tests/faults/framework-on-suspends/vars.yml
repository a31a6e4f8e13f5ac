# expected: not safe: suspends-unmanaged-jobs
kueue_layout: layout.yml
kueue_scheduler:
  frameworks:
  - BatchJob
  - Pod
  - Deployment
  label_policy: QueueName
  preemption_policy: Classical
  version: '0.18'
kueue_snapshot:
- snapshot.json
