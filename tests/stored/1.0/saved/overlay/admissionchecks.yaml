# Written by gpuops.kueue.quota_render, which replaces or removes this file. Edit the layout instead.
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: AdmissionCheck
metadata:
  annotations:
    argocd.argoproj.io/sync-options: "SkipDryRunOnMissingResource=true"
    argocd.argoproj.io/sync-wave: "3"
    example.com/note: "f\xFCr alle"
  labels:
    example.com/part-of: queues
  name: budget
spec:
  controllerName: example.com/budget
