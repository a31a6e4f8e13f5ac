# Written by gpuops.kueue.quota_render, which replaces or removes this file. Edit the layout instead.
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  annotations:
    argocd.argoproj.io/sync-options: "SkipDryRunOnMissingResource=true"
    argocd.argoproj.io/sync-wave: "5"
  name: main
  namespace: robotics
spec:
  clusterQueue: robots
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  annotations:
    argocd.argoproj.io/sync-options: "SkipDryRunOnMissingResource=true"
    argocd.argoproj.io/sync-wave: "5"
  name: main
  namespace: robotics-dev
spec:
  clusterQueue: robots
