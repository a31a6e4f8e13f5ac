# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Stop the run if there is a refusal."""

from __future__ import annotations

from ..module_utils._k8s.kinds import Obj
from ..plugin_utils._action.base import ActionError, ClusterAction

_SPEC: dict[str, Obj] = {"refusal": {"type": "str", "default": ""}}


class ActionModule(ClusterAction):
    ARGUMENT_SPEC = _SPEC

    def act(self, options: Obj) -> Obj:
        if options["refusal"]:
            raise ActionError(options["refusal"])
        return {}
