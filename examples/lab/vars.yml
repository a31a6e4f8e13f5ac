---
# From the repository's root: ansible-playbook playbooks/site.yml -e @examples/lab/vars.yml
kueue_layout: examples/lab/layout.yml
# This needs Ray's CRDs, which OpenShift AI brings. Leave it out once you have really submitted the two RayClusters.
kueue_what_if:
  - name: Team A takes its GPUs back
    steps:
      - submit: examples/lab/raycluster-dev.yml
        expect:
          admitted: [team-b/raycluster-dev]
      - submit: examples/lab/raycluster-prod.yml
        expect:
          admitted: [team-a/raycluster-prod]
          evicted: [team-b/raycluster-dev]
