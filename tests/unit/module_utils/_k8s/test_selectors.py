import pytest

from plugins.module_utils._k8s.selectors import Requirement, Taint, Toleration, selects, untolerated


@pytest.mark.parametrize(
    ("operator", "values", "matched"),
    [
        ("In", ("8",), ["8"]),
        ("NotIn", ("8",), ["2", "x", None]),
        ("Exists", (), ["2", "8", "x"]),
        ("DoesNotExist", (), [None]),
        ("Gt", ("2",), ["8"]),
        ("Lt", ("8",), ["2"]),
    ],
)
def test_each_operator(operator, values, matched):
    matches = Requirement("gpus", operator, values).matches

    assert [value for value in ("2", "8", "x", None) if matches({"gpus": value} if value else {})] == matched


def test_an_absent_selector_matches_nothing_and_an_empty_one_everything():
    selectors = [None, {}, {"matchLabels": {"a": "1"}}, {"matchLabels": {"a": "1", "b": "2"}}]

    assert [selects(selector, {"a": "1"}) for selector in selectors] == [False, True, True, False]


@pytest.mark.parametrize(
    ("toleration", "tolerates"),
    [
        ({"operator": "Exists"}, True),
        ({"key": "gpu", "value": "yes"}, True),
        ({"key": "gpu"}, False),
        ({"key": "gpu", "operator": "Exists", "effect": "NoExecute"}, False),
    ],
)
def test_only_a_blocking_taint_needs_a_toleration(toleration, tolerates):
    taints = [Taint("gpu", "yes", "NoSchedule"), Taint("spot", "", "PreferNoSchedule")]

    assert untolerated(taints, [Toleration.of(toleration)]) == ([] if tolerates else taints[:1])
