# Situation: An overlay holds queues, and a helper Deployment that names no queue, in a namespace with
#   no LocalQueue.
# A planner must say: Nothing about Deployment exporter.
# Source: kueue v0.18.6: the output of the kueue-populator chart, and config/default
# Evidence: by judgement; not run on a controller.
---
apiVersion: v1
kind: Namespace
metadata: {name: tools}
---
apiVersion: v1
kind: Namespace
metadata:
  name: stage
  labels: {kueue.openshift.io/managed: 'true'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: stage}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: stage}
spec:
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [cpu]
    flavors:
    - name: stage
      resources:
      - {name: cpu, nominalQuota: '1'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: stage, namespace: stage}
spec: {clusterQueue: stage}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: exporter, namespace: tools}
spec:
  replicas: 1
  selector:
    matchLabels: {app: exporter}
  template:
    metadata:
      labels: {app: exporter}
    spec:
      containers:
      - name: main
        image: placeholder
        resources:
          requests: {cpu: '1'}
