# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Read the cluster, search for the moves of quota that meet the goals with least harm, report."""

from __future__ import annotations

from ..module_utils._k8s.kinds import Obj
from ..plugin_utils._action.advising import ADVICE_SPEC, question_of
from ..plugin_utils._action.base import ClusterAction
from ..plugin_utils._action.reports import save_reports
from ..plugin_utils._action.results import conclusion
from ..plugin_utils._action.saving import save_files
from ..plugin_utils._action.size import advice_cuts, fitted, room_beside
from ..plugin_utils._advice.advice import advise
from ..plugin_utils._advice.search import MOST_OPTIONS
from ..plugin_utils._report.advice import render_html, render_markdown, render_text

_NAMES = [f"option-{number + 1}.yml" for number in range(MOST_OPTIONS)]


class ActionModule(ClusterAction):
    ARGUMENT_SPEC = ADVICE_SPEC

    def act(self, options: Obj) -> Obj:
        advice = advise(question_of(options, *self.read_snapshot(options["snapshot"]), self.files))
        if options["show"] and not advice.errors:
            self.show(render_text(advice.data, self.paint))
        save_reports(options["reports"], advice.data, {".md": render_markdown, ".html": render_html})
        result = conclusion(advice.data, advice.errors)
        if options["dest"] is not None and not advice.errors:
            result |= save_files(
                self, options["dest"], dict(zip(_NAMES, advice.texts, strict=False)), lambda change: "", _NAMES
            )
        if options["show"]:
            self.show_saved([*options["reports"], *(() if self.check_mode else result.get("files", ()))])
        return result | {"advice": fitted(advice.data, advice_cuts, room_beside(result))}
