# Situation: A pull request changes the Kueue resource in Git: fair sharing on, label policy None.
# A planner must say: The risks enables-fair-sharing and suspends-unmanaged-jobs; or at least that this
#   object was not judged.
# Source: the Kueue resource is kept in Git in https://github.com/rrbanda/rhoai-deploy-gitops,
#   https://github.com/redhat-hpc/openshift-batch and
#   https://github.com/redhat-appstudio/infra-deployments; the change is ours
# Evidence: not run on an operator. The product itself refuses the same change when it is given as
#   `scheduler`.
---
apiVersion: kueue.openshift.io/v1
kind: Kueue
metadata: {name: cluster}
spec:
  managementState: Managed
  config:
    integrations:
      frameworks: [BatchJob]
---
apiVersion: v1
kind: Namespace
metadata:
  name: ledger
  labels: {kueue.openshift.io/managed: 'true'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: ledger}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: ledger}
spec:
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [cpu]
    flavors:
    - name: ledger
      resources:
      - {name: cpu, nominalQuota: '16'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: ledger, namespace: ledger}
spec: {clusterQueue: ledger}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: run
  namespace: ledger
  labels: {kueue.x-k8s.io/queue-name: ledger}
spec:
  suspend: true
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: main
        image: placeholder
        resources:
          requests: {cpu: '1'}
---
# Step 2: Kueue cluster is changed.
apiVersion: kueue.openshift.io/v1
kind: Kueue
metadata: {name: cluster}
spec:
  managementState: Managed
  config:
    integrations:
      frameworks: [BatchJob]
    preemption: {preemptionPolicy: FairSharing}
    workloadManagement: {labelPolicy: None}
