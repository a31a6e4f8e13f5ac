#!/usr/bin/python
# Copyright: The gpuops.kueue maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: upstream_release
short_description: Install upstream Kueue or LeaderWorkerSet from a release manifest
version_added: 1.0.0
author: The gpuops.kueue maintainers (!UNKNOWN)
description:
  - For clusters without the Operator Lifecycle Manager. Applies what differs, and waits for the controller.
  - Kueue's ConfigMap is made once and then left to M(gpuops.kueue.kueue_config), so settings outlive a new manifest.
  - What it applies has the label C(gpuops.kueue/installed). A controller installed by other means is left alone.
  - A manifest of an older minor version than the installed one is refused.
  - It has no gate. The roles and C(site.yml) first plan what its writes do to running work.
extends_documentation_fragment: [gpuops.kueue.connection, gpuops.kueue._common, gpuops.kueue._common.wait]
attributes:
  check_mode:
    description: Reads the manifest, reports what would change, and sends no write.
  diff_mode:
    description: Shows the fields that change, without a Secret's values or a CRD's schemas.
options:
  name:
    description: The project.
    type: str
    choices: [kueue, lws]
    required: true
  manifest:
    description:
      - The URL of the release's C(manifests.yaml), or its path on the host that runs the task.
      - Unset, an installed version stays, and a new installation downloads the newest supported Kueue,
        or LeaderWorkerSet v0.9.0.
    type: str
  wait:
    description: Wait until the controller is available.
  wait_timeout:
    default: 900
"""

EXAMPLES = r"""
- name: Install Kueue
  gpuops.kueue.upstream_release:
    name: kueue

- name: Install LeaderWorkerSet from a file
  gpuops.kueue.upstream_release:
    name: lws
    manifest: /srv/manifests/lws.yaml
"""

RETURN = r"""
version:
  description: The version in the controller's image tag. Empty if that has none.
  returned: success
  type: str
  sample: 0.18.6
changes:
  description: What was written, or would be. Each has C(action), C(kind), C(name) and C(namespace).
  returned: success
  type: list
  elements: dict
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._api import compile_once  # noqa: F401  # pylint: disable=unused-import
from ..module_utils._api.client import Client
from ..module_utils._api.module import run_module
from ..module_utils._install.upstream import DEFAULT_RELEASES, install_release, release_to_apply

ARGUMENT_SPEC: dict[str, dict[str, Any]] = {
    "name": {"type": "str", "choices": list(DEFAULT_RELEASES), "required": True},
    "manifest": {"type": "str"},
    "wait": {"type": "bool", "default": True},
    "wait_timeout": {"type": "int", "default": 900},
}


def work(module: AnsibleModule, client: Client) -> dict[str, Any]:
    options = module.params
    release = release_to_apply(client, options["name"], options["manifest"])
    for warning in release.warnings:
        module.warn(warning)
    return install_release(client, release, options["wait"], options["wait_timeout"], module._diff)


def main() -> None:
    run_module(ARGUMENT_SPEC, work, unechoed=("manifest",))


if __name__ == "__main__":
    main()
