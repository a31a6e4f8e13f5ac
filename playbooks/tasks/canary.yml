---
- name: Refuse a canary that Ansible has not seen
  ansible.builtin.fail:
    msg: >-
      kueue_serial is set in the inventory, which Ansible reads only after it has formed the batches. Nothing was written.
      Give it as an extra variable.
  when:
    - ansible_play_batch | length == ansible_play_hosts_all | length > 1
    - >-
      0 < __kueue_serial[0] | replace('%', '') | int < (100 if '%' in __kueue_serial[0] else ansible_play_batch | length)

# Ansible goes on unless a whole batch fails, and max_fail_percentage would abandon the healthy clusters half way.
- name: Stop after a batch with a failure
  ansible.builtin.fail:
    msg: >-
      Not started, because the run has failed on {{ ansible_play_hosts_all | difference(ansible_play_hosts) | sort | join(', ') }}.
  when: ansible_play_hosts_all | difference(ansible_play_hosts) | length > 0
