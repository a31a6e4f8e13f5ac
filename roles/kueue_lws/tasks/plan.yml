---
# The options are written out, as only that makes them beat the module_defaults of the play that runs the role.
- name: Plan LeaderWorkerSet
  gpuops.kueue.install_info:
    component: lws
    method: "{{ kueue_lws_method }}"
    channel: "{{ kueue_lws_channel or omit }}"
    starting_csv: "{{ kueue_lws_starting_csv or omit }}"
    approval: "{{ kueue_lws_approval or omit }}"
    source: "{{ kueue_lws_source or omit }}"
    source_namespace: "{{ kueue_lws_source_namespace or omit }}"
    cert_manager_channel: "{{ kueue_lws_cert_manager_channel or omit }}"
    manifest: "{{ kueue_lws_manifest or omit }}"
  register: __kueue_lws_plan

- name: Say what is to be done for LeaderWorkerSet
  ansible.builtin.debug:
    msg: "{{ __kueue_lws_plan.summary }}"

- name: Publish the framework that Kueue needs
  ansible.builtin.set_fact:
    kueue_lws_frameworks: "{{ __kueue_lws_part.frameworks }}"
