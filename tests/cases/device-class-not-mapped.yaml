# Situation: A Job claims a GPU through DRA. Kueue has no deviceClassMappings.
# A planner must say: Job claim can never be admitted until DeviceClass gpu.example.com is mapped.
# Source: https://github.com/kubernetes-sigs/kueue/issues/10504
# Evidence: confirmed with the real Kueue controller, 0.18.6: "is not mapped in DRA configuration".
---
apiVersion: v1
kind: Namespace
metadata:
  name: vault
  labels: {kueue.openshift.io/managed: 'true'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: vault}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: vault}
spec:
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [cpu, nvidia.com/gpu]
    flavors:
    - name: vault
      resources:
      - {name: cpu, nominalQuota: '8'}
      - {name: nvidia.com/gpu, nominalQuota: '4'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: vault, namespace: vault}
spec: {clusterQueue: vault}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: one-gpu, namespace: vault}
spec:
  spec:
    devices:
      requests:
      - name: gpu
        exactly: {deviceClassName: gpu.example.com}
---
# Step 2: Job claim arrives.
apiVersion: batch/v1
kind: Job
metadata:
  name: claim
  namespace: vault
  labels: {kueue.x-k8s.io/queue-name: vault}
spec:
  suspend: true
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: main
        image: placeholder
        resources:
          requests: {cpu: '1'}
          claims:
          - {name: gpu}
      resourceClaims:
      - {name: gpu, resourceClaimTemplateName: one-gpu}
