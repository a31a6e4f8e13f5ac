---
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: raycluster-dev
  namespace: team-b
  labels:
    kueue.x-k8s.io/queue-name: local-queue
    kueue.x-k8s.io/priority-class: dev-priority
spec:
  rayVersion: 2.46.0
  headGroupSpec:
    rayStartParams: {dashboard-host: 0.0.0.0}
    template:
      spec:
        containers:
          - name: ray-head
            image: docker.io/rayproject/ray:2.46.0-gpu
            resources:
              limits: {cpu: "1", memory: 2Gi}
              requests: {cpu: "1", memory: 2Gi}
  workerGroupSpecs:
    - groupName: small-group
      replicas: 2
      minReplicas: 2
      maxReplicas: 2
      rayStartParams: {}
      template:
        spec:
          containers:
            - name: ray-worker
              image: docker.io/rayproject/ray:2.46.0-gpu
              resources:
                limits: {cpu: "1", memory: 2Gi, nvidia.com/gpu: "1"}
                requests: {cpu: "1", memory: 2Gi, nvidia.com/gpu: "1"}
