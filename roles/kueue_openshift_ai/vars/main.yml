---
__kueue_openshift_ai_options: "{{ lookup('gpuops.kueue.playbook', 'options.of_role', 'kueue_openshift_ai', 'openshift_ai') }}"

# What OpenShift AI puts in a Kueue resource of its own making, and never adds to one that exists.
__kueue_openshift_ai_frameworks:
  required: [Deployment, Pod, PyTorchJob, RayCluster, RayJob, StatefulSet]
  if_available: [SparkApplication, TrainJob]

# What the gate plans.
__kueue_openshift_ai_part:
  options: "{{ __kueue_openshift_ai_options }}"
  frameworks: "{{ __kueue_openshift_ai_frameworks.required }}"
  frameworks_if_available: "{{ __kueue_openshift_ai_frameworks.if_available }}"

# A plan that found nothing to do saves the calls, if it had these options and nothing has run since.
__kueue_openshift_ai_is_due: >-
  {{ __kueue_openshift_ai_settled | default({}) != __kueue_openshift_ai_options or kueue_openshift_ai_result is defined }}

__kueue_openshift_ai_switches_first: "{{ kueue_openshift_ai_projects | length > 0 and not ansible_check_mode }}"

__kueue_openshift_ai_lacks_frameworks: >-
  {{ kueue_openshift_ai_result.installed | default(__kueue_openshift_ai_plan.installed)
     and __kueue_openshift_ai_frameworks.required is not subset(kueue_operator_scheduler.frameworks | default([])) }}
