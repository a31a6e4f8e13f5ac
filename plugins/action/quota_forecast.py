# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Read the cluster and a history of work, replay it under two layouts, report."""

from __future__ import annotations

from ..module_utils._k8s.kinds import Obj
from ..plugin_utils._action.base import ClusterAction
from ..plugin_utils._action.forecasting import FORECAST_SPEC, is_of_cluster, request_of, snapshot_entries
from ..plugin_utils._action.reports import save_reports
from ..plugin_utils._action.results import conclusion
from ..plugin_utils._action.size import fitted, forecast_cuts, room_beside
from ..plugin_utils._forecast.forecast import make_forecast
from ..plugin_utils._report.forecast.html import render_html
from ..plugin_utils._report.forecast.text import render_markdown, render_text


class ActionModule(ClusterAction):
    ARGUMENT_SPEC = FORECAST_SPEC

    def act(self, options: Obj) -> Obj:
        snapshot, findings = self.read_snapshot(
            snapshot_entries(options), finished=is_of_cluster(options, self.files), work=False
        )
        forecast, errors = make_forecast(request_of(options, snapshot, findings, self.files))
        if options["show"] and not errors:
            self.show(render_text(forecast, self.paint))
        save_reports(options["reports"], forecast, {".md": render_markdown, ".html": render_html})
        if options["show"]:
            self.show_saved(options["reports"])
        result = conclusion(forecast, errors)
        return result | {"forecast": fitted(forecast, forecast_cuts, room_beside(result))}
