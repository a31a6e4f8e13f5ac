#!/usr/bin/python
# Copyright: The gpuops.kueue maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: olm_operator
short_description: Install or remove an operator through the Operator Lifecycle Manager
version_added: 1.0.0
author: The gpuops.kueue maintainers (!UNKNOWN)
description:
  - Makes the namespace, exactly one OperatorGroup and the Subscription, and waits for the ClusterServiceVersion (CSV).
  - An operator that is installed in another namespace or under another Subscription name is used where it is.
  - The catalog, channel, starting CSV and install mode are checked before the first write. Whatever else stops OLM is
    reported with its cause and remedy, at once where waiting cannot help.
  - It has OLM look again at what it has given up on. Where OLM heeds no change, as after the CSV was deleted or while
    a first InstallPlan waits for another channel, it makes the Subscription anew with the same settings.
  - What it makes has the label C(gpuops.kueue/installed).
  - It has no gate. The roles and C(site.yml) first plan what its writes do to running work.
extends_documentation_fragment: [gpuops.kueue.connection, gpuops.kueue._common, gpuops.kueue._common.wait]
attributes:
  check_mode:
    description: Says which channel, CSV and version would be installed, and sends no write.
  diff_mode:
    description: Shows the specs that change.
options:
  name:
    description:
      - The package. The namespaces and operands of V(kueue-operator), V(openshift-cert-manager-operator),
        V(leader-worker-set) and V(job-set) are known.
    type: str
    required: true
  state:
    description:
      - V(absent) deletes the Subscription and the CSV, whoever made them, and leaves the CRDs. It also deletes the
        OperatorGroup and the namespace if this module made them and no other Subscription is there.
      - V(kueue-operator) is not removed while the C(Kueue) resource exists. See M(gpuops.kueue.uninstall).
    type: str
    choices: [present, absent]
    default: present
  namespace:
    description:
      - Where a new installation goes. Needed for a package that is not known.
      - With O(state=absent), only an installation in this namespace is removed.
    type: str
  namespace_labels:
    description: The labels of the namespace, if it has to be made.
    type: dict
    default: {openshift.io/cluster-monitoring: "true"}
  channel:
    description:
      - Unset, a new installation takes the catalog's default and an installed operator keeps its own.
      - No upgrade joins two channels of V(kueue-operator), so changing its channel needs O(reinstall).
    type: str
  starting_csv:
    description:
      - The CSV to install first. With automatic approval OLM then moves on to the channel's newest.
      - With O(approval=Manual) it is a pin. To raise the pin, name the CSV of the InstallPlan that waits.
    type: str
  approval:
    description:
      - With V(Manual), the module approves the first installation and the plan for O(starting_csv), and no other.
      - With V(Automatic), it also approves a plan that still waits from the time of manual approval.
      - Unset, a new installation takes V(Automatic) and an installed operator keeps its own.
    type: str
    choices: [Automatic, Manual]
  source:
    description: The CatalogSource, if not C(redhat-operators). Once installed, only O(reinstall) changes it.
    type: str
  source_namespace:
    description: The CatalogSource's namespace, if not C(openshift-marketplace).
    type: str
  reinstall:
    description:
      - If the installed CSV is not in the channel and catalog asked for, or has no Subscription, delete both and
        subscribe again. The Subscription's name and settings are kept, and so is all that the operator runs.
      - The same goes where the InstallPlan for a later version has failed, was deleted or is for another channel.
      - A run that breaks half way is finished by the next one. A downgrade is refused.
    type: bool
    default: false
  operand:
    description:
      - For LeaderWorkerSet and JobSet, also make the resource named C(cluster) that starts their controller. For them
        and cert-manager, wait until that controller is available.
      - With O(state=absent), also remove the controller, unless objects of its kind exist.
    type: bool
    default: true
  wait:
    description: Wait until the operator is ready. Without this, no InstallPlan is approved and no operand is made.
  wait_timeout:
    description: Seconds for each wait. OLM alone may take ten minutes to unpack a bundle.
    default: 900
