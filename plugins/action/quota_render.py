# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Write a layout as a kustomize overlay."""

from __future__ import annotations

from ..module_utils._k8s.kinds import Obj, ref_of
from ..plugin_utils._action.base import ActionError, ClusterAction
from ..plugin_utils._action.planning import INPUT_SPEC, time_of, written_input
from ..plugin_utils._action.results import refusal
from ..plugin_utils._action.saving import DEST_SPEC, FileChange, save_files
from ..plugin_utils._gitops.render import FILE_NAMES, MARK, doubts, render
from ..plugin_utils._inputs.installation import installations_of

_SPEC = {**INPUT_SPEC, **DEST_SPEC, "api_version": {"type": "str", "choices": ["v1beta1", "v1beta2"]}}


class ActionModule(ClusterAction):
    ARGUMENT_SPEC = _SPEC

    def act(self, options: Obj) -> Obj:
        # What goes into git must not depend on whichever cluster happens to be current.
        snapshot, of_snapshot = self.read_snapshot(options["snapshot"] or [])
        intended, of_scheduler = installations_of(snapshot, options["scheduler"])[1:]
        at, of_time = time_of(options)
        desired = written_input(options, self.files, snapshot, intended, at)
        is_assumed = "version" in intended.assumed
        files, of_input = render(desired, intended.version, options["api_version"], is_assumed)
        if findings := [*of_time, *of_snapshot, *of_scheduler, *of_input]:
            raise ActionError(refusal(findings, "The input has errors. Nothing was written by this task."))
        result = save_files(self, options["dest"], files, _is_foreign, FILE_NAMES)
        skipped = sorted(str(ref_of(obj)) for obj in (*desired.skipped, *desired.jobs))
        message = f"{len(desired.objects)} objects are rendered in {options['dest']}."
        self.warn(doubts(desired, options["api_version"], is_assumed))
        return result | {"msg": message, "left_out": skipped}


def _is_foreign(change: FileChange) -> str:
    if (change.before or "").startswith(MARK):
        return ""
    return f"{change.path} was not written by quota_render. Move it, or render into a folder of its own."
