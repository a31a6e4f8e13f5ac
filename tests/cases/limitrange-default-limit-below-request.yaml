# Situation: A Job asks for 4 CPUs and sets no limit. A LimitRange gives it a limit of 500m.
# A planner must say: Job big can never be admitted, and the limit comes from LimitRange caps.
# Source: https://github.com/kubernetes-sigs/kueue/issues/14965 (there a max; here a default)
# Evidence: confirmed with the real Kueue controller, 0.18.6.
---
apiVersion: v1
kind: Namespace
metadata:
  name: larder
  labels: {kueue.openshift.io/managed: 'true'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: larder}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: larder}
spec:
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [cpu]
    flavors:
    - name: larder
      resources:
      - {name: cpu, nominalQuota: '16'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: larder, namespace: larder}
spec: {clusterQueue: larder}
---
apiVersion: v1
kind: LimitRange
metadata: {name: caps, namespace: larder}
spec:
  limits:
  - type: Container
    default: {cpu: 500m}
---
# Step 2: Job big arrives.
apiVersion: batch/v1
kind: Job
metadata:
  name: big
  namespace: larder
  labels: {kueue.x-k8s.io/queue-name: larder}
spec:
  suspend: true
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: main
        image: placeholder
        resources:
          requests: {cpu: '4'}
