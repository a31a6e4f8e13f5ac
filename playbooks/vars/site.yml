---
# What the plans of the add-ons publish, for the operator's plan.
__kueue_operator_add_ons:
  frameworks: >-
    {{ kueue_lws_frameworks | default([]) + kueue_appwrapper_frameworks | default([])
       + kueue_openshift_ai_frameworks | default([]) }}
  if_available: "{{ kueue_openshift_ai_frameworks_if_available | default([]) }}"
