"""Every report has the figures, the assumptions and the doubts, and obeys nothing in a history."""

import pytest

from plugins.module_utils._k8s.wording import duration_text
from plugins.plugin_utils._report.forecast.html import render_html
from plugins.plugin_utils._report.forecast.text import render_markdown, render_text
from tests.unit.plugin_utils._forecast.forecasting import SHARING, finished, forecast_of, layout, team

APART = layout(team("a", 4), team("b", 4))
SHARED = layout(team("a", 4, **SHARING), team("b", 4, **SHARING))
ROWS = ("b1,b,0,10,4,", "b2,b,0,4,4,", "a1,a,3,2,4,")


def plain_text(forecast):
    return render_text(forecast, lambda text, role: text)


every_report = pytest.mark.parametrize("render", [plain_text, render_markdown, render_html])


def test_the_tables_put_both_sides_together():
    forecast = forecast_of(*ROWS, baseline=APART, layout=SHARED)
    lines = [" ".join(line.split()) for line in plain_text(forecast).splitlines()]
    first = lines.index("b baseline 2 5h 10h 0 0 100% 0")
    assert lines[first + 1] == "proposed 1h 2h 1 12 170% 0"
    assert "| `b` | 2 | 5h → **1h** | 10h → **2h** | 0 → **1** | 0 → **12** | 100% → **170%** | 0 |" in render_markdown(
        forecast
    )


def test_the_page_draws_two_charts_for_each_team_and_fetches_nothing():
    page = render_html(forecast_of(*ROWS, baseline=APART, layout=SHARED))
    assert page.count("<svg") == 6
    assert 'aria-label="GPUs in use, peak 4 → 8"' in page
    assert not any(word in page for word in ("<script", "src=", "href=", "url("))


@every_report
def test_assumptions_and_doubts_are_stated(render):
    workload = finished("tight", "a", 0, 0, 1, gpus=8)
    workload["metadata"]["annotations"] = {"kueue.x-k8s.io/elastic-job": "true"}
    report = " ".join(render(forecast_of(snapshot=[workload], baseline=APART, layout=SHARED)).split())
    for words in ("starts again from the beginning", "ElasticJobs is not modelled", "Workload/a/tight"):
        assert words in report
    assert "waits count only what finishes" in report


@every_report
def test_an_invalid_forecast_shows_its_errors(render):
    assert "history.csv:2" in render(forecast_of("j,a,0,soon,1,", baseline=APART, layout=SHARED))


@every_report
def test_names_from_a_file_are_inert(render):
    report = render(forecast_of("<img src=x>\x1b[2J,a,0,0,99,", baseline=APART, layout=SHARED))
    assert "img src" in report
    assert "\x1b" not in report
    assert render is plain_text or "<img" not in report.replace("\\<", "")


@every_report
def test_of_many_teams_the_hurt_one_is_shown_and_the_rest_are_counted(render):
    names = [f"team-{number:03}" for number in range(150)]
    before = layout(*(team(name, 2) for name in names))
    after = layout(*(team(name, 1 if name == "team-149" else 3) for name in names))
    report = render(forecast_of(*(f"j,{name},0,1,1," for name in names * 2), baseline=before, layout=after))
    assert ("team-149" in report, "team-148" in report, "teams with smaller changes" in report) == (True, False, True)


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(None, "-"), (0, "0s"), (0.25, "0.25s"), (59.7, "1m"), (3599.9, "1h"), (5400, "1h 30m"), (180_000, "2d 2h")],
)
def test_durations(seconds, text):
    assert duration_text(seconds) == text


def test_of_many_teams_those_for_which_nothing_changes_are_only_counted():
    names = [f"team-{number}" for number in range(8)]
    before, after = (layout(*(team(name, gpus if name == "team-7" else 2) for name in names)) for gpus in (2, 1))
    report = plain_text(forecast_of(*(f"j,{name},0,1,1," for name in names * 2), baseline=before, layout=after))
    assert ("team-7" in report, "team-6" in report, "7 teams with no change" in report) == (True, False, True)
