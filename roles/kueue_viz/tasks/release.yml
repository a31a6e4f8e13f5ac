---
- name: Find Kueue's version
  gpuops.kueue.install_info:
    frameworks_if_available: [BatchJob]
  register: __kueue_viz_installation
  when: not kueue_viz_version and kueue_operator_scheduler.version is not defined

- name: Check that a release of KueueViz fits
  ansible.builtin.assert:
    that: __kueue_viz_release is match('[0-9]+[.][0-9]+[.][0-9]+')
    fail_msg: >-
      No release of KueueViz is known for '{{ kueue_viz_version or __kueue_viz_kueue }}'.
      Set kueue_viz_version to one that matches your Kueue, such as 0.18.6.
    quiet: true

- name: Check that Routes have a domain
  ansible.builtin.assert:
    that: kueue_viz_domain | length > 0
    fail_msg: Routes need kueue_viz_domain, which `oc get ingresses.config/cluster -o jsonpath={.spec.domain}` prints.
    quiet: true
  when: kueue_viz_routes | bool

- name: Check that this release has a login
  ansible.builtin.assert:
    that: __kueue_viz_release is version('0.17', '>=')
    fail_msg: >-
      KueueViz {{ __kueue_viz_release }} has no login; 0.17 is the first that has. Use a port-forward, or set
      kueue_viz_login to false to let everyone who reaches the Route read the workloads of every namespace.
    quiet: true
  when: kueue_viz_login | bool
