---
# What the gate plans.
__kueue_lws_part:
  options: "{{ lookup('gpuops.kueue.playbook', 'options.of_role', 'kueue_lws', 'install_info') }}"
  frameworks: [LeaderWorkerSet]

__kueue_lws_pending: "{{ ['cert-manager', 'operator', 'release'] | select('in', __kueue_lws_plan.pending) | list }}"
