---
# Needs no cluster. From the repository's root: ansible-playbook playbooks/advise.yml -e @examples/deadline/vars.yml
kueue_layout: examples/deadline/layout.yml
kueue_goals: [{admit: speech/finetune}]
kueue_protect: [production]
# Leave these two out on a real cluster.
kueue_snapshot: [examples/deadline/snapshot.yml]
kueue_at: "2027-01-08T09:00:00Z"
