# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Read the cluster, say what is wrong and what to do, and fail if something is broken."""

from __future__ import annotations

import json
import time

from ..module_utils._health.symptoms import DOCTOR_SPEC
from ..module_utils._k8s.kinds import KNOWN_KINDS, Obj
from ..module_utils._k8s.snapshot import Snapshot
from ..plugin_utils._action.arguments import entries_of
from ..plugin_utils._action.base import ActionError, ClusterAction
from ..plugin_utils._action.reports import save_reports
from ..plugin_utils._action.results import conclusion, refusal
from ..plugin_utils._action.size import diagnosis_cuts, fitted, room_beside
from ..plugin_utils._doctor.case import Case
from ..plugin_utils._doctor.diagnosis import diagnose, installation_of
from ..plugin_utils._report.diagnosis import render_diagnosis, render_html, render_markdown

_BEFORE_SECOND_LOOK = 5  # seconds; a working Kueue fills free quota well within that


class ActionModule(ClusterAction):
    ARGUMENT_SPEC = DOCTOR_SPEC

    def act(self, options: Obj) -> Obj:
        if options["grace_period"] < 0:
            raise ActionError("grace_period is negative. Give it in seconds, or 0 to excuse nothing.")
        ignore = frozenset(entries_of(options["ignore"]))
        diagnosis = diagnose(self._read(options), ignore)
        if diagnosis.overdue:
            time.sleep(_BEFORE_SECOND_LOOK)
            diagnosis = diagnose(self._read(options), ignore, diagnosis.overdue)
        if options["show"]:
            self.show(render_diagnosis(diagnosis.data, self.paint))
        save_reports(options["reports"], diagnosis.data, {".md": render_markdown, ".html": render_html})
        if options["show"]:
            self.show_saved(options["reports"])
        result = conclusion(diagnosis.data, diagnosis.errors)
        return result | {"diagnosis": fitted(diagnosis.data, diagnosis_cuts, room_beside(result))}

    def _read(self, options: Obj) -> Case:
        try:
            snapshot = self.read_snapshot(None)[0]
        except ActionError as error:
            # Listing queues can fail because Kueue's webhook is down, which is just what the rest will show.
            snapshot = Snapshot(unreadable=dict.fromkeys(KNOWN_KINDS, str(error)))
        installation, findings = installation_of(snapshot, options["scheduler"])
        if findings:
            raise ActionError(refusal(findings, "Nothing was checked."))
        return Case(snapshot, installation, json.loads(self.read("doctor")["evidence"]), options["grace_period"])
