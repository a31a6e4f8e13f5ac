---
# Each option of quota_plan comes from kueue_queues_<option>, or else from kueue_<option>. They are found by name and not
# through default(), which would also swallow a value that names an undefined variable, and so prune what it lists.
__kueue_queues_pattern: >-
  (layout|manifests|snapshot|scheduler|upcoming|what_if|guards|allow|apply|prune|retire|owner|approved_digest|wait|wait_timeout|reports|show)$
__kueue_queues_names: >-
  {{ query('ansible.builtin.varnames', '^kueue_' ~ __kueue_queues_pattern, '^kueue_queues_' ~ __kueue_queues_pattern) }}
__kueue_queues_options: >-
  {{ dict(__kueue_queues_names | map('regex_replace', '^kueue_(queues_)?', '')
          | zip(query('ansible.builtin.vars', *__kueue_queues_names)) | map('list') | reject('in', __kueue_queues_unanswered))
     | combine({'approved_digest': ''} if kueue_queues_approved_digest | default(kueue_approved_digest) | default('') is none else {}) }}
# A survey's empty answer, which reaches ansible-core 2.19 as null, means the default where that is the cautious choice.
# An empty owner or digest stays an error.
__kueue_queues_unanswered: >-
  {{ ['allow', 'prune', 'retire', 'show', 'wait', 'wait_timeout'] | product(['', none]) | map('list') | list }}
__kueue_queues_applies: "{{ kueue_queues_apply | default(kueue_apply) | default(true) }}"
