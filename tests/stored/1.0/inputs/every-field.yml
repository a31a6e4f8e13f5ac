---
flavors:
  - name: cpu
  - name: spot
    node_labels: {example.com/pool: spot}
    node_taints: [{key: spot, value: "true", effect: NoSchedule}]
    tolerations: [{key: spot, operator: Equal, value: "true", effect: NoExecute, toleration_seconds: 30}]
  - {name: racked, node_labels: {example.com/pool: racks}, topology_name: racks}
priority_classes:
  - {name: low, value: -5, description: Sweeps}
cohorts:
  - name: research
    parent: company
    fair_sharing: {weight: 2}
    quota: [{flavor: cpu, resources: {cpu: {nominal: 10, borrowing_limit: 4, lending_limit: 2}}}]
teams:
  - name: robotics
    cohort: research
    namespaces: [robotics, robotics-dev]
    namespace_selector:
      match_labels: {example.com/team: robotics}
      match_expressions: [{key: example.com/stage, operator: NotIn, values: [retired]}]
    cluster_queue: robots
    local_queue: main
    groups: [robotics-users]
    quota:
      - {flavor: cpu, resources: {cpu: {nominal: 1500m, borrowing_limit: 2, lending_limit: 0.5}, memory: 1024Mi}}
      - {flavor: spot, resources: {cpu: 1k, memory: 1Ti}}
      - {flavor: racked, resources: {nvidia.com/gpu: 8}}
    preemption:
      reclaim_within_cohort: LowerPriority
      within_cluster_queue: LowerOrNewerEqualPriority
      borrow_within_cohort: {policy: LowerPriority, max_priority_threshold: 100}
    queueing_strategy: StrictFIFO
    flavor_fungibility: {when_can_borrow: TryNextFlavor, when_can_preempt: TryNextFlavor, preference: PreemptionOverBorrowing}
    fair_sharing: {weight: 0.5}
    stop_policy: Hold
    admission_checks_strategy: {admission_checks: [{name: budget, on_flavors: [spot]}]}
    admission_scope: {admission_mode: UsageBasedAdmissionFairSharing}
  - name: lender
    cohort: research
    namespaces: []
    quota: [{flavor: cpu, resources: {cpu: 4}}]
