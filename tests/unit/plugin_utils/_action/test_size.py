"""A result loses the least important detail first, and says how much."""

import json

from plugins.plugin_utils._action.size import Cut, fitted, forecast_cuts


def cuts(data):
    yield Cut("rows.notes", data["rows"], "notes", 1)
    yield Cut("absent", [data], "absent", 0)
    for most in (2, 1):
        yield Cut("rows", [data], "rows", most)


def three_rows():
    return {"rows": [{"notes": dict.fromkeys("abc", "x" * 100)} for _ in range(3)]}


def test_data_that_fits_is_left_alone():
    assert fitted(three_rows(), cuts, len(json.dumps(three_rows()))) == three_rows()


def test_cutting_stops_once_it_fits_and_spares_the_original():
    data = three_rows()
    assert fitted(data, cuts, 500) == {"rows": [{"notes": {"a": "x" * 100}}] * 3, "truncated": {"rows.notes": 6}}
    assert data == three_rows()


def test_cuts_of_one_part_add_up_and_those_that_take_nothing_are_not_named():
    assert fitted(three_rows(), cuts, 0)["truncated"] == {"rows.notes": 6, "rows": 2}


def test_a_forecast_without_figures_keeps_a_finding_of_every_code():
    small = fitted({"findings": [*[{"code": "common"}] * 500, {"code": "rare"}]}, forecast_cuts, 0)
    assert small == {"findings": [{"code": "common"}, {"code": "rare"}], "truncated": {"findings": 499}}
