# Made up, in the shape of the project's release manifest.
---
kind: Namespace
metadata: {name: lws-system}
apiVersion: v1
---
kind: Deployment
metadata:
  name: lws-controller-manager
  namespace: lws-system
  labels: {app.kubernetes.io/name: lws-controller-manager}
apiVersion: apps/v1
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: lws-controller-manager}
  template:
    metadata:
      labels: {app.kubernetes.io/name: lws-controller-manager}
      annotations: {}
    spec:
      containers:
      - {name: manager, image: 'example.com:5000/lws:v0.9.0'}
---
kind: ServiceAccount
metadata: {name: manager, namespace: lws-system}
apiVersion: v1
---
kind: MutatingWebhookConfiguration
metadata: {name: lws-mutating-webhook-configuration}
apiVersion: admissionregistration.k8s.io/v1
---
kind: ValidatingWebhookConfiguration
metadata: {name: lws-validating-webhook-configuration}
apiVersion: admissionregistration.k8s.io/v1
---
kind: CustomResourceDefinition
metadata: {name: leaderworkersets.leaderworkerset.x-k8s.io}
apiVersion: apiextensions.k8s.io/v1
spec:
  group: leaderworkerset.x-k8s.io
  names: {kind: LeaderWorkerSet, plural: leaderworkersets}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    subresources:
      status: {}
