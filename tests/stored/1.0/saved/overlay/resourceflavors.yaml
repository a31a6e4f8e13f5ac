# Written by gpuops.kueue.quota_render, which replaces or removes this file. Edit the layout instead.
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  annotations:
    argocd.argoproj.io/sync-options: "SkipDryRunOnMissingResource=true"
    argocd.argoproj.io/sync-wave: "2"
  name: cpu
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  annotations:
    argocd.argoproj.io/sync-options: "SkipDryRunOnMissingResource=true"
    argocd.argoproj.io/sync-wave: "2"
  name: racked
spec:
  nodeLabels:
    example.com/pool: racks
  topologyName: racks
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  annotations:
    argocd.argoproj.io/sync-options: "SkipDryRunOnMissingResource=true"
    argocd.argoproj.io/sync-wave: "2"
  name: spot
spec:
  nodeLabels:
    example.com/pool: spot
  nodeTaints:
    - effect: NoSchedule
      key: spot
      value: "true"
  tolerations:
    - effect: NoExecute
      key: spot
      operator: Equal
      tolerationSeconds: 30
      value: "true"
