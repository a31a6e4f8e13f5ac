# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Read the cluster and perhaps a history of work, add up who has the GPUs, report."""

from __future__ import annotations

from ..module_utils._k8s.kinds import Obj
from ..plugin_utils._action.base import ClusterAction
from ..plugin_utils._action.forecasting import is_of_cluster, snapshot_entries
from ..plugin_utils._action.reports import save_reports
from ..plugin_utils._action.results import conclusion
from ..plugin_utils._action.size import fitted, room_beside
from ..plugin_utils._action.usage import USAGE_SPEC, usage_cuts, usage_of
from ..plugin_utils._action.usage_history import asks_for_past
from ..plugin_utils._report.usage.html import render_html
from ..plugin_utils._report.usage.spreadsheet import render_csv
from ..plugin_utils._report.usage.text import render_markdown, render_text


class ActionModule(ClusterAction):
    ARGUMENT_SPEC = USAGE_SPEC

    def act(self, options: Obj) -> Obj:
        finished = asks_for_past(options) and is_of_cluster(options, self.files)
        snapshot, findings = self.read_snapshot(snapshot_entries(options), finished=finished)
        usage, errors = usage_of(options, snapshot, findings, self.files)
        if options["show"] and not errors:
            self.show(render_text(usage, self.paint))
        save_reports(options["reports"], usage, {".csv": render_csv, ".md": render_markdown, ".html": render_html})
        if options["show"]:
            self.show_saved(options["reports"])
        result = conclusion(usage, errors)
        return result | {"usage": fitted(usage, usage_cuts, room_beside(result))}
