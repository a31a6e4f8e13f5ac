# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Read the cluster, load the desired state, plan, gate, apply, verify."""

from __future__ import annotations

import json

from ..module_utils._k8s.kinds import Obj
from ..plugin_utils._action.base import ClusterAction, failure_of
from ..plugin_utils._action.planning import PLAN_SPEC, request_of
from ..plugin_utils._action.reports import save_reports
from ..plugin_utils._action.results import conclusion, diff_of, with_plan
from ..plugin_utils._plan.plan import Plan, make_plan
from ..plugin_utils._report.html import render_html
from ..plugin_utils._report.markdown import render_markdown
from ..plugin_utils._report.text import render_text


class ActionModule(ClusterAction):
    ARGUMENT_SPEC = PLAN_SPEC

    def act(self, options: Obj) -> Obj:
        snapshot, findings = self.read_snapshot(options["snapshot"])
        plan = make_plan(request_of(options, snapshot, findings, self.files))
        if options["show"]:
            self.show(render_text(plan.data, self.paint))
        save_reports(options["reports"], plan.data, {".md": render_markdown, ".html": render_html})

        obstacles = plan.obstacles(applying=options["apply"])
        result = conclusion(plan.data, obstacles, " Nothing was written.")
        if options["apply"] and not obstacles:
            result |= self._apply(plan, options)
        return with_plan(result, plan.data)

    def _apply(self, plan: Plan, options: Obj) -> Obj:
        result: Obj = {"diff": diff_of(plan.changes)} if self.diff_mode and plan.changes else {}
        if self.check_mode:  # for the apply that follows in site.yml, whose approval may be bound only later
            result["_terms"] = list(plan.terms)
        verify = [str(ref) for ref in plan.verify] if options["wait"] else []
        if self.check_mode or not (plan.writes or verify):
            return result | {"changed": bool(plan.writes), "written": [], "unverified": len(verify)}
        done = self.call("objects", writes=json.dumps(plan.writes), verify=verify, wait_timeout=options["wait_timeout"])
        written = json.loads(done.get("written") or "[]")
        failure = {"failed": True, "msg": failure_of(done)} if done.get("failed") else {}
        return result | {"changed": bool(written), "written": written} | failure
