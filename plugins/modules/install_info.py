#!/usr/bin/python
# Copyright: The gpuops.kueue maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: install_info
short_description: Work out what it takes to install and configure Kueue
version_added: 1.0.0
author: The gpuops.kueue maintainers (!UNKNOWN)
description:
  - The plan of the roles P(gpuops.kueue.kueue_operator#role) and P(gpuops.kueue.kueue_lws#role), in one call that only
    reads. It fails on whatever M(gpuops.kueue.olm_operator), M(gpuops.kueue.upstream_release) or
    M(gpuops.kueue.kueue_config) would refuse, also on a cluster that has no Kueue yet.
extends_documentation_fragment:
  - gpuops.kueue.connection
  - gpuops.kueue.kueue_settings
  - gpuops.kueue._common.read_only
attributes:
  diff_mode:
    support: N/A
options:
  component:
    description: What to install. Kueue's settings count only for V(kueue).
    type: str
    choices: [kueue, lws]
    default: kueue
  method:
    description: V(auto) keeps to the way that the component was installed, and otherwise uses OLM if it is there.
    type: str
    choices: [auto, olm, manifest]
    default: auto
  upgrade:
    description: Plan the move of an installed Kueue to O(channel) or O(manifest), and say what it brings about.
    type: bool
    default: false
  channel:
    description: As in M(gpuops.kueue.olm_operator), for the component's operator.
    type: str
  starting_csv:
    description: As in M(gpuops.kueue.olm_operator), for the component's operator.
    type: str
  approval:
    description: As in M(gpuops.kueue.olm_operator), for the component's operator.
    type: str
    choices: [Automatic, Manual]
  namespace:
    description: As in M(gpuops.kueue.olm_operator), for the component's operator.
    type: str
  source:
    description: As in M(gpuops.kueue.olm_operator), for every operator.
    type: str
  source_namespace:
    description: As in M(gpuops.kueue.olm_operator), for every operator.
    type: str
  cert_manager_channel:
    description: The channel of the cert-manager operator, which is installed unless a cert-manager is there.
    type: str
  jobset_channel:
    description: The channel of the JobSet operator, which is installed if O(frameworks) has JobSet.
    type: str
  manifest:
    description: As in M(gpuops.kueue.upstream_release).
    type: str
  extra_frameworks:
    description: Frameworks whose controllers something else brings. They are added if this Kueue knows them.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: See what fair sharing on the newest channel would take
  gpuops.kueue.install_info:
    frameworks: [BatchJob]
    preemption_policy: FairSharing
  register: preview
"""

RETURN = r"""
method:
  description: V(olm) or V(manifest).
  returned: success
  type: str
pending:
  description:
    - The steps that have something to write or wait for, in order, out of V(cert-manager), V(jobset), V(migration),
      V(operator), V(release), V(settings) and V(migration-end).
  returned: success
  type: list
  elements: str
summary:
  description: The same for people to read, with the frameworks that are left out.
  returned: success
  type: list
  elements: str
operator_version:
  description: The version that the component's operator has or would have. Empty without OLM.
  returned: success
  type: str
  sample: 1.4.1
frameworks:
  description: Those of the frameworks asked for that are to be on.
  returned: success
  type: list
  elements: str
scheduler:
  description: Kueue as it would be, in the form of O(gpuops.kueue.quota_plan#module:scheduler).
  returned: success
  type: dict
  sample: {version: "0.18", preemption_policy: Classical, label_policy: QueueName, frameworks: [BatchJob]}
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._api import compile_once  # noqa: F401  # pylint: disable=unused-import
from ..module_utils._api.client import Client
from ..module_utils._api.module import run_module
from ..module_utils._install.options import INSTALL_SPEC
from ..module_utils._install.preview import preview_of
from ..module_utils._migration.reading import read_as_stored

ARGUMENT_SPEC = INSTALL_SPEC


def work(module: AnsibleModule, client: Client) -> dict[str, Any]:
    client.read_only = True
    read_as_stored(client)
    preview = preview_of(client, module.params)
    for warning in preview.warnings:
        module.warn(warning)
    return preview.as_result()


def main() -> None:
    run_module(ARGUMENT_SPEC, work, unechoed=("manifest",))


if __name__ == "__main__":
    main()
