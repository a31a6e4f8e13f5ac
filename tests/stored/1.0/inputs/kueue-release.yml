# Made up, in the shape of the project's release manifest.
---
kind: Namespace
metadata: {name: kueue-system}
apiVersion: v1
---
kind: Deployment
metadata:
  name: kueue-controller-manager
  namespace: kueue-system
  labels: {app.kubernetes.io/name: kueue-controller-manager}
apiVersion: apps/v1
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: kueue-controller-manager}
  template:
    metadata:
      labels: {app.kubernetes.io/name: kueue-controller-manager}
      annotations: {}
    spec:
      containers:
      - {name: manager, image: 'example.com:5000/kueue:v0.18.6'}
      volumes:
      - name: config
        configMap: {name: kueue-manager-config}
---
kind: ServiceAccount
metadata: {name: manager, namespace: kueue-system}
apiVersion: v1
---
kind: MutatingWebhookConfiguration
metadata: {name: kueue-mutating-webhook-configuration}
apiVersion: admissionregistration.k8s.io/v1
---
kind: ValidatingWebhookConfiguration
metadata: {name: kueue-validating-webhook-configuration}
apiVersion: admissionregistration.k8s.io/v1
---
kind: ConfigMap
metadata: {name: kueue-manager-config, namespace: kueue-system}
apiVersion: v1
data: {controller_manager_config.yaml: "apiVersion: config.kueue.x-k8s.io/v1beta2\nclientConnection:\n  qps: 50\nintegrations:\n\
    \  frameworks:\n  - batch/job\nkind: Configuration\n"}
---
kind: CustomResourceDefinition
metadata: {name: clusterqueues.kueue.x-k8s.io}
apiVersion: apiextensions.k8s.io/v1
spec:
  group: kueue.x-k8s.io
  names: {kind: ClusterQueue, plural: clusterqueues}
  scope: Cluster
  versions:
  - name: v1beta2
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    subresources:
      status: {}
---
kind: CustomResourceDefinition
metadata: {name: resourceflavors.kueue.x-k8s.io}
apiVersion: apiextensions.k8s.io/v1
spec:
  group: kueue.x-k8s.io
  names: {kind: ResourceFlavor, plural: resourceflavors}
  scope: Cluster
  versions:
  - name: v1beta2
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    subresources:
      status: {}
---
kind: CustomResourceDefinition
metadata: {name: localqueues.kueue.x-k8s.io}
apiVersion: apiextensions.k8s.io/v1
spec:
  group: kueue.x-k8s.io
  names: {kind: LocalQueue, plural: localqueues}
  scope: Namespaced
  versions:
  - name: v1beta2
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    subresources:
      status: {}
---
kind: CustomResourceDefinition
metadata: {name: workloads.kueue.x-k8s.io}
apiVersion: apiextensions.k8s.io/v1
spec:
  group: kueue.x-k8s.io
  names: {kind: Workload, plural: workloads}
  scope: Namespaced
  versions:
  - name: v1beta2
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    subresources:
      status: {}
