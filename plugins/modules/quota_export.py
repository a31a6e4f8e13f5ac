#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: quota_export
short_description: Write a cluster's queues as a layout and manifests
version_added: 1.0.0
description:
  - Writes C(layout.yml) and C(manifests.yml) into a folder on the controller. Given both,
    M(gpuops.kueue.quota_plan) changes no spec, and only adds its owner label.
  - An object goes into the layout if the layout can say exactly the same, and otherwise into the manifests.
  - It only reads the cluster. It fails if one of Kueue's kinds may not be read, as the export would be incomplete.
author: The gpuops.kueue maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.kueue.connection
  - gpuops.kueue._common
  - gpuops.kueue._common.action
options:
  dest:
    description: The folder for the two files. It is created if it is missing.
    type: path
    required: true
  snapshot:
    description:
      - Objects, files or folders to export in place of a cluster, such as the output of C(oc get -o yaml)
        or a file that M(gpuops.kueue.cluster_info) saved.
    type: list
    elements: raw
  owner:
    description: Objects whose label C(gpuops.kueue/owner) names another owner are left out.
    type: str
    default: default
  force:
    description: Whether to replace files that exist and differ. Otherwise the task fails, since they may hold edits.
    type: bool
    default: false
attributes:
  check_mode:
    description: Reports C(changed) as the real run would, and writes nothing.
  diff_mode:
    description: Shows the lines that change.
seealso:
  - module: gpuops.kueue.quota_plan
  - module: gpuops.kueue.quota_render
"""

EXAMPLES = r"""
- name: Export the queues that were made by hand
  gpuops.kueue.quota_export:
    dest: queues

- name: Adopt them
  gpuops.kueue.quota_plan:
    layout: queues/layout.yml
    manifests: [queues/manifests.yml]
    apply: true
"""

RETURN = r"""
files:
  description: The paths of the layout and of the manifests.
  returned: success
  type: list
  elements: str
left_out:
  description: Why each of these was not exported, such as that another owner or a controller keeps it. At most 1,000.
  returned: success
  type: dict
why_manifests:
  description:
    - Why objects are in the manifests though a layout can hold their kind, and how to get them into the layout.
      Each line has one reason, and names the first few of its objects.
  returned: success
  type: list
  elements: str
"""
