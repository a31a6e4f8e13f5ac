---
apiVersion: batch/v1
kind: Job
metadata:
  name: train
  namespace: borrower
  labels: {kueue.x-k8s.io/queue-name: local-queue}
spec:
  suspend: true
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 0
      containers:
        - name: main
          image: registry.k8s.io/pause:3.10
          resources:
            limits: {nvidia.com/gpu: 3}
