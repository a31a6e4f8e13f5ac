#!/usr/bin/python
# Copyright: The gpuops.kueue maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: openshift_ai
short_description: Connect OpenShift AI to the Red Hat build of Kueue
version_added: 1.0.0
author: The gpuops.kueue maintainers (!UNKNOWN)
description:
  - Sets the Kueue component of the DataScienceCluster, whatever its name, to C(Unmanaged), turns on the dashboard's
    Kueue features, opts projects in, and writes hardware profiles that name a queue.
  - It lists each team's project in the dashboard, and derives hardware profiles for it from its quota.
  - Where OpenShift AI is absent it changes nothing and says so.
  - Kueue must be installed first. Check mode also works before that.
  - It has no gate. The roles and C(site.yml) first plan what its writes do to running work.
extends_documentation_fragment: [gpuops.kueue.connection, gpuops.kueue._common, gpuops.kueue._common.wait]
options:
  queues:
    description:
      - Who makes the queues.
      - With V(self_managed), you do. Before 3.5 the operator cannot be told to make none, so it is pointed at the
        ClusterQueue C(openshift-ai-unused), which admits nothing, and its LocalQueues get that name too.
      - With V(operator_managed), the operator makes one ClusterQueue that holds the whole cluster, and a LocalQueue in
        each opted-in namespace.
    type: str
    default: self_managed
    choices: [self_managed, operator_managed]
  default_cluster_queue:
    description: With O(queues=operator_managed), the name of its ClusterQueue. When unset, the name stays.
    type: str
  default_local_queue:
    description: With O(queues=operator_managed), the name of its LocalQueues. When unset, the name stays.
    type: str
  existing_default_queue:
    description:
      - With O(queues=self_managed), what becomes of a ClusterQueue that the operator has already made.
      - Closing puts it on C(Hold), which evicts nothing, and deletes the operator's LocalQueues that hold no work.
      - V(close_if_idle) closes it, but fails if it is in use. It stays open while there is no other ClusterQueue.
      - V(close) closes it even if it is in use.
      - V(keep) leaves it as it is, with a warning while it is open.
    type: str
    default: close_if_idle
    choices: [close_if_idle, close, keep]
  dashboard:
    description:
      - Set C(disableKueue) to false in the dashboard's configuration, and label the teams' namespaces
        C(opendatahub.io/dashboard=true) unless they have that label.
      - With V(false) all that is left alone, and no profile is derived.
    type: bool
    default: true
  projects:
    description: Existing namespaces to opt in to Kueue.
    type: list
    elements: str
    default: []
  hardware_profiles:
    description:
      - Profiles to write. Others are left alone.
      - The queue of each must exist, cover its resources, and be able to hold its largest counts, if need be by
        borrowing. For a profile that every project sees, it is an error only if that holds in no project.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The name of the HardwareProfile.
        type: str
        required: true
      namespace:
        description: The one project that sees it. When unset, it goes in the applications namespace, for all.
        type: str
      display_name:
        description: What the dashboard calls it. Defaults to the name.
        type: str
      description:
        description: What the dashboard says about it.
        type: str
      local_queue:
        description: The LocalQueue that its workloads go to. Required unless it is to be absent.
        type: str
      priority_class:
        description: The WorkloadPriorityClass that it names. OpenShift AI shows it, and gives it to no workload.
        type: str
      resources:
        description:
          - By resource name, a fixed quantity, or a mapping with C(default) and optional C(min) and C(max).
            Required unless it is to be absent.
          - The dashboard hides a profile that lacks C(cpu) or C(memory), has a count of 0, or has memory in other units
            than C(Mi) or C(Gi) and above. That gives a warning.
        type: dict
      state:
        description: Whether it should exist.
        type: str
        choices: [present, absent]
        default: present
  team_profiles:
    description:
      - Where a team's project has no profile that the dashboard offers and its queue can admit, derive one without
        a GPU and one for each kind of GPU in its quota.
      - They follow the quota, and go with the team's LocalQueue. One that somebody has edited is left alone.
      - With V(false) none is made, changed or deleted.
    type: bool
    default: true
    version_added: 1.1.0
  owner:
    description:
      - The teams' projects are the namespaces with a LocalQueue of this owner, as in M(gpuops.kueue.quota_plan), and
        O(projects).
    type: str
    default: default
    version_added: 1.1.0
  check_queues:
    description: Whether O(hardware_profiles) and O(projects) are checked against the queues and namespaces.
    type: bool
    default: true
  queue_plan:
    description:
      - The C(plan) that M(gpuops.kueue.quota_plan) returned. Check mode then sees the queues as they will be once it
        is applied. A real run ignores it.
    type: dict
  wait:
    description: Wait until the DataScienceCluster reports C(KueueReady) for these settings.
  wait_timeout:
    default: 600
