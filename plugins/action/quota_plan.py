# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Read the cluster, load the desired state, plan, gate, apply, verify."""

from __future__ import annotations

from ..module_utils._k8s.kinds import Obj
from ..plugin_utils._action import fail_on, runs
from ..plugin_utils._action.applying import apply_plan
from ..plugin_utils._action.base import ClusterAction
from ..plugin_utils._action.parts import Parts, read_parts
from ..plugin_utils._action.planning import PLAN_SPEC, request_of
from ..plugin_utils._action.reports import save_reports
from ..plugin_utils._action.results import conclusion, with_plan
from ..plugin_utils._plan.plan import Plan
from ..plugin_utils._report.plan.text import render_text


class ActionModule(ClusterAction):
    ARGUMENT_SPEC = PLAN_SPEC

    def act(self, options: Obj) -> Obj:
        plan, parts = self._plan(options)
        obstacles = plan.obstacles(applying=fail_on.risks_fail(options)) if parts.needs_gate else []
        if parts.needs_gate and runs.is_news(plan, obstacles, options):
            if runs.shows(options):
                self.show(render_text(plan.data, self.paint))
            if options["reports"]:
                _save_reports(options["reports"], plan.data)
            if runs.shows(options):
                self.show_saved(options["reports"])

        result = conclusion(plan.data, obstacles, runs.written_so_far(options))
        if not obstacles:
            result |= fail_on.failure_of_estimate(plan, options)
            self.warn(fail_on.warnings_of(plan, options))
        if options["apply"] and not obstacles:
            if options["undo_file"] and not options["_rollback"]:
                from ..plugin_utils._action.undoing import save_undo

                save_undo(plan, options, self.files, self.check_mode)
            result |= apply_plan(self, plan, lambda given: self._plan(given)[0], options)
        if self.check_mode:
            result |= runs.handed_on(plan, parts, result, options)
        return with_plan(result, plan.data)

    def _plan(self, options: Obj) -> tuple[Plan, Parts]:
        parts, snapshot, findings = read_parts(self, options)
        request = request_of(parts.options_under(options), snapshot, findings, self.files)
        if options["_rollback"]:
            from ..plugin_utils._action.undoing import going_back

            request = going_back(request, options["undo_file"], self.files)
        plan = parts.plan(request)
        self.warn(parts.warnings)
        return plan, parts


def _save_reports(paths: list[str], data: Obj) -> None:
    """What few runs need is imported late: an execution environment starts with no bytecode."""
    from ..plugin_utils._report.plan.html import render_html
    from ..plugin_utils._report.plan.markdown import render_markdown

    save_reports(paths, data, {".md": render_markdown, ".html": render_html})
