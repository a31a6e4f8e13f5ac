---
kueue_appwrapper_manifest: https://github.com/project-codeflare/appwrapper/releases/download/v1.2.1/install.yaml
kueue_appwrapper_namespace: appwrapper-system
kueue_appwrapper_service_account: appwrapper-controller-manager
kueue_appwrapper_wrapped_kinds:
  - {group: leaderworkerset.x-k8s.io, resource: leaderworkersets}
kueue_appwrapper_wait_timeout: "{{ 600 if kueue_wait_timeout | default('') in ['', none] else kueue_wait_timeout }}"