notes:
  - The largest size of a derived profile is what the queue's own quota, the namespace's LimitRanges and
    ResourceQuotas, and one node allow, less 100m and 64Mi for the workbench's proxy. Admission checks, a stop policy
    and running work are not counted.
  - A node counts with its GPUs and three quarters of its cpu and memory, if the flavors select it and tolerate its
    taints.
  - If the queue must borrow, or a flavor has no node yet, the largest size is at most 4 cores and 8Gi. With a GPU it
    is at most 8 cores, 32Gi and that one GPU.
  - A derived profile that is no longer wanted is only disabled while a workbench or a served model names it, or while
    the account may not list those kinds.
  - An approved digest covers whatever profiles the same input derives, because nodes come and go. A digest of release
    1.0 lets these profiles and the projects' labels through.
  - On OpenShift AI 2.25 it sets C(disableHardwareProfiles) to false, which shows hardware profiles in every project.
"""

EXAMPLES = r"""
- name: Let the teams' own queues decide
  gpuops.kueue.openshift_ai:
    hardware_profiles:
      - name: one-gpu
        local_queue: local-queue
        resources:
          cpu: {min: 1, default: 2, max: 4}
          memory: 8Gi
          nvidia.com/gpu: 1

- name: Share the whole cluster through one queue
  gpuops.kueue.openshift_ai:
    queues: operator_managed
    projects: [fraud-detection]
"""

RETURN = r"""
installed:
  description: Whether the cluster has a DataScienceCluster.
  returned: success
  type: bool
ready:
  description: Whether it reports C(KueueReady) for the settings that it has.
  returned: success
  type: bool
applications_namespace:
  description: The namespace of the dashboard and of the profiles that every project sees.
  returned: where OpenShift AI is installed
  type: str
changes:
  description: What was written, or would be in check mode, in order.
  returned: once the cluster has been read, also on failure
  type: list
  elements: str
  sample: [create ClusterQueue/openshift-ai-unused, patch DataScienceCluster/default-dsc]
notes:
  description: What was skipped, and why.
  returned: success
  type: list
  elements: str
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._api import compile_once  # noqa: F401  # pylint: disable=unused-import
from ..module_utils._api.client import Client
from ..module_utils._api.module import run_module
from ..module_utils._install.succession import require_way_for_openshift_ai
from ..module_utils._openshift_ai.converging import converge_ai, read_state, readiness
from ..module_utils._openshift_ai.options import AI_SPEC, SKIPPED, desired_ai
from ..module_utils._write.results import summary_of
from ..module_utils._write.writer import Writer

ARGUMENT_SPEC = AI_SPEC


def work(module: AnsibleModule, client: Client) -> dict[str, Any]:
    options = module.params
    desired = desired_ai(options)
    require_way_for_openshift_ai(client)
    state = read_state(client, desired)
    if state is None:
        return SKIPPED
    with Writer(client, options["wait_timeout"]) as writer:
        planned = converge_ai(writer, desired, state, options["wait"])
    for warning in planned.warnings:
        module.warn(warning)
    for warning in planned.findings_in_words() if desired.check_queues else ():
        module.warn(warning)
    return {
        **summary_of(writer.written, module._diff),
        "installed": True,
        "ready": readiness(client) is True,
        "applications_namespace": state.applications_namespace,
        "notes": planned.notes,
    }


def main() -> None:
    run_module(ARGUMENT_SPEC, work, unechoed=("queue_plan",))


if __name__ == "__main__":
    main()
