---
- name: Plan LeaderWorkerSet
  gpuops.kueue.install_info:
    component: lws
  module_defaults:
    group/gpuops.kueue._installing: "{{ lookup('gpuops.kueue.playbook', 'options.of_role', 'kueue_lws', 'install_info') }}"
  register: __kueue_lws_plan

- name: Say what is to be done for LeaderWorkerSet
  ansible.builtin.debug:
    msg: "{{ __kueue_lws_plan.summary }}"

- name: Publish the framework that Kueue needs
  ansible.builtin.set_fact:
    kueue_lws_frameworks: [LeaderWorkerSet]
