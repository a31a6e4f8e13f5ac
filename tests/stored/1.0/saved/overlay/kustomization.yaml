# Written by gpuops.kueue.quota_render, which replaces or removes this file. Edit the layout instead.
---
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespaces.yaml
  - workloadpriorityclasses.yaml
  - topologies.yaml
  - resourceflavors.yaml
  - admissionchecks.yaml
  - cohorts.yaml
  - clusterqueues.yaml
  - localqueues.yaml
  - rolebindings.yaml
