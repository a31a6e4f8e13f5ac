---
apiVersion: batch/v1
kind: Job
metadata: {name: evaluate, namespace: vision}
spec:
  suspend: true
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.com/evaluate, resources: {limits: {nvidia.com/gpu: 2}}}]
