#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: cluster_info
short_description: Take a snapshot of a cluster's queues, workloads and nodes
version_added: 1.0.0
description:
  - Reads all that M(gpuops.kueue.quota_plan) needs, so that a plan can be made later without the cluster.
  - That includes the unfinished pods, and the unfinished jobs that have no Workload, whether Kueue manages them or not.
  - A snapshot holds no environment values, commands or images of the users' pods, and no Secrets.
  - A kind that the account may not list does not fail the task. It is named in RV(summary.unreadable), with a warning.
    Pods, jobs, volumes, ResourceQuotas, ResourceClaimTemplates and DeviceClasses, which only some plans need, are
    named in RV(summary.unseen) instead.
author: The gpuops.kueue maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.kueue.connection
  - gpuops.kueue._common.read_only
options:
  dest:
    description:
      - Save the snapshot in this file, on the host that runs the task, in place of returning it.
      - The file is replaced in one step and only its owner may read it.
      - It records when it was taken. The task is changed if anything but that time is.
    type: path
  finished:
    description: Whether to include Workloads that have finished.
    type: bool
    default: false
  _whole:
    description: For M(gpuops.kueue.quota_plan) alone, and not part of the public interface. Use O(dest).
    type: bool
    default: false
  _work:
    description: Whether to read pods and jobs. Not part of the public interface.
    type: bool
    default: true
attributes:
  check_mode:
    description: Reads the cluster as usual, and does not write O(dest).
  diff_mode:
    description: The cluster is never changed, and a snapshot is too large to show.
notes:
  - Of Kueue's configuration kinds, Namespaces and the operator's C(Kueue) resource, a snapshot keeps the labels,
    annotations, owners, finalizers, versions, spec, conditions and counts of workloads. It leaves out kubectl's
    last-applied annotation and a Namespace's spec. Of a LocalQueue it also keeps the consumed resources.
  - It keeps the RoleBindings that this collection owns or that grant Kueue's batch roles, with their role and
    subjects.
  - Of a Workload it keeps the owner, queue, priority, resources, placement rules, names of device claims, admission,
    run-time limit, states of checks and conditions. The only messages that it keeps are Kueue's own, on why the
    Workload has no quota and on who preempted it.
  - Of an unfinished pod it keeps the owners, Kueue's labels and annotations, node, tolerations, node selector, host
    ports, names of volume claims, scheduling gates, priority class, deadline, resources and phase. It also keeps
    required affinities and spread constraints, with the labels that they name.
  - It keeps an unfinished job that has no Workload, names its queue by annotation, or has Ray's fault tolerance or
    submitter sidecar. It always keeps CronJobs, Deployments, StatefulSets and LeaderWorkerSets. Each has its owners,
    Kueue's labels and annotations, suspension and counts, and pod templates that are cut down as pods are.
  - Of any unfinished job with C(activeDeadlineSeconds) it keeps that number and the job's start.
  - Of a training runtime it keeps the number of nodes and such pod templates. Of a serving runtime or a
    HardwareProfile it keeps the resources, placement rules, model formats and queue.
  - Of a Node it keeps the labels, taints, cordon, capacity, allocatable resources and readiness. Of a bound
    PersistentVolume with a node affinity, it keeps that and the claim.
  - Of a ResourceClaimTemplate it keeps the requests, without the driver's configuration. Of a DeviceClass it keeps
    the age and the extended resource name.
  - Of a ResourceQuota it keeps the limits, scopes and usage. Of a PriorityClass, LimitRange or RuntimeClass it keeps
    what affects a pod's priority, requests and placement.
  - It keeps a DaemonSet that a GPU operator owns, or whose name or node selection mentions GPUs, with its labels,
    owners, node selector, affinity and tolerations. Of the ClusterPolicy it keeps the tolerations, the name of the
    device plugin's configuration, and whether the driver upgrades itself.
  - Of Kueue itself it keeps the image, feature gates, rollout and configuration, and the operator's version and
    phase. Of the DataScienceCluster it keeps the Kueue component and the release.
"""

EXAMPLES = r"""
- name: Save a snapshot, to plan against it in a pull request
  gpuops.kueue.cluster_info:
    dest: production.json

- name: Look at the cluster
  gpuops.kueue.cluster_info:
  register: cluster

- name: Say how many queues it has
  ansible.builtin.debug:
    msg: "{{ cluster.summary.counts.ClusterQueue | default('Kueue is not installed') }}"
"""

RETURN = r"""
snapshot:
  description: The snapshot, as JSON text.
  returned: without O(dest), unless it would take more than 600 kB of the result, which AAP would then drop
  type: str
dest:
  description: The file that holds the snapshot.
  returned: with O(dest)
  type: str
summary:
  description: What was found, in a size that does not grow with the cluster.
  returned: success
  type: dict
  contains:
    cluster:
      description: The API server's address as C(server), and the UID of the namespace C(kube-system) as C(id).
      type: dict
    served:
      description: The API version that was read, by kind. A kind that is not installed is absent.
      type: dict
      sample: {ClusterQueue: kueue.x-k8s.io/v1beta2}
    unreadable:
      description: Why a kind that is installed could not be read, by kind.
      type: dict
    unseen:
      description:
        - Why pods, jobs, volumes, ResourceQuotas or the kinds of DRA could not be read, by kind.
        - A plan that needs them says so, and is not C(safe). Other plans are not affected.
      type: dict
    counts:
      description: The number of objects in the snapshot, for each kind that was read.
      type: dict
      sample: {ClusterQueue: 2, Workload: 0}
"""

import json
import time
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._api import compile_once  # noqa: F401  # pylint: disable=unused-import
from ..module_utils._api.client import Client
from ..module_utils._api.module import RESULT_LIMIT, run_module
from ..module_utils._snapshot.private_file import check_destination, save
from ..module_utils._snapshot.reading import read_snapshot
from ..module_utils._snapshot.stamp import stamped, unstamped

ARGUMENT_SPEC = {
    "dest": {"type": "path"},
    "finished": {"type": "bool", "default": False},
    "_whole": {"type": "bool", "default": False},
    "_work": {"type": "bool", "default": True},
}


def take_snapshot(module: AnsibleModule, client: Client) -> dict[str, Any]:
    if dest := module.params["dest"]:
        check_destination(dest)
    started = int(time.time())
    text, summary = read_snapshot(client, module.params["finished"], work=module.params["_work"])
    if module.params["_whole"]:
        return {"summary": summary, "snapshot": text}
    for kind, why in summary["unreadable"].items():
        module.warn(f"The snapshot lacks every {kind}. {why}")
    if unseen := summary["unseen"]:
        module.warn(f"The snapshot cannot show what a change does to {', '.join(unseen)} objects. See summary.unseen.")
    if dest:
        changed = save(dest, stamped(text.encode(), started), module.check_mode, unstamped)
        return {"summary": summary, "dest": dest, "changed": changed}
    if len(text) > RESULT_LIMIT or len(json.dumps(text)) > RESULT_LIMIT:
        module.warn(f"The snapshot has {len(text):,} bytes, too many for a task's result. Set dest to save it.")
        return {"summary": summary}
    return {"summary": summary, "snapshot": text}


def main() -> None:
    run_module(ARGUMENT_SPEC, take_snapshot)


if __name__ == "__main__":
    main()
