---
kueue_operator_manifest: $PWD/inputs/kueue-release.yml
kueue_lws_enabled: true
kueue_lws_manifest: $PWD/inputs/lws-release.yml
kueue_scheduler: {preemption_policy: FairSharing}
kueue_owner: research
kueue_layout:
  flavors: [{name: cpu}]
  teams: [{name: vision, quota: [{flavor: cpu, resources: {cpu: 4}}]}]
