#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: quota_plan
short_description: Say what Kueue will do with a change of queues, and apply it if it harms nobody
version_added: 1.0.0
description:
  - Compares a layout or manifests with the cluster, and plays the difference through a model of Kueue's scheduler.
    The plan says who is admitted, who is evicted, by whom and why.
  - An B(error) always fails the task. A B(risk) fails it when O(apply=true), unless O(allow) names the risk.
    Either way nothing is written. A B(warning) is only shown.
  - Quota is raised before it is cut and deletions come last. An object that has changed since the plan is not written.
author: The gpuops.kueue maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.kueue.connection
  - gpuops.kueue.inputs
  - gpuops.kueue._common
  - gpuops.kueue._common.action
  - gpuops.kueue._common.reports
  - gpuops.kueue._common.wait
options:
  upcoming:
    description:
      - Changes to Nodes and to the ClusterPolicy that another task is about to write, as JSON merge patches with
        C(kind) and C(metadata.name). They are planned and gated, and never written.
      - A patch with the list C(names) stands for one patch of each name.
      - M(gpuops.kueue.node_taints) returns such a list.
    type: list
    elements: dict
    default: []
  what_if:
    description:
      - Scenarios, each with a C(name) and C(steps), and each starting from the state after the change.
      - A step is one of C(apply) (a list of objects), C(submit) (a job or Workload, or its path),
        C(finish) (an admitted workload), C(delete) (a list of objects),
        C(lose_nodes), C(cordon_nodes) and C(uncordon_nodes) (names, or a mapping with C(labels)),
        and C(add_nodes) (C(like) names the node to copy; C(count) and C(labels) are optional).
      - A step's C(expect) lists workloads under C(admitted), C(pending), C(evicted) and C(stranded).
        Each must be so, and an empty list means that the step leaves nobody so. A miss is an error.
    type: list
    elements: raw
    default: []
  guards:
    description: Each has a C(name) and a C(query), in JMESPath, that must find nothing in RV(plan).
    type: list
    elements: raw
    default: []
  allow:
    description: The risks that are accepted, each as C(code) or C(code:subject). It never lifts an error.
    type: list
    elements: str
    default: []
  apply:
    description: Whether to write the changes, if the gate lets them through.
    type: bool
    default: false
  fail_on:
    description:
      - The mildest verdict that fails a task which only plans. The plan is still shown, and O(reports) are saved.
      - V(invalid) fails on an error. V(refused) also fails on a risk that O(allow) does not name.
        V(unverified) also fails on a plan that is only an estimate, even if its risks are accepted.
      - It has no effect with O(apply=true).
    type: str
    choices: [invalid, refused, unverified]
    default: invalid
    version_added: 1.1.0
  prune:
    description:
      - Whether to delete the objects of O(owner) that the input no longer has. A Namespace is never deleted.
      - With an empty input it is an error.
    type: bool
    default: false
  retire:
    description:
      - How O(prune) deals with a ClusterQueue that has running work.
      - V(wait) holds the queue, waits up to O(wait_timeout) for its work to end, and deletes it.
      - V(drain) evicts its work with C(HoldAndDrain), and deletes it once that has stopped.
      - V(hold) only holds the queue. A later run deletes it, once it is empty.
    type: str
    choices: [wait, drain, hold]
    default: wait
  pace:
    description:
      - V(now) writes the whole change at once.
      - V(gradual) moves quota as running work ends, with no eviction and never more quota than there was.
        Meanwhile it pauses preemption and borrowing where they would evict, and records that on those queues.
      - If that takes longer than O(wait_timeout), the task fails and the pauses stay. A later run goes on from there.
    type: str
    choices: [now, gradual]
    default: now
    version_added: 1.1.0
  undo_file:
    description:
      - A file on the controller in which to save, before the first write, what C(rollback.yml) needs to go back.
      - A run that has nothing to write, or that only finishes the run which saved the file, leaves it as it is.
        Any other replaces it. Each cluster and owner needs its own.
    type: path
    version_added: 1.1.0
  owner:
    description: The value of the label C(gpuops.kueue/owner), by which several inputs can share a cluster.
    type: str
    default: default
  approved_digest:
    description:
      - The RV(plan.digest) that was approved. Apply only if the fresh plan has the same changes, or what an
        interrupted run has left of them, and no risk has more workloads, GPUs or GPU-hours than it had.
      - A plan with no changes, also none of O(upcoming) or O(scheduler), needs no approval.
      - An empty string is an error. It does not replace O(allow).
    type: str
  wait:
    description: Whether to verify, after writing, that each queue becomes Active, unless it is stopped on purpose.
  wait_timeout:
    description: Seconds to wait for queues to become Active, for a retired queue to empty, and for a gradual move.
    default: 300
  reports:
    description:
      - Files on the controller to save the whole plan in. The ending gives the format, C(.json), C(.md) or C(.html).
      - They are saved before the gate, and in check mode too.
  _parts:
    description: Not part of the public interface. The other parts of an installation, which the roles write.
    type: dict
  _step:
    description: Not part of the public interface. The step of the roles that comes next.
    type: str
  _first_plan:
    description: Not part of the public interface. What the first plan of a run hands to the later ones.
    type: dict
  _rollback:
    description: Not part of the public interface. Whether to go back to what O(undo_file) has.
    type: bool
    default: false
