---
# Needs no cluster. From the repository's root: ansible-playbook playbooks/plan.yml -e @examples/busy/vars.yml
kueue_layout: examples/busy/layout.yml
kueue_snapshot: [examples/busy/snapshot.yml]
