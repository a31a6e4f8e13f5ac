---
# What _gate.yml imports where no gate is due, so that Ansible has no task to print.
[]
