# Situation: An urgent TrainJob (2 nodes of 2 GPUs) arrives in a full queue. The TrainJob integration is
#   on.
# A planner must say: TrainJob tune is admitted and evicts Job sweep. A planner that cannot simulate the
#   kind must not call the plan safe.
# Source: https://github.com/kubernetes-sigs/kueue/issues/11931 and
#   https://github.com/kubernetes-sigs/kueue/issues/7345 (people run TrainJobs under Kueue; the eviction
#   is ours)
# Evidence: confirmed with the real Kueue controller, 0.18.6. The runtime CRDs had open schemas, and no
#   Trainer controller ran.
---
apiVersion: v1
kind: Namespace
metadata:
  name: loom
  labels: {kueue.openshift.io/managed: 'true'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: loom}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: loom}
spec:
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [cpu, nvidia.com/gpu]
    flavors:
    - name: loom
      resources:
      - {name: cpu, nominalQuota: '16'}
      - {name: nvidia.com/gpu, nominalQuota: '4'}
  preemption: {withinClusterQueue: LowerPriority}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: loom, namespace: loom}
spec: {clusterQueue: loom}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: WorkloadPriorityClass
metadata: {name: loom-urgent}
value: 1000
---
apiVersion: batch/v1
kind: Job
metadata:
  name: sweep
  namespace: loom
  labels: {kueue.x-k8s.io/queue-name: loom}
spec:
  suspend: true
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: main
        image: placeholder
        resources:
          requests: {cpu: '1', nvidia.com/gpu: '4'}
          limits: {nvidia.com/gpu: '4'}
---
apiVersion: trainer.kubeflow.org/v1alpha1
kind: ClusterTrainingRuntime
metadata:
  name: torch-plain
  labels: {trainer.kubeflow.org/framework: torch}
spec:
  mlPolicy:
    numNodes: 1
    torch: {}
  template:
    spec:
      replicatedJobs:
      - name: node
        template:
          metadata:
            labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}
          spec:
            template:
              spec:
                restartPolicy: Never
                containers:
                - name: node
                  image: placeholder
                  resources:
                    requests: {cpu: '1'}
---
# Step 2: TrainJob tune arrives.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: tune
  namespace: loom
  labels: {kueue.x-k8s.io/queue-name: loom, kueue.x-k8s.io/priority-class: loom-urgent}
spec:
  runtimeRef: {name: torch-plain}
  trainer:
    numNodes: 2
    resourcesPerNode:
      requests: {cpu: '1', nvidia.com/gpu: '2'}
      limits: {nvidia.com/gpu: '2'}
