---
# What every playbook shares, besides the lookup gpuops.kueue.playbook.

# A play's variables beat the inventory's, so the inventory is asked first.
ansible_python_interpreter: >-
  {{ hostvars[inventory_hostname].ansible_python_interpreter
     | default(ansible_playbook_python if ansible_connection | default('local') is search('local$') else 'auto_silent') }}
