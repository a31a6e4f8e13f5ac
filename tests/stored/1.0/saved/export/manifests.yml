---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  annotations:
    gpuops.kueue/closed: "true"
  labels:
    platform.opendatahub.io/part-of: kueue
  name: default
spec:
  namespaceSelector:
    matchLabels:
      kueue.openshift.io/managed: "true"
  resourceGroups:
    - coveredResources:
        - cpu
        - memory
      flavors:
        - name: default-flavor
          resources:
            - name: cpu
              nominalQuota: "64"
            - name: memory
              nominalQuota: 512Gi
    - coveredResources:
        - nvidia.com/gpu
      flavors:
        - name: nvidia-gpu-flavor
          resources:
            - name: nvidia.com/gpu
              nominalQuota: "8"
  stopPolicy: Hold
