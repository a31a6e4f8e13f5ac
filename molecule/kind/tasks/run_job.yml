---
- name: Submit the Job and wait until it is admitted
  gpuops.kueue.workload:
    src: "{{ job_file }}"
    wait_timeout: 120
  register: submitted

# The node has too few GPUs for both pods, and only the flavor's toleration lets one onto it.
- name: Wait until its pod is on the GPU node
  ansible.builtin.command:
    argv: >-
      {{ kubectl + ['get', 'pods', '--namespace=' ~ submitted.job.split('/')[1],
                    '--field-selector=spec.nodeName=' ~ gpu_node, '--output=name'] }}
  register: pods
  changed_when: false
  until: pods.stdout_lines | length == 1
  retries: 60
  delay: 2
