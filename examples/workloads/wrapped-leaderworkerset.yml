---
# leaderworkerset.yml, as the filter gpuops.kueue.appwrapper wraps it. Kueue admits both groups together, or neither.
apiVersion: workload.codeflare.dev/v1beta2
kind: AppWrapper
metadata:
  name: sharded-model
  namespace: team-a
  labels:
    kueue.x-k8s.io/queue-name: local-queue
spec:
  components:
    - podSets:
        - path: template.spec.leaderWorkerTemplate.leaderTemplate
          replicas: 2  # one leader for each replica
        - path: template.spec.leaderWorkerTemplate.workerTemplate
          replicas: 4  # replicas * (size - 1)
      template:
        apiVersion: leaderworkerset.x-k8s.io/v1
        kind: LeaderWorkerSet
        metadata:
          name: sharded-model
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