attributes:
  check_mode:
    description: Plans, gates and reports C(changed) as the real run would. Only the right to write is not checked.
  diff_mode:
    description: With O(apply=true), shows each field that changes.
"""

EXAMPLES = r"""
- name: Plan, and check that team A can get its GPUs back
  gpuops.kueue.quota_plan:
    layout: layout.yml
    what_if:
      - name: Team A comes back
        steps:
          - submit: jobs/train.yml
            expect: {admitted: [team-a/train]}
    reports: [plan.html]
  register: planned

- name: Apply just that plan, accepting that team B's work becomes reclaimable
  gpuops.kueue.quota_plan:
    layout: layout.yml
    apply: true
    approved_digest: "{{ planned.plan.digest }}"
    allow: ["exposes-running-work:ClusterQueue/team-b-cq"]

- name: Move quota as running work ends, and keep the way back
  gpuops.kueue.quota_plan:
    layout: layout.yml
    apply: true
    pace: gradual
    wait_timeout: 7200
    undo_file: undo.json

- name: Plan an overlay against a saved snapshot, and fail if it would evict anything
  gpuops.kueue.quota_plan:
    manifests: [overlays/production]
    snapshot: [production.json]
    guards:
      - {name: Nothing is evicted, query: "findings[?code == 'evicts-running-work']"}
