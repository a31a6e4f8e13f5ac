# Written by gpuops.kueue.quota_render, which replaces or removes this file. Edit the layout instead.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "5"
  name: robotics-kueue-batch-users
  namespace: robotics
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kueue-batch-user-role
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: robotics-users
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "5"
  name: robotics-kueue-batch-users
  namespace: robotics-dev
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kueue-batch-user-role
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: robotics-users
