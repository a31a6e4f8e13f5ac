---
kueue_viz_state: present
kueue_viz_namespace: kueue-viz
kueue_viz_version: ""
kueue_viz_registry: registry.k8s.io/kueue
kueue_viz_routes: false
kueue_viz_domain: ""
kueue_viz_login: "{{ kueue_viz_routes }}"
kueue_viz_wait_timeout: "{{ kueue_wait_timeout | default(600) }}"
