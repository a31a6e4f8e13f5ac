# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Stop the run if there is a refusal."""

from __future__ import annotations

from typing import ClassVar

from ansible.plugins.action import ActionBase

from ..module_utils._k8s.kinds import Obj
from ..plugin_utils._action.failing import printed_once


class ActionModule(ActionBase):  # type: ignore[misc]
    ARGUMENT_SPEC: ClassVar[Obj] = {"refusal": {"type": "str", "default": ""}}

    def run(self, tmp: None = None, task_vars: Obj | None = None) -> Obj:
        result: Obj = {**super().run(tmp, task_vars), "changed": False}
        refusal = self.validate_argument_spec(self.ARGUMENT_SPEC)[1]["refusal"]
        result |= {"failed": True, "msg": refusal} if refusal else {}
        return printed_once(self._task, (task_vars or {}).get("inventory_hostname", ""), result)