"""

EXAMPLES = r"""
- name: Install the Red Hat build of Kueue from the catalog's default channel
  gpuops.kueue.olm_operator:
    name: kueue-operator

- name: Pin a version, from a mirrored catalog
  gpuops.kueue.olm_operator:
    name: kueue-operator
    channel: stable-v1.4
    starting_csv: kueue-operator.v1.4.0
    approval: Manual
    source: cs-redhat-operator-index

- name: Remove the JobSet operator
  gpuops.kueue.olm_operator:
    name: job-set
    state: absent
"""

RETURN = r"""
namespace:
  description: Where the operator is, or would be.
  returned: with O(state=present)
  type: str
  sample: openshift-kueue-operator
channel:
  description: Its channel. Empty for someone else's Subscription that names none.
  returned: with O(state=present)
  type: str
  sample: stable-v1.4
csv:
  description: The ClusterServiceVersion that is, or would be, installed.
  returned: with O(state=present)
  type: str
  sample: kueue-operator.v1.4.1
version:
  description: That CSV's version.
  returned: with O(state=present)
  type: str
  sample: 1.4.1
changes:
  description: What was written, or would be, in order.
  returned: always
  type: list
  elements: str
  sample: [create Subscription/openshift-kueue-operator/kueue-operator]
notes:
  description: What was used or left as it was found.
  returned: success
  type: list
  elements: str
"""

from dataclasses import fields
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._api import compile_once  # noqa: F401  # pylint: disable=unused-import
from ..module_utils._api.client import Client
from ..module_utils._api.module import run_module
from ..module_utils._install.succession import require_way_for_operator
from ..module_utils._k8s.change import ChangeSet
from ..module_utils._k8s.errors import ClusterError
from ..module_utils._olm.operator import install_operator, remove_operator
from ..module_utils._olm.packages import MONITORING_LABELS, RHBOK, Request
from ..module_utils._snapshot.controller import kueue_resource
from ..module_utils._write.results import summary_of
from ..module_utils._write.writer import Writer

ARGUMENT_SPEC: dict[str, dict[str, Any]] = {
    "name": {"type": "str", "required": True},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "namespace": {"type": "str"},
    "namespace_labels": {"type": "dict", "default": MONITORING_LABELS},
    "channel": {"type": "str"},
    "starting_csv": {"type": "str"},
    "approval": {"type": "str", "choices": ["Automatic", "Manual"]},
    "source": {"type": "str"},
    "source_namespace": {"type": "str"},
    "reinstall": {"type": "bool", "default": False},
    "operand": {"type": "bool", "default": True},
    "wait": {"type": "bool", "default": True},
    "wait_timeout": {"type": "int", "default": 900},
}


def work(module: AnsibleModule, client: Client) -> dict[str, Any]:
    options: dict[str, Any] = {name: None if value == "" else value for name, value in module.params.items()}
    request = Request(**{field.name: options[field.name] for field in fields(Request)})
    with Writer(client, options["wait_timeout"]) as writer:
        if options["state"] == "present":
            require_way_for_operator(client, request)
            done: ChangeSet = install_operator(writer, request, options["wait"])
            outcome = {name: getattr(done, name) for name in ("namespace", "channel", "csv", "version")}
        elif request.name == RHBOK and kueue_resource(client):
            raise ClusterError(
                "The Kueue resource exists, and only this operator can take its finalizer off",
                "Run the playbook gpuops.kueue.uninstall, or gpuops.kueue.upgrade to change the channel.",
            )
        else:
            done, outcome = remove_operator(writer, request), {}
    for warning in done.warnings:
        module.warn(warning)
    return {**outcome, **summary_of(writer.written, module._diff), "notes": done.notes}


def main() -> None:
    run_module(ARGUMENT_SPEC, work)


if __name__ == "__main__":
    main()
