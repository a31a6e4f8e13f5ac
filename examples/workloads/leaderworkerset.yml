---
# A model served by two groups of three pods. Kueue admits each group by itself: 2 GPUs at a time.
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata:
  name: sharded-model
  namespace: team-a
  labels:
    kueue.x-k8s.io/queue-name: local-queue
spec:
  replicas: 2
  leaderWorkerTemplate:
    size: 3
    leaderTemplate:
      spec:
        containers:
          - name: router
            image: registry.access.redhat.com/ubi9/ubi-minimal:latest
            command: [sleep, infinity]
            resources:
              requests: {cpu: 500m, memory: 1Gi}
    workerTemplate:
      spec:
        containers:
          - name: shard
            image: registry.access.redhat.com/ubi9/ubi-minimal:latest
            command: [sleep, infinity]
            resources:
              requests: {cpu: "1", memory: 2Gi}
              limits: {nvidia.com/gpu: "1"}
