# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Read the cluster, load the desired state, plan, gate, apply, verify."""

from __future__ import annotations

from ..module_utils._k8s.kinds import Obj
from ..plugin_utils._action.applying import apply_plan
from ..plugin_utils._action.base import ClusterAction
from ..plugin_utils._action.planning import PLAN_SPEC, request_of
from ..plugin_utils._action.reports import save_reports
from ..plugin_utils._action.results import conclusion, with_plan
from ..plugin_utils._plan.plan import Plan, make_plan
from ..plugin_utils._report.html import render_html
from ..plugin_utils._report.markdown import render_markdown
from ..plugin_utils._report.text import render_text


class ActionModule(ClusterAction):
    ARGUMENT_SPEC = PLAN_SPEC

    def act(self, options: Obj) -> Obj:
        plan = self._plan(options)
        if options["show"]:
            self.show(render_text(plan.data, self.paint))
        save_reports(options["reports"], plan.data, {".md": render_markdown, ".html": render_html})

        obstacles = plan.obstacles(applying=options["apply"])
        result = conclusion(plan.data, obstacles, " Nothing was written by this task.")
        if options["apply"] and not obstacles:
            if self.check_mode:  # for the apply that follows in site.yml, whose approval may be bound only later
                result["_terms"] = list(plan.terms)
            result |= apply_plan(self, plan, lambda: self._plan(options), options)
        return with_plan(result, plan.data)

    def _plan(self, options: Obj) -> Plan:
        snapshot, findings = self.read_snapshot(options["snapshot"])
        return make_plan(request_of(options, snapshot, findings, self.files))
