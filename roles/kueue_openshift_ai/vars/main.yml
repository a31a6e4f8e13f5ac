---
__kueue_openshift_ai_options: "{{ lookup('gpuops.kueue.playbook', 'options.of_role', 'kueue_openshift_ai', 'openshift_ai') }}"

# What OpenShift AI puts in a Kueue resource of its own making, and never adds to one that exists.
__kueue_openshift_ai_frameworks:
  required: [Deployment, Pod, PyTorchJob, RayCluster, RayJob, StatefulSet]
  if_available: [SparkApplication, TrainJob]
