# Situation: An urgent RayService arrives in a full queue. The RayService integration is on.
# A planner must say: RayService chat is admitted (head 1, workers 2) and evicts Job sweep; or else that
#   the kind is not simulated, with a verdict other than safe.
# Source: kueue v0.18.6, site/static/examples/jobs/ray-service-sample.yaml;
#   https://github.com/kubernetes-sigs/kueue/issues/7605
# Evidence: confirmed with the real Kueue controller, 0.18.6.
---
apiVersion: v1
kind: Namespace
metadata:
  name: booth
  labels: {kueue.openshift.io/managed: 'true'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: booth}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: booth}
spec:
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [cpu, nvidia.com/gpu]
    flavors:
    - name: booth
      resources:
      - {name: cpu, nominalQuota: '16'}
      - {name: nvidia.com/gpu, nominalQuota: '4'}
  preemption: {withinClusterQueue: LowerPriority}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: booth, namespace: booth}
spec: {clusterQueue: booth}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: WorkloadPriorityClass
metadata: {name: booth-urgent}
value: 1000
---
apiVersion: batch/v1
kind: Job
metadata:
  name: sweep
  namespace: booth
  labels: {kueue.x-k8s.io/queue-name: booth}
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
# Step 2: RayService chat arrives.
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: chat
  namespace: booth
  labels: {kueue.x-k8s.io/queue-name: booth, kueue.x-k8s.io/priority-class: booth-urgent}
spec:
  serveConfigV2: |
    applications: []
  rayClusterConfig:
    headGroupSpec:
      rayStartParams: {}
      template:
        spec:
          containers:
          - name: main
            image: placeholder
            resources:
              requests: {cpu: '1'}
    workerGroupSpecs:
    - groupName: workers
      replicas: 2
      minReplicas: 2
      maxReplicas: 4
      rayStartParams: {}
      template:
        spec:
          containers:
          - name: main
            image: placeholder
            resources:
              requests: {cpu: '1', nvidia.com/gpu: '2'}
              limits: {nvidia.com/gpu: '2'}
