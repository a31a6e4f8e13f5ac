---
# By Kueue's version. Up to 0.16.0 KueueViz reads v1beta1, and later v1beta2. The oldest release that is used is 0.13.4.
__kueue_viz_releases:
  "0.11": 0.13.4
  "0.12": 0.13.4
  "0.13": 0.13.4
  "0.14": 0.14.8
  "0.15": 0.15.8
  "0.16": 0.16.6
  "0.17": 0.17.8
  "0.18": 0.18.6
__kueue_viz_kueue: "{{ kueue_operator_scheduler.version | default(__kueue_viz_found.scheduler.version) | default('') }}"
__kueue_viz_release: >-
  {{ kueue_viz_version | string | regex_replace('^v', '') or __kueue_viz_releases[__kueue_viz_kueue] | default('') }}

__kueue_viz_present: "{{ kueue_viz_state == 'present' }}"
__kueue_viz_routed: "{{ __kueue_viz_present | bool and kueue_viz_routes | bool }}"
__kueue_viz_hosts:
  frontend: "kueueviz-{{ kueue_viz_namespace }}.{{ kueue_viz_domain }}"
  backend: "kueueviz-backend-{{ kueue_viz_namespace }}.{{ kueue_viz_domain }}"
__kueue_viz_url: "{{ 'https://' ~ __kueue_viz_hosts.frontend if __kueue_viz_routed | bool else 'http://localhost:3000' }}"
__kueue_viz_socket: "{{ 'wss://' ~ __kueue_viz_hosts.backend if __kueue_viz_routed | bool else 'ws://localhost:8080' }}"

__kueue_viz_objects: "{{ lookup('ansible.builtin.template', 'dashboard.yml.j2') | from_yaml }}"
__kueue_viz_route_objects: "{{ lookup('ansible.builtin.template', 'routes.yml.j2') | from_yaml }}"
__kueue_viz_wanted: >-
  {{ [{'apiVersion': 'v1', 'kind': 'Namespace', 'metadata': {'name': kueue_viz_namespace}}]
     + __kueue_viz_objects + (__kueue_viz_route_objects if __kueue_viz_routed | bool else []) }}
