---
# ansible-playbook configure.yml -e aap_hostname=aap.example.com -e @token.yml
- name: Create the project, the templates and the workflow in AAP
  hosts: localhost
  gather_facts: false
  vars_files: [configuration.yml]
  tasks:
    - name: Apply the configuration
      ansible.builtin.include_role: {name: infra.aap_configuration.dispatch}