"""

RETURN = r"""
plan:
  description: The plan.
  returned: whenever the cluster or the snapshot could be read, also when the gate fails the task
  type: dict
  contains:
    format:
      description: The version of this structure.
      type: int
      sample: 1
    verdict:
      description:
        - C(summary) is one sentence. C(status) is C(safe), C(unverified) (no risk found, but an estimate),
          C(accepted) (every risk is allowed), C(refused) or C(invalid).
      type: dict
    digest:
      description: Of the cluster's identity, the owner, the changes, and the amount of each risk. Its length varies.
      type: str
    owner:
      description: The value of O(owner).
      type: str
    cluster:
      description:
        - Its C(id), C(server), C(kueue_version), C(preemption_policy) and C(source) (cluster or snapshot).
        - A snapshot also has C(taken_at) and C(age_seconds), which are null unless it was saved with its time.
      type: dict
    changes:
      description: In the order of writing, each with C(action), C(kind), C(name), C(namespace) and C(fields).
      type: list
      elements: dict
    installation_changes:
      description:
        - The same for all else that C(site.yml) or a role is about to write, each with its C(step).
        - The objects of operators and of release manifests have no C(fields).
      type: list
      elements: dict
      version_added: 1.1.0
    notes:
      description: What C(site.yml) or a role found of operators, settings, nodes and OpenShift AI, in sentences.
      type: list
      elements: str
      version_added: 1.1.0
    skipped:
      description: The objects of O(manifests) that are neither written nor simulated.
      type: list
      elements: str
    findings:
      description:
        - Worst first, each with C(code), C(severity), C(subject), C(message) and C(remedy),
          and where they apply C(place), C(workloads), C(old) and C(allowed).
        - C(named_workloads) are those of a finding's workloads that its message names.
      type: list
      elements: dict
    impact:
      description:
        - The outcome once Kueue has settled after the change, less what would have happened without it.
          It has C(workloads), C(evictions), C(cluster_queues), C(findings), C(unmodelled) and C(estimate).
        - An eviction has the victim's C(gpus), and its C(gpu_hours) since it was admitted.
        - On a flavor with a topology, each pod set of an admitted workload has C(placement), its pods by domain.
      type: dict
    harm:
      description: For each ClusterQueue that may lose running work, the C(evictions), C(gpus) and C(gpu_hours) in all.
      type: dict
      version_added: 1.1.0
    move:
      description:
        - With O(pace=gradual), unless all that is left can be written at once. Otherwise null.
        - C(since) is when it began. C(steps) are those that need no wait, each with its C(name) and C(changes).
        - C(pauses_preemption), C(pauses_borrowing) and C(pauses_admission) name ClusterQueues.
        - C(waits_for) has, for each C(cluster_queue), what it uses C(above_quota) and the C(workloads) that hold that.
          C(must_end) has how many of those must end at least and at most, or is null.
          Those in C(awaiting_checks) keep the next step waiting until their admission checks have passed.
        - RV(plan.impact), and the use in RV(plan.quota), are then those after these steps.
          RV(plan.what_if) takes the whole change as made at once.
      type: dict
      version_added: 1.1.0
    transfers:
      description: Those of the layout, each with its C(state), which is C(upcoming), C(active) or C(ended).
      type: list
      elements: dict
      version_added: 1.1.0
    what_if:
      description:
        - Each scenario's C(name), and under C(steps) the outcome of each step, with its C(topology).
        - A step's C(restored) has the workloads that it returns to their state in the snapshot.
      type: list
      elements: dict
    quota:
      description:
        - For each queue, flavor and resource, C(before) and C(after), its C(nominal) quota, what is C(guaranteed),
          the most it can C(reach), and what is C(used) and C(borrowed).
      type: list
      elements: dict
    cohorts:
      description: The C(name) and C(parent) of each cohort.
      type: list
      elements: dict
    capacity:
      description:
        - For each flavor and resource, its C(nodes), what is C(allocatable), and all C(nominal) quota.
        - C(usable) is what the ready, schedulable nodes that it tolerates have, less the GPUs of pods outside Kueue.
      type: list
      elements: dict
    topology:
      description:
        - For each flavor with a topology, its C(levels), the C(resource) that is counted, and its C(domains).
        - A domain has its C(path), and C(before) and C(after) what is C(allocatable) and C(usable), and what
          C(other_pods) and each of the C(workloads) hold.
      type: list
      elements: dict
      version_added: 1.1.0
    truncated:
      description:
        - Present if detail was left out to keep the result under 700 kB, with the number of entries for each part.
          The gate, O(guards) and O(reports) always see the whole plan.
      type: dict
unverified:
  description: How many queues of the input have not been seen to be Active, though they should be.
  returned: when O(apply=true) and O(wait=true), in check mode
  type: int
written:
  description: The C(action), C(kind), C(name) and C(namespace) of what was written, up to the last 3,000 writes.
  returned: when O(apply=true) and the gate let the plan through, also when a write then failed
  type: list
  elements: dict
"""
