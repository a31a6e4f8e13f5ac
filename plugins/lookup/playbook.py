# Copyright: The gpuops.kueue maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: playbook
short_description: Internal. Work out what this collection's playbooks and roles need from their variables
version_added: 1.1.0
author: The gpuops.kueue maintainers (!UNKNOWN)
description:
  - Gathers a module's options from C(kueue_*) variables, chooses hosts and batches, and holds a plan to its approval.
  - Warns of C(kueue_*) variables that do not exist.
  - It is only for this collection, and may change in any release.
options:
  _terms:
    description: A function of C(plugin_utils/_playbooks), such as V(fleet.hosts), and then its arguments.
    required: true
"""

from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.loader import lookup_loader
from ansible.plugins.lookup import LookupBase
from ansible.utils.display import Display

from ..module_utils._k8s.errors import BadInput
from ..module_utils._k8s.kinds import Obj
from ..plugin_utils._playbooks import approval, fleet, gate, operator, options, site, start, viz
from ..plugin_utils._playbooks.variables import Variables

_FILES = {
    "approval": approval,
    "fleet": fleet,
    "gate": gate,
    "operator": operator,
    "options": options,
    "site": site,
    "start": start,
    "viz": viz,
}


class LookupModule(LookupBase):  # type: ignore[misc]
    def run(self, terms: list[Any], variables: Obj, **keywords: Any) -> list[Any]:
        # Ansible's own lookup knows how each of its versions renders unsafe, vaulted and omitted values.
        renderer = lookup_loader.get("ansible.builtin.vars", loader=self._loader, templar=self._templar)
        read = Variables(
            variables, lambda names: renderer.run(names, variables), self._templar.template, Display().warning
        )
        file, function = terms[0].split(".")
        try:
            return [getattr(_FILES[file], function)(read, *terms[1:], **keywords)]
        except BadInput as error:
            raise AnsibleLookupError(str(error)) from None
