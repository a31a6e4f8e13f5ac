"""A variant of a plan runs only the checks that can find a risk."""

import inspect
import re

import pytest

from plugins.plugin_utils._plan.checks import table


@pytest.mark.parametrize("check", [*table._STANDING_FAULTS, *table.OF_ADMISSION])
def test_a_check_that_variants_skip_finds_no_risk(check):
    source = inspect.getsource(check)
    severities = re.findall(r'Finding\(\s*[^,]+,\s*"(\w+)"', source)
    assert len(severities) == source.count("Finding(") > 0, "It must state the severity of each finding itself."
    assert "risk" not in severities
