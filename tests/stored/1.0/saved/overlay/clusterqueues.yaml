# Written by gpuops.kueue.quota_render, which replaces or removes this file. Edit the layout instead.
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  annotations:
    argocd.argoproj.io/sync-options: "SkipDryRunOnMissingResource=true"
    argocd.argoproj.io/sync-wave: "4"
  name: lender-cq
spec:
  cohortName: research
  resourceGroups:
    - coveredResources:
        - cpu
      flavors:
        - name: cpu
          resources:
            - name: cpu
              nominalQuota: "4"
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  annotations:
    argocd.argoproj.io/sync-options: "SkipDryRunOnMissingResource=true"
    argocd.argoproj.io/sync-wave: "4"
  name: old-style
spec:
  cohortName: research
  flavorFungibility:
    whenCanBorrow: MayStopSearch
    whenCanPreempt: MayStopSearch
  namespaceSelector: {}
  resourceGroups:
    - coveredResources:
        - cpu
      flavors:
        - name: cpu
          resources:
            - name: cpu
              nominalQuota: "2"
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  annotations:
    argocd.argoproj.io/sync-options: "SkipDryRunOnMissingResource=true"
    argocd.argoproj.io/sync-wave: "4"
  name: robots
spec:
  admissionChecksStrategy:
    admissionChecks:
      - name: budget
        onFlavors:
          - spot
  admissionScope:
    admissionMode: UsageBasedAdmissionFairSharing
  cohortName: research
  fairSharing:
    weight: 500m
  flavorFungibility:
    preference: PreemptionOverBorrowing
    whenCanBorrow: TryNextFlavor
    whenCanPreempt: TryNextFlavor
  namespaceSelector:
    matchExpressions:
      - key: example.com/stage
        operator: NotIn
        values:
          - retired
    matchLabels:
      example.com/team: robotics
  preemption:
    borrowWithinCohort:
      maxPriorityThreshold: 100
      policy: LowerPriority
    reclaimWithinCohort: LowerPriority
    withinClusterQueue: LowerOrNewerEqualPriority
  queueingStrategy: StrictFIFO
  resourceGroups:
    - coveredResources:
        - cpu
        - memory
      flavors:
        - name: cpu
          resources:
            - borrowingLimit: "2"
              lendingLimit: 500m
              name: cpu
              nominalQuota: 1500m
            - name: memory
              nominalQuota: 1Gi
        - name: spot
          resources:
            - name: cpu
              nominalQuota: 1k
            - name: memory
              nominalQuota: 1Ti
    - coveredResources:
        - nvidia.com/gpu
      flavors:
        - name: racked
          resources:
            - name: nvidia.com/gpu
              nominalQuota: "8"
  stopPolicy: Hold
