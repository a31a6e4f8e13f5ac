#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: objects
short_description: Write a batch of objects in order, with no gate
version_added: 1.0.0
description:
  - The tool with which this collection's roles write. It does not ask what a change does to running work, so
    manage queues with M(gpuops.kueue.quota_plan) instead.
  - CRDs and namespaces are written first, then accounts and roles, bindings, workloads, webhooks, and custom
    resources. Deletion goes the other way, and never removes a finalizer.
  - Objects are applied server-side, so a field that is taken out of a definition leaves the cluster, and what others
    have added stays. An unknown field is an error. If nothing differs, no write request is sent.
  - The account's rights are checked before the first write. A failure says what was written.
author: The gpuops.kueue maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.kueue.connection
  - gpuops.kueue._common
  - gpuops.kueue._common.wait
options:
  definitions:
    description: Objects of any kind. One of a namespaced kind must name its namespace.
    type: list
    elements: dict
  src:
    description: Manifests, each a URL or the path of a file on the host that runs the task.
    type: list
    elements: str
  state:
    description: Whether the objects should exist. Deleting a CRD or a namespace deletes all that is in it.
    type: str
    choices: [present, absent]
    default: present
  wait:
    description: Whether to wait until Deployments have rolled out, or until deleted objects are gone.
  wait_timeout:
    default: 300
  writes:
    description: For M(gpuops.kueue.quota_plan) alone, and not part of the public interface. A plan's writes, as JSON.
    type: str
  verify:
    description: For M(gpuops.kueue.quota_plan) alone. The queues that must become Active after O(writes).
    type: list
    elements: str
attributes:
  check_mode:
    description: Sends no write request, not even a dry run, and works while CRDs or namespaces are still missing.
  diff_mode:
    description: Leaves out the values of Secrets and the schemas of CRDs.
"""

EXAMPLES = r"""
- name: Install a controller from its release manifest
  gpuops.kueue.objects:
    src:
      - /srv/manifests/appwrapper-install.yaml

- name: Let the platform team administer Kueue
  gpuops.kueue.objects:
    definitions:
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRoleBinding
        metadata: {name: platform-batch-admins}
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kueue-batch-admin-role}
        subjects:
          - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: platform}
"""

RETURN = r"""
changes:
  description: What was written, or would be in check mode, in order.
  returned: with O(definitions) or O(src), also when a write fails
  type: list
  elements: dict
  sample: [{action: create, kind: Namespace, name: kueue-system, namespace: null}]
written:
  description: The same for O(writes), as JSON text.
  returned: with O(writes), also when a write fails
  type: str
left:
  description: For M(gpuops.kueue.quota_plan) alone. Those of O(writes) that were put off by a wait, as JSON text.
  returned: with O(writes)
  type: str
in_doubt:
  description: For M(gpuops.kueue.quota_plan) alone. The objects whose write got no answer.
  returned: with O(writes), also when a write fails
  type: list
  elements: str
missing_rights:
  description: Each right that the account lacks.
  returned: when the check of rights fails
  type: list
  elements: str
  sample: [create clusterqueues.kueue.x-k8s.io]
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._api import compile_once  # noqa: F401  # pylint: disable=unused-import
from ..module_utils._api.client import Client, compact_json
from ..module_utils._api.module import run_module
from ..module_utils._k8s.errors import BadInput, ClusterError
from ..module_utils._write.writer import Writer

ARGUMENT_SPEC: dict[str, dict[str, Any]] = {
    "definitions": {"type": "list", "elements": "dict"},
    "src": {"type": "list", "elements": "str"},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "wait": {"type": "bool", "default": True},
    "wait_timeout": {"type": "int", "default": 300},
    "writes": {"type": "str"},
    "verify": {"type": "list", "elements": "str"},
}


# Each form imports only its own code, because a module is compiled afresh for every task.
def write_definitions(module: AnsibleModule, client: Client) -> dict[str, Any]:
    from ..module_utils._manifests.applying import ensure_absent, ensure_present
    from ..module_utils._manifests.loading import load_manifests, objects_in

    options = module.params
    definitions = load_manifests(options["src"] or ()) + objects_in(options["definitions"] or (), "definitions")
    ensure = ensure_present if options["state"] == "present" else ensure_absent
    return ensure(client, definitions, options["wait"], options["wait_timeout"], module._diff)


def write_plan(module: AnsibleModule, client: Client) -> dict[str, Any]:
    from ..module_utils._queues.applying import apply_plan
    from ..module_utils._queues.changes import parse_writes
    from ..module_utils._queues.waiting import parse_ref

    options = module.params
    if options["state"] == "absent":
        raise BadInput("state does not apply to writes", "Leave it out.")
    writes = parse_writes(options["writes"] or "[]")
    verify = [parse_ref(text) for text in options["verify"] or () if options["wait"]]
    # The action puts the record into words, since this call may be one of several.
    writer = Writer(client, options["wait_timeout"])
    try:
        left = apply_plan(writer, writes, verify)
    except ClusterError as error:
        error.result |= _record_of(writer)
        raise
    return _record_of(writer) | {"left": compact_json([[write.stage, str(write.ref)] for write in left])}


def _record_of(writer: Writer) -> dict[str, Any]:
    written = compact_json([change.as_entry() for change in writer.written])
    return {"changed": bool(writer.written), "written": written, "in_doubt": [str(ref) for ref in writer.in_doubt]}


def write(module: AnsibleModule, client: Client) -> dict[str, Any]:
    is_plan = module.params["writes"] is not None or module.params["verify"] is not None
    return (write_plan if is_plan else write_definitions)(module, client)


def main() -> None:
    run_module(
        ARGUMENT_SPEC,
        write,
        unechoed=("definitions", "src", "writes", "verify"),
        required_one_of=[("definitions", "src", "writes", "verify")],
        mutually_exclusive=[(one, other) for one in ("writes", "verify") for other in ("definitions", "src")],
    )


if __name__ == "__main__":
    main()
