---
x-busy: &busy {snapshot: [saved/snapshot.json], layout: inputs/layout.yml}
x-every-field: &every-field {layout: inputs/every-field.yml, manifests: [inputs/manifests.yml]}
x-one-team: &one-team
  flavors: [{name: cpu}]
  teams: [{name: interns, quota: [{flavor: cpu, resources: {cpu: 1, memory: 1Gi}}]}]

# The options of quota_plan, by the name of the plan.
plans:
  nothing: *busy
  create: {<<: *every-field, snapshot: []}
  create-on-a-cluster: {<<: *every-field, snapshot: [saved/snapshot.json], owner: robotics}
  create-v1beta1: {snapshot: [saved/snapshot-v1beta1.json], layout: *one-team}
  update: {<<: *busy, layout: *one-team}
  evict: {<<: *busy, layout: inputs/moved.yml}
  prune: {<<: *busy, layout: inputs/moved.yml, prune: true, allow: [evicts-running-work, exposes-running-work, over-quota]}
  retire-wait: {<<: *busy, layout: *one-team, prune: true}
  retire-drain: {<<: *busy, layout: *one-team, prune: true, retire: drain}
  retire-hold: {<<: *busy, layout: *one-team, prune: true, retire: hold}
  take-over: {<<: *busy, owner: research}
  fair-sharing: {<<: *busy, scheduler: {preemption_policy: FairSharing}}
  label-policy: {<<: *busy, scheduler: {label_policy: None, namespaces: all, frameworks: [BatchJob]}}
  taint:
    <<: *busy
    upcoming: [{kind: Node, names: [gpu-1], spec: {taints: [{key: repair, effect: NoExecute}]}}]
  rename-flavor:
    <<: *busy
    layout:
      flavors: [{name: a100}]
      teams:
        - {name: vision, cohort: gpus, quota: [{flavor: a100, resources: {nvidia.com/gpu: 1}}]}
        - {name: speech, quota: [{flavor: a100, resources: {nvidia.com/gpu: 1}}]}
  what-if:
    <<: *busy
    guards: [{name: Nothing is evicted, query: impact.evictions}]
    what_if:
      - name: Vision finishes
        steps:
          - finish: vision/train
          - {submit: inputs/job.yml}
          - {delete: [{apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: local-queue, namespace: interns}}]}
  invalid: {<<: *busy, layout: {teams: [{name: a, quota: [{flavor: none, resources: {memory: 36m}}], colour: red}]}}
  rendered:
    snapshot: []
    manifests:
      - saved/overlay/admissionchecks.yaml
      - saved/overlay/clusterqueues.yaml
      - saved/overlay/cohorts.yaml
      - saved/overlay/localqueues.yaml
      - saved/overlay/namespaces.yaml
      - saved/overlay/resourceflavors.yaml
      - saved/overlay/rolebindings.yaml
      - saved/overlay/topologies.yaml
      - saved/overlay/workloadpriorityclasses.yaml
  exported: {<<: *busy, layout: saved/export/layout.yml}
