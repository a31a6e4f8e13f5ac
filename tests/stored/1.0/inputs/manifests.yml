---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Topology
metadata: {name: racks}
spec: {levels: [{nodeLabel: example.com/rack}, {nodeLabel: kubernetes.io/hostname}]}
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: AdmissionCheck
metadata: {name: budget, labels: {example.com/part-of: queues}, annotations: {example.com/note: für alle}}
spec: {controllerName: example.com/budget}
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: ClusterQueue
metadata: {name: old-style}
spec:
  cohort: research
  namespaceSelector: {}
  flavorFungibility: {whenCanBorrow: Borrow, whenCanPreempt: Preempt}
  resourceGroups: [{coveredResources: [cpu], flavors: [{name: cpu, resources: [{name: cpu, nominalQuota: 2000m}]}]}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: skipped, namespace: default}
