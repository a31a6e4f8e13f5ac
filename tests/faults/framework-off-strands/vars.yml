# expected: refused: strands-pending-work
kueue_layout: layout.yml
kueue_scheduler:
  frameworks:
  - Pod
  - Deployment
  label_policy: QueueName
  preemption_policy: Classical
  version: '0.18'
kueue_snapshot:
- snapshot.json
