---
# An empty value leaves the cluster's setting alone. meta/argument_specs.yml describes each variable.
kueue_lws_method: "{{ kueue_operator_method | default('auto') }}"
kueue_lws_channel: ""
kueue_lws_starting_csv: ""
kueue_lws_approval: ""
kueue_lws_source: "{{ kueue_operator_source | default('') }}"
kueue_lws_source_namespace: "{{ kueue_operator_source_namespace | default('') }}"
kueue_lws_cert_manager_channel: "{{ kueue_operator_cert_manager_channel | default('') }}"
kueue_lws_manifest: ""
kueue_lws_wait_timeout: "{{ kueue_operator_wait_timeout | default(900) }}"
