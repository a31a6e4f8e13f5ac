# Situation: waitForPodsReady blocks admission (gang scheduling Sequential). The pods of Job stuck never
#   become ready.
# A planner must say: Job letter, in an unrelated and idle queue, waits for Job stuck.
# Source: https://github.com/kubernetes-sigs/kueue/pull/12776 and
#   https://github.com/kubernetes-sigs/kueue/issues/4803
# Evidence: confirmed with the real Kueue controller, 0.18.6, started with the settings in the ConfigMap
#   below.
---
apiVersion: v1
kind: ConfigMap
metadata: {name: kueue-manager-config, namespace: kueue-system}
data:
  controller_manager_config.yaml: |
    apiVersion: config.kueue.x-k8s.io/v1beta2
    kind: Configuration
    integrations:
      frameworks:
      - batch/job
    waitForPodsReady:
      timeout: 10m
      blockAdmission: true
---
apiVersion: v1
kind: Namespace
metadata:
  name: gate
  labels: {kueue.openshift.io/managed: 'true'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: gate}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: gate}
spec:
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [cpu]
    flavors:
    - name: gate
      resources:
      - {name: cpu, nominalQuota: '8'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: gate, namespace: gate}
spec: {clusterQueue: gate}
---
apiVersion: v1
kind: Namespace
metadata:
  name: post
  labels: {kueue.openshift.io/managed: 'true'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: post}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: post}
spec:
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [cpu]
    flavors:
    - name: post
      resources:
      - {name: cpu, nominalQuota: '8'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: post, namespace: post}
spec: {clusterQueue: post}
---
# Step 2: Job stuck arrives.
apiVersion: batch/v1
kind: Job
metadata:
  name: stuck
  namespace: gate
  labels: {kueue.x-k8s.io/queue-name: gate}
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
---
# Step 3: Job letter arrives.
apiVersion: batch/v1
kind: Job
metadata:
  name: letter
  namespace: post
  labels: {kueue.x-k8s.io/queue-name: post}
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
