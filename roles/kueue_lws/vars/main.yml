---
# What the gate plans.
__kueue_lws_part:
  options: "{{ lookup('gpuops.kueue.playbook', 'options.of_role', 'kueue_lws', 'install_info') }}"
  frameworks: [LeaderWorkerSet]
