#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: quota_render
short_description: Write a layout as a kustomize overlay for Argo CD
version_added: 1.0.0
description:
  - Validates a layout and manifests, and writes their objects into a folder on the controller, one file for each
    kind, with a C(kustomization.yaml) and Argo CD sync waves. The same input gives the same bytes.
  - Files of an earlier render that are no longer needed are removed. No other file is replaced or removed.
  - It never contacts a cluster, and accepts the connection options only so that the action group's defaults apply.
    Percentages need a O(snapshot) with Nodes.
author: The gpuops.kueue maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.kueue.connection
  - gpuops.kueue.inputs
  - gpuops.kueue._common
  - gpuops.kueue._common.action
options:
  dest:
    description: The overlay's folder. It is created if it is missing.
    type: path
    required: true
  api_version:
    description:
      - The version of Kueue's API to write.
      - The default is the newest that the Kueue of O(scheduler) or O(snapshot) serves, and else V(v1beta2).
      - With V(v1beta1), give one of those too. Releases spell C(flavorFungibility) differently, and without a version
        the overlay has the old words, which every release takes and newer ones rewrite.
    type: str
    choices: [v1beta1, v1beta2]
attributes:
  action:
    description: Runs on the controller.
  check_mode:
    description: Reports C(changed) if the folder is out of date, and writes nothing.
  diff_mode:
    description: Shows the lines that change.
seealso:
  - module: gpuops.kueue.quota_plan
  - module: gpuops.kueue.quota_export
"""

EXAMPLES = r"""
- name: Render the queues for Argo CD
  gpuops.kueue.quota_render:
    layout: queues/layout.yml
    dest: clusters/prod/queues

- name: Fail a pull request whose overlay is out of date
  gpuops.kueue.quota_render:
    layout: queues/layout.yml
    dest: clusters/prod/queues
  check_mode: true
  register: overlay
  failed_when: overlay is failed or overlay is changed
"""

RETURN = r"""
files:
  description: The overlay's files.
  returned: success
  type: list
  elements: str
removed:
  description: The files of an earlier render that were removed.
  returned: success
  type: list
  elements: str
left_out:
  description: The jobs and the objects of other kinds in O(manifests), which are not rendered.
  returned: success
  type: list
  elements: str
"""
