---
kueue_viz_state: present
kueue_viz_namespace: kueue-viz
kueue_viz_version: ""
kueue_viz_registry: registry.k8s.io/kueue
kueue_viz_routes: false
kueue_viz_domain: ""
kueue_viz_login: "{{ kueue_viz_routes }}"
kueue_viz_wait_timeout: "{{ 600 if kueue_wait_timeout | default('') in ['', none] else kueue_wait_timeout }}"
