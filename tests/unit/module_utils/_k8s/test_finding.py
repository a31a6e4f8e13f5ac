"""A finding's data says which of its workloads the message names."""

import pytest

from plugins.module_utils._k8s.finding import Finding
from plugins.module_utils._k8s.wording import listing


def finding(message="Something is wrong."):
    return Finding("over-quota", "risk", "ClusterQueue/a", message, "Mend it.")


@pytest.mark.parametrize("sizes", [(1,), (5,), (6,), (7, 2), (0, 9)])
def test_the_named_workloads_are_those_that_listing_shows(sizes):
    lists = [[f"<{number}-{index}>" for index in range(size)] for number, size in enumerate(sizes)]
    data = finding(" ".join(map(listing, lists))).naming(*lists).as_data()
    assert data["workloads"] == [key for keys in lists for key in keys]
    assert data["named_workloads"] == [key for key in data["workloads"] if key in data["message"]]


def test_a_workload_beyond_the_list_may_be_named_otherwise():
    assert finding().naming("abcdefg", also=["g", "other", None]).named_workloads == tuple("abcdeg")


def test_what_does_not_apply_is_left_out():
    assert list(finding().naming([]).as_data()) == ["code", "severity", "subject", "message", "remedy"]
