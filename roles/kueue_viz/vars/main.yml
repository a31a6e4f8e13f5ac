---
# The release follows Kueue's version: up to 0.16.0 KueueViz reads v1beta1, and later v1beta2.
__kueue_viz_kueue: "{{ kueue_operator_scheduler.version | default(__kueue_viz_installation.scheduler.version) | default('') }}"
__kueue_viz_release: >-
  {{ kueue_viz_version | string | regex_replace('^v', '')
     or lookup('gpuops.kueue.playbook', 'viz.release', __kueue_viz_kueue, oldest='0.13.4') }}
__kueue_viz_release_steps: >-
  {{ ['check'] if kueue_viz_version or kueue_operator_scheduler.version is defined else ['version', 'check'] }}
__kueue_viz_refusal: >-
  {{ lookup('gpuops.kueue.playbook', 'viz.refusal', __kueue_viz_release | string, kueue_viz_version or __kueue_viz_kueue,
            lacks_domain=kueue_viz_routes | bool and not kueue_viz_domain, login=kueue_viz_login | bool) }}

__kueue_viz_hosts:
  frontend: "kueueviz-{{ kueue_viz_namespace }}.{{ kueue_viz_domain }}"
  backend: "kueueviz-backend-{{ kueue_viz_namespace }}.{{ kueue_viz_domain }}"
__kueue_viz_url: "{{ 'https://' ~ __kueue_viz_hosts.frontend if kueue_viz_routes | bool else 'http://localhost:3000' }}"

__kueue_viz_objects: >-
  {{ [{'apiVersion': 'v1', 'kind': 'Namespace', 'metadata': {'name': kueue_viz_namespace}}]
     + lookup('ansible.builtin.template', 'dashboard.yml.j2') | from_yaml
     + (lookup('ansible.builtin.template', 'routes.yml.j2') | from_yaml if kueue_viz_routes | bool else []) }}

__kueue_viz_unwanted: >-
  {{ [] if kueue_viz_state == 'present' and kueue_viz_routes | bool
     else lookup('ansible.builtin.template', 'routes.yml.j2') | from_yaml
          + ([] if kueue_viz_state == 'present' else lookup('ansible.builtin.template', 'dashboard.yml.j2') | from_yaml) }}

# What the gate plans.
__kueue_viz_part:
  options:
    definitions: "{{ __kueue_viz_objects if kueue_viz_state == 'present' else [] }}"
  absent: "{{ __kueue_viz_unwanted }}"
