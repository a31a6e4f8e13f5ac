---
# What every playbook shares. A play uses it like this:
#
#   hosts: "{{ __kueue_hosts }}"
#   serial: "{{ __kueue_serial }}"
#   connection: local
#   gather_facts: false
#   vars_files: [vars/common.yml]
#   module_defaults:
#     group/gpuops.kueue.kueue: "{{ __kueue_connection }}"

# Ansible skips a play that matches no host and exits with 0, and --limit would skip a guarding play too.
# So the pattern itself fails. While it is worked out, ansible_play_hosts_all is the inventory less what --limit drops.
__kueue_hosts: >-
  {{ __kueue_pattern if __kueue_matches | bool else undef(hint=__kueue_no_host) }}
__kueue_pattern: "{{ 'kueue_clusters' if 'kueue_clusters' in groups else 'localhost' }}"
__kueue_matches: >-
  {{ groups.kueue_clusters | intersect(ansible_play_hosts_all) | length > 0 if 'kueue_clusters' in groups
     else 'localhost' in ansible_play_hosts_all + (ansible_limit | default('localhost')).split(',') }}
__kueue_no_host: >-
  No cluster to work on: no host matches {{ __kueue_pattern }}.
  Put one host for each cluster in the group kueue_clusters, and check that --limit keeps one of them.

# A number, a percentage, a list of them, or a survey's text such as "1, 100%".
__kueue_serial: >-
  {{ [kueue_serial | default(0, true)] | flatten | join(' ') | replace(',', ' ') | split or ['0'] }}

# A play's variables beat the inventory's, so the inventory is asked first.
ansible_python_interpreter: >-
  {{ hostvars[inventory_hostname].ansible_python_interpreter
     | default(ansible_playbook_python if ansible_connection | default('local') is search('local$') else 'auto_silent') }}

# An option that is left out, or left empty in a survey, falls back on its K8S_AUTH_* variable. There is no
# default(omit) here: it would also drop a kueue_context that names an undefined variable, and so aim at another cluster.
__kueue_connection_options:
  - api_key
  - ca_cert
  - client_cert
  - client_key
  - context
  - host
  - impersonate_groups
  - impersonate_user
  - kubeconfig
  - no_proxy
  - password
  - persist_config
  - proxy
  - proxy_headers
  - username
  - validate_certs
__kueue_connection_names: "{{ query('ansible.builtin.varnames', '^kueue_(' ~ __kueue_connection_options | join('|') ~ ')$') }}"
__kueue_connection_given: >-
  {{ dict(__kueue_connection_names | map('replace', 'kueue_', '') | zip(query('ansible.builtin.vars', *__kueue_connection_names))
          | rejectattr('1', 'in', ['', none])) }}

# In a fleet, a host that names no cluster would get the job's own, which belongs to another host.
__kueue_connection: >-
  {{ __kueue_connection_given if __kueue_names_its_cluster | bool else undef(hint=__kueue_no_cluster) }}
__kueue_names_its_cluster: >-
  {{ groups.kueue_clusters | default([]) | length < 2 or kueue_snapshot is defined
     or ansible_connection | default('local') is not search('local$')
     or __kueue_connection_given | intersect(['host', 'kubeconfig', 'context']) | length > 0 }}
__kueue_no_cluster: >-
  {{ inventory_hostname }} is one of several clusters and does not say which.
  Give it kueue_host, kueue_kubeconfig or kueue_context.
