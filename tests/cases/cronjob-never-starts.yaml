# Situation: A CronJob queues its Jobs. They ask for memory, which the queue does not cover.
# A planner must say: The Jobs of CronJob nightly can never be admitted, because memory is not covered.
# Source: https://github.com/kubernetes-sigs/kueue/issues/1440
# Evidence: confirmed with the real Kueue controller, 0.18.6, and the real CronJob controller.
---
apiVersion: v1
kind: Namespace
metadata:
  name: clock
  labels: {kueue.openshift.io/managed: 'true'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: clock}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: clock}
spec:
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [cpu]
    flavors:
    - name: clock
      resources:
      - {name: cpu, nominalQuota: '4'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: clock, namespace: clock}
spec: {clusterQueue: clock}
---
# Step 2: CronJob nightly arrives.
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly, namespace: clock}
spec:
  schedule: '* * * * *'
  concurrencyPolicy: Forbid
  jobTemplate:
    metadata:
      labels: {kueue.x-k8s.io/queue-name: clock}
    spec:
      suspend: true
      template:
        spec:
          restartPolicy: Never
          containers:
          - name: main
            image: placeholder
            resources:
              requests: {cpu: '1', memory: 1Gi}
