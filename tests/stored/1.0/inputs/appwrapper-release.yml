# Made up, in the shape of the project's release manifest.
---
kind: Namespace
metadata: {name: appwrapper-system}
apiVersion: v1
---
kind: CustomResourceDefinition
metadata: {name: appwrappers.workload.codeflare.dev}
apiVersion: apiextensions.k8s.io/v1
spec:
  group: workload.codeflare.dev
  names: {kind: AppWrapper, plural: appwrappers}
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
kind: ServiceAccount
metadata: {name: appwrapper-controller-manager, namespace: appwrapper-system}
apiVersion: v1
---
kind: Deployment
metadata:
  name: appwrapper-controller-manager
  namespace: appwrapper-system
  labels: {app.kubernetes.io/name: appwrapper-controller-manager}
apiVersion: apps/v1
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: appwrapper-controller-manager}
  template:
    metadata:
      labels: {app.kubernetes.io/name: appwrapper-controller-manager}
      annotations: {}
    spec:
      containers:
      - {name: manager, image: example.com/stand-in}
