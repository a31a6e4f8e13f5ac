# Situation: A Job asks for one rack, but its queue has no flavor with a topology.
# A planner must say: Job gang can never be admitted.
# Source: https://github.com/kubernetes-sigs/kueue/issues/2724 and
#   https://github.com/kubernetes-sigs/kueue/pull/11259
# Evidence: confirmed with the real Kueue controller, 0.18.6: the flavor "does not support
#   TopologyAwareScheduling".
---
apiVersion: v1
kind: Namespace
metadata:
  name: barn
  labels: {kueue.openshift.io/managed: 'true'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: barn}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: barn}
spec:
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [cpu]
    flavors:
    - name: barn
      resources:
      - {name: cpu, nominalQuota: '8'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: barn, namespace: barn}
spec: {clusterQueue: barn}
---
# Step 2: Job gang arrives.
apiVersion: batch/v1
kind: Job
metadata:
  name: gang
  namespace: barn
  labels: {kueue.x-k8s.io/queue-name: barn}
spec:
  suspend: true
  parallelism: 2
  completions: 2
  template:
    metadata:
      annotations: {kueue.x-k8s.io/podset-required-topology: example.com/rack}
    spec:
      restartPolicy: Never
      containers:
      - name: main
        image: placeholder
        resources:
          requests: {cpu: '1'}
