# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Write a cluster's queues as a layout and manifests."""

from __future__ import annotations

from ..module_utils._k8s.kinds import Obj
from ..module_utils._k8s.wording import option_text
from ..plugin_utils._action.base import ActionError, ClusterAction
from ..plugin_utils._action.planning import PLAN_SPEC
from ..plugin_utils._action.results import refusal
from ..plugin_utils._action.saving import DEST_SPEC, FileChange, save_files
from ..plugin_utils._gitops.export import export
from ..plugin_utils._inputs.installation import read_installation

_MOST_LEFT_OUT = 1_000  # AAP drops a result above 700,000 bytes
_SPEC = {
    **DEST_SPEC,
    **{name: PLAN_SPEC[name] for name in ("snapshot", "owner")},
    "force": {"type": "bool", "default": False},
}


class ActionModule(ClusterAction):
    ARGUMENT_SPEC = _SPEC

    def act(self, options: Obj) -> Obj:
        snapshot, findings = self.read_snapshot(options["snapshot"], work=False)
        exported = export(snapshot, read_installation(snapshot), options["owner"])
        if findings := findings or exported.obstacles:
            raise ActionError(refusal(findings, "Nothing was exported."))

        def is_precious(change: FileChange) -> str:
            remedy = f"Set {option_text('force', 'true')} to replace it."
            return "" if options["force"] else f"{change.path} exists and differs. {remedy}"

        result = save_files(self, options["dest"], exported.files(), is_precious)
        del result["removed"]
        self._warnings += exported.warnings
        in_layout = sum(map(len, exported.layout.values()))
        message = f"{in_layout} layout entries and {len(exported.manifests)} manifests are in {options['dest']}."
        if len(exported.left_out) > _MOST_LEFT_OUT:
            message += f" {len(exported.left_out)} objects were left out, of which {_MOST_LEFT_OUT} are named."
        left_out = dict(list(exported.left_out.items())[:_MOST_LEFT_OUT])
        return result | {"msg": message, "left_out": left_out, "why_manifests": exported.why_manifests}
