# Written by gpuops.kueue.quota_render, which replaces or removes this file. Edit the layout instead.
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Cohort
metadata:
  annotations:
    argocd.argoproj.io/sync-options: "SkipDryRunOnMissingResource=true"
    argocd.argoproj.io/sync-wave: "3"
  name: research
spec:
  fairSharing:
    weight: "2"
  parentName: company
  resourceGroups:
    - coveredResources:
        - cpu
      flavors:
        - name: cpu
          resources:
            - borrowingLimit: "4"
              lendingLimit: "2"
              name: cpu
              nominalQuota: "10"
