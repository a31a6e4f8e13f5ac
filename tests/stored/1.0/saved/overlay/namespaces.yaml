# Written by gpuops.kueue.quota_render, which replaces or removes this file. Edit the layout instead.
---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false"
    argocd.argoproj.io/sync-wave: "1"
  labels:
    kueue.openshift.io/managed: "true"
  name: robotics
---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false"
    argocd.argoproj.io/sync-wave: "1"
  labels:
    kueue.openshift.io/managed: "true"
  name: robotics-dev
