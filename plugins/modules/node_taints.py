#!/usr/bin/python
# Copyright: The gpuops.kueue maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_taints
short_description: Taint and time-slice GPU nodes
version_added: 1.0.0
author: The gpuops.kueue maintainers (!UNKNOWN)
description:
  - Finds GPU nodes and adds or removes taints. All other taints stay, also if someone else writes at the same time.
  - Their MachineSets get the same taints, so that new nodes start with them.
  - A node pool, as on ROSA or with hosted control planes, is not changed. A warning or a note says what it needs.
  - A taint that NVIDIA's GPU operator does not tolerate is first added to the tolerations in its ClusterPolicy.
  - Without O(nodes), O(node_labels) or O(resource), every GPU node of O(vendors) is selected.
  - It has no gate. The roles and C(site.yml) first plan what its writes do to running work.
extends_documentation_fragment: [gpuops.kueue.connection, gpuops.kueue._common, gpuops.kueue._common.wait]
options:
  vendors:
    description: Whose nodes to find, by their GPU labels and resources.
    type: list
    elements: str
    choices: [nvidia, amd]
    default: [nvidia, amd]
  nodes:
    description: Select these nodes instead. One that does not exist is an error.
    type: list
    elements: str
    default: []
  node_labels:
    description: Select the nodes that have all of these labels instead.
    type: dict
    default: {}
  resource:
    description: Select the nodes that offer this resource instead, such as V(nvidia.com/mig-1g.5gb).
    type: str
  taints:
    description:
      - Taints to add, each C(key=value:Effect), C(key:Effect), or a mapping with C(key), C(value) and C(effect).
        One with the same key and effect is overwritten.
      - When unset, nodes get C(nvidia.com/gpu=Exists:NoSchedule) unless they have that key and effect already.
        AMD nodes do not, nor do control plane nodes that were only found by their vendor. V([]) adds nothing.
    type: list
    elements: raw
  remove_taints:
    description:
      - Taints to remove, in the forms of O(taints). A value or effect that is left out stands for any.
      - They are also taken off the nodes' Machines, which would put them back. Tolerations are never removed.
      - On ROSA classic and OpenShift Dedicated a user may not change Machines, and is sent to the machine pool.
    type: list
    elements: raw
    default: []
  allow_eviction:
    description: Allow giving a node a C(NoExecute) taint, which evicts its running pods.
    type: bool
    default: false
  update_machine_sets:
    description:
      - Whether the selected nodes' MachineSets change too.
      - One that has other nodes besides those of O(nodes) or O(node_labels), or that Hive manages, is left alone.
    type: bool
    default: true
  machine_sets:
    description: More MachineSets to change, such as those that are scaled to zero.
    type: list
    elements: str
    default: []
  time_slicing_replicas:
    description:
      - How many C(nvidia.com/gpu) each NVIDIA GPU is offered as. V(1) goes back to whole GPUs. Unset changes nothing.
      - It becomes the ClusterPolicy's default, or a label on the nodes of O(nodes), O(node_labels) or O(resource).
    type: int
  wait:
    description: Wait until the ready nodes offer their slices.
  wait_timeout:
    default: 600
notes:
  - A pool is recognised by the node label C(hypershift.openshift.io/nodePool), C(karpenter.sh/nodepool),
    C(eks.amazonaws.com/nodegroup), C(cloud.google.com/gke-nodepool) or C(kubernetes.azure.com/agentpool). Such a pool
    cannot be read, so it gets a warning when a node has to be changed, and otherwise a note.
  - A pool of Hive is recognised by the MachineSet label C(hive.openshift.io/managed). It gets a warning until the
    MachineSet is right.
  - ROSA classic and OpenShift Dedicated are recognised by that label and the namespace
    C(openshift-managed-node-metadata-operator). An account that may not get that namespace is treated as on any Hive
    cluster.
  - Except on those two, nothing is asked of a pool if only some of its nodes are selected, or with
    O(update_machine_sets=false).
"""

EXAMPLES = r"""
- name: Keep other pods off the NVIDIA nodes
  gpuops.kueue.node_taints:

- name: Reserve the A10G nodes, and offer each of their GPUs four times
  gpuops.kueue.node_taints:
    node_labels: {node.kubernetes.io/instance-type: g5.2xlarge}
    taints: ["nvidia.com/gpu=Exists:NoSchedule", "restrictedaccess=yes:NoSchedule"]
    time_slicing_replicas: 4

- name: Open one node again
  gpuops.kueue.node_taints:
    nodes: [gpu-1]
    remove_taints: [restrictedaccess, nvidia.com/gpu]
"""

RETURN = r"""
nodes:
  description: The names of the selected nodes, or of the first 2,000.
  returned: success
  type: list
  elements: str
node_count:
  description: The number of selected nodes.
  returned: success
  type: int
changes:
  description: What was written, or would be in check mode, in order. Beyond 500, the last entry counts the rest.
  returned: once the options are valid, also on failure
  type: list
  elements: str
  sample: [patch ClusterPolicy/gpu-cluster-policy, patch Node/gpu-1]
upcoming:
  description:
    - JSON merge patches of the Nodes and the ClusterPolicy, for M(gpuops.kueue.quota_plan).
    - Nodes that get the same patch share one, which lists them in C(names).
  returned: success
  type: list
  elements: dict
notes:
  description: What was left alone, and why.
  returned: success
  type: list
  elements: str
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._api import compile_once  # noqa: F401  # pylint: disable=unused-import
from ..module_utils._api.client import Client
from ..module_utils._api.module import run_module
from ..module_utils._nodes.converging import NODES_SPEC, converge_nodes, desired_nodes
from ..module_utils._write.results import summary_of
from ..module_utils._write.writer import Writer

ARGUMENT_SPEC = NODES_SPEC


def work(module: AnsibleModule, client: Client) -> dict[str, Any]:
    options = module.params
    desired = desired_nodes(options)
    with Writer(client, options["wait_timeout"]) as writer:
        planned = converge_nodes(writer, desired, options["wait"])
    for warning in planned.warnings:
        module.warn(warning)
    return summary_of(writer.written, module._diff) | planned.as_result()


def main() -> None:
    run_module(ARGUMENT_SPEC, work)


if __name__ == "__main__":
    main()
