# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Read what the account may, find one job in it, and say what that job is doing and why."""

from __future__ import annotations

import json
import time

from ..module_utils._health.job_question import JOB_SPEC, job_named
from ..module_utils._k8s.kinds import Obj
from ..plugin_utils._action.base import ClusterAction
from ..plugin_utils._action.explaining import inquiry_of
from ..plugin_utils._action.reports import save_reports
from ..plugin_utils._doctor.job.explanation import explain_job
from ..plugin_utils._inputs.snapshots import parse_snapshot
from ..plugin_utils._report.job import render_html, render_markdown, render_text


class ActionModule(ClusterAction):
    ARGUMENT_SPEC = JOB_SPEC

    def act(self, options: Obj) -> Obj:
        asked = job_named(options["job"])
        if options["snapshot"] is None:
            read = self.read("job_info", job=str(asked))
            snapshot, evidence = parse_snapshot(str.__str__(read.pop("snapshot"))), json.loads(read["evidence"])
            inquiry = inquiry_of(options, asked, snapshot, [], self.files, evidence)
        else:
            snapshot, findings = self.read_snapshot(options["snapshot"])
            inquiry = inquiry_of(options, asked, snapshot, findings, self.files, now=int(time.time()))
        explanation = explain_job(inquiry, asked)
        if options["show"]:
            self.show(render_text(explanation, self.paint))
        save_reports(options["reports"], explanation, {".md": render_markdown, ".html": render_html})
        if options["show"]:
            self.show_saved(options["reports"])
        return {"msg": explanation["verdict"]["summary"], "explanation": explanation}
