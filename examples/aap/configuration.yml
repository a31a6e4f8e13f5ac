---
# Input of the role infra.aap_configuration.dispatch. Set these three first.
gpu_queues_organization: Default
gpu_queues_repository: https://git.example.com/platform/gpu-queues.git
gpu_queues_image: registry.example.com/platform/gpu-queues-ee:1.1.0

controller_execution_environments:
  - name: GPU queues
    image: "{{ gpu_queues_image }}"
    pull: missing

# Without inputs, so that no token is in git. Enter each one's address, token and CA data in AAP.
controller_credentials:
  - name: GPU queues planner
    description: The service account gpu-queues/planner, which only reads
    organization: "{{ gpu_queues_organization }}"
    credential_type: OpenShift or Kubernetes API Bearer Token
  - name: GPU queues applier
    description: The service account gpu-queues/applier, which writes queues
    organization: "{{ gpu_queues_organization }}"
    credential_type: OpenShift or Kubernetes API Bearer Token

controller_projects:
  - name: GPU queues
    organization: "{{ gpu_queues_organization }}"
    scm_type: git
    scm_url: "{{ gpu_queues_repository }}"
    scm_update_on_launch: true
    wait: true

controller_inventories:
  - name: GPU clusters
    organization: "{{ gpu_queues_organization }}"

controller_inventory_sources:
  - name: GPU clusters from git
    inventory: GPU clusters
    organization: "{{ gpu_queues_organization }}"
    source: scm
    source_project: GPU queues
    source_path: inventory.yml
    overwrite: true
    overwrite_vars: true
    update_on_launch: true

# The workflow's answers beat a job's artifacts, so no survey asks for a digest.
gpu_queues_survey:
  name: Change of GPU queues
  description: These answers hold for every cluster of the job, whatever the inventory says.
  spec:
    - variable: kueue_allow
      question_name: Accepted risks
      question_description: One a line, each as code or code:subject. A refused plan lists them.
      type: textarea
      required: false
      default: ""
      max: 65536
    - variable: kueue_prune
      question_name: Delete the queues that the layout no longer has?
      type: multiplechoice
      choices: ["false", "true"]
      required: true
      default: "false"
    - variable: kueue_wait_timeout
      question_name: Seconds to wait for queues to empty or become active
      type: integer
      required: false
      default: 300
      min: 0
      max: 86400

controller_templates:
  - name: GPU queues plan
    description: Says what would change and whom it would harm. Writes nothing.
    playbook: plan.yml
    credentials: [GPU queues planner]
    survey_spec: "{{ gpu_queues_survey }}"
    <<: &every_template
      organization: "{{ gpu_queues_organization }}"
      project: GPU queues
      inventory: GPU clusters
      execution_environment: GPU queues
      job_type: run
      survey_enabled: true
      ask_limit_on_launch: true

  - name: GPU queues apply
    description: Writes the approved plan. Fails outside the workflow.
    playbook: apply.yml
    credentials: [GPU queues applier]
    survey_spec: "{{ gpu_queues_survey }}"
    <<: *every_template

  - name: GPU queues doctor
    description: Says what is wrong with Kueue, and what to do. Writes nothing.
    playbook: doctor.yml
    credentials: [GPU queues planner]
    survey_spec:
      name: Examination of GPU queues
      description: What the doctor lets pass.
      spec:
        - variable: kueue_ignore
          question_name: Findings to ignore
          question_description: One a line, each as code or code:subject.
          type: textarea
          required: false
          default: ""
          max: 65536
    <<: *every_template

  - name: GPU queues explain
    description: Says what one job is doing, and why. Whoever may launch it can ask about any team's job. Writes nothing.
    playbook: explain.yml
    credentials: [GPU queues planner]
    survey_spec:
      name: One job
      description: The job to explain.
      spec:
        - variable: kueue_job
          question_name: Job
          question_description: As NAMESPACE/NAME or KIND/NAMESPACE/NAME.
          type: text
          required: true
          default: ""
          max: 400
    <<: *every_template

  - name: GPU queues usage
    description: Says who has, uses, borrows and waits for which GPUs. Writes nothing.
    playbook: usage.yml
    credentials: [GPU queues planner]
    survey_spec:
      name: Usage of GPUs
      description: GPU-hours count only the Workloads that the cluster still has.
      spec:
        - variable: kueue_period
          question_name: Period
          question_description: Such as 2027-01, 7d or last_month. Leave it empty for the present alone.
          type: text
          required: false
          default: ""
          max: 64
    <<: *every_template

  - name: GPU queues transfers
    description: Gives and returns the layout's transfers, with no eviction. Writes only ClusterQueues.
    playbook: transfers.yml
    credentials: [GPU queues applier]
    survey_enabled: false
    <<: *every_template

# A transfer begins and ends at the first run after its time. A run also goes on with a move that the last one left.
controller_schedules:
  - name: GPU queues transfers, hourly
    unified_job_template: GPU queues transfers
    organization: "{{ gpu_queues_organization }}"
    rrule: DTSTART:20270101T000100Z RRULE:FREQ=HOURLY;INTERVAL=1

controller_workflows:
  - name: Change GPU queues
    description: Plan, approve, apply.
    organization: "{{ gpu_queues_organization }}"
    survey_enabled: true
    survey_spec: "{{ gpu_queues_survey }}"
    ask_limit_on_launch: true
    simplified_workflow_nodes:
      - identifier: plan
        unified_job_template: GPU queues plan
        success_nodes: [approval]
      - identifier: approval
        approval_node:
          name: Approve the plan for GPU queues
          description: Read the output of the plan job first. Only that plan can be applied.
          timeout: 86400
        success_nodes: [apply]
      - identifier: apply
        unified_job_template: GPU queues apply
