---
# Tasks by name. Where `dest` is under saved, the release has already run the same task.
render:
  gpuops.kueue.quota_render: &render
    {layout: inputs/every-field.yml, manifests: [inputs/manifests.yml], dest: $PWD/saved/overlay}
export:
  gpuops.kueue.quota_export: &export {snapshot: [saved/snapshot.json], dest: $PWD/saved/export}
render anew:
  gpuops.kueue.quota_render: {<<: *render, dest: $PWD/rendered-anew}
export anew:
  gpuops.kueue.quota_export: {<<: *export, dest: $PWD/exported-anew}
forecast:
  gpuops.kueue.quota_forecast:
    {snapshot: [saved/snapshot.json], layout: inputs/moved.yml, history: inputs/history.csv, show: false}
wrap:
  ansible.builtin.set_fact:
    wrapped: >-
      {{ [lookup('ansible.builtin.file', 'inputs/job.yml') | from_yaml,
          {'apiVersion': 'example.com/v1', 'kind': 'Notebook', 'metadata': {'name': 'notes'},
           'spec': {'template': {'spec': {'containers': [{'name': 'main'}]}}}}]
         | gpuops.kueue.appwrapper(name='all', namespace='vision', queue='main', priority_class='high',
                                   counts={'Notebook/notes:template.spec.template': 3}) }}
