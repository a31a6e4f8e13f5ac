---
- name: Replay a history of work under today's layout and a proposed one
  hosts: "{{ __kueue_hosts }}"
  serial: "{{ __kueue_serial }}"
  connection: local
  gather_facts: false
  vars_files: [vars/common.yml]
  module_defaults:
    group/gpuops.kueue.kueue: "{{ __kueue_connection }}"
    gpuops.kueue.quota_forecast: "{{ __kueue_forecast }}"
  vars:
    # Each option comes from kueue_<option>. One that a survey leaves empty is not given.
    __kueue_forecast_options:
      - baseline
      - date_order
      - decimal_mark
      - duration_unit
      - evicted_work
      - gpu_resources
      - history
      - layout
      - manifests
      - owner
      - prune
      - reports
      - scheduler
      - show
      - snapshot
      - time_limit
      - time_zone
    __kueue_forecast_names: >-
      {{ query('ansible.builtin.varnames', '^kueue_(' ~ __kueue_forecast_options | join('|') ~ ')$') }}
    __kueue_forecast: >-
      {{ dict(__kueue_forecast_names | map('regex_replace', '^kueue_', '')
              | zip(query('ansible.builtin.vars', *__kueue_forecast_names)) | rejectattr('1', 'in', ['', none])) }}
  tasks:
    - name: Forecast waits, preemptions and use of quota
      gpuops.kueue.quota_forecast:
      register: kueue_forecast_result
