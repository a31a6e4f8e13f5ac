import pytest

from plugins.module_utils._kueue.validation.problems import AMBIGUOUS, INVALID
from plugins.module_utils._kueue.validation.scalars import (
    AMOUNTS,
    ANYTHING,
    BOOLEAN,
    COUNT,
    NAME,
    TEXT,
    TIMESTAMP,
    Choice,
    Quantity,
    Unquoted,
)
from plugins.module_utils._kueue.validation.shapes import Reading


@pytest.mark.parametrize(
    ("shape", "value", "read"),
    [
        (TEXT, Unquoted("1.10"), "1.10"),
        (TEXT, True, "true"),
        (COUNT, "4.0", 4),
        (BOOLEAN, Unquoted("Off"), False),
        (Quantity(), 0.5, "0.5"),
        (TIMESTAMP, "2026-01-31 13:00:00.5+01:00", "2026-01-31T12:00:00Z"),
        (ANYTHING, {"value": Unquoted("1"), "port": Unquoted("1")}, {"value": "1", "port": 1}),
    ],
)
def test_a_value_is_read_as_its_field_needs_it(shape, value, read):
    reading = Reading()

    assert (shape.read(value, (), reading), reading.problems) == (read, [])


@pytest.mark.parametrize(
    ("shape", "value", "code", "remedy"),
    [
        (TEXT, 1.1, AMBIGUOUS, "Put it in quotes"),
        (NAME, "${TEAM}", AMBIGUOUS, "Put the real value"),
        (NAME, "Team", INVALID, "lower-case"),
        (COUNT, -1, INVALID, "from 0 to 2147483647"),
        (COUNT, Unquoted("010"), AMBIGUOUS, "without the leading zero"),
        (Choice(("Never", "Any")), "never", INVALID, "Use Never"),
        (Quantity(), "24GB", AMBIGUOUS, "24Gi for powers of 1024"),
        (AMOUNTS, {"cpu": "-1"}, INVALID, "0 or more"),
        (AMOUNTS, {"cpu": "512m", "memory": "512m"}, AMBIGUOUS, "512Mi"),
    ],
)
def test_a_bad_value_gives_one_problem(shape, value, code, remedy):
    reading = Reading()

    shape.read(value, (), reading)

    (problem,) = reading.problems
    assert problem.code == code
    assert remedy in problem.remedy
