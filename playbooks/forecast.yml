---
- name: Replay a history of work under today's layout and a proposed one
  hosts: "{{ lookup('gpuops.kueue.playbook', 'fleet.hosts') }}"
  serial: "{{ lookup('gpuops.kueue.playbook', 'fleet.serial') }}"
  connection: local
  gather_facts: false
  vars_files: [vars/common.yml]
  module_defaults:
    group/gpuops.kueue.kueue: "{{ lookup('gpuops.kueue.playbook', 'start.connection', 'kueue_snapshot', 'kueue_baseline') }}"
    gpuops.kueue.quota_forecast: "{{ lookup('gpuops.kueue.playbook', 'options.of_plugin', 'quota_forecast') }}"
  tasks:
    - name: Forecast waits, preemptions and use of quota
      gpuops.kueue.quota_forecast:
      register: kueue_forecast_result
