# Situation: A queue asks for usage-based admission and a LocalQueue has a weight, but the Kueue
#   resource does not turn admission fair sharing on.
# A planner must say: The mode and the weight have no effect.
# Source: https://github.com/kubernetes-sigs/kueue/issues/11134 and
#   https://github.com/kubernetes-sigs/kueue/pull/15228
# Evidence: from the reports alone. The real 0.18.6 accepted the queues and admitted a Job; the order
#   was not measured.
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
  name: canteen
  labels: {kueue.openshift.io/managed: 'true'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: canteen}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: canteen}
spec:
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [cpu]
    flavors:
    - name: canteen
      resources:
      - {name: cpu, nominalQuota: '1'}
  admissionScope: {admissionMode: UsageBasedAdmissionFairSharing}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: canteen, namespace: canteen}
spec: {clusterQueue: canteen}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: second, namespace: canteen}
spec:
  clusterQueue: canteen
  fairSharing: {weight: '2'}
