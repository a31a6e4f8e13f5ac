"""Pieces of sentences."""

import pytest

from plugins.module_utils._k8s.wording import counted, listing, nearest


@pytest.mark.parametrize(
    ("names", "text"), [("", ""), ("a", "a"), ("ab", "a and b"), ("abc", "a, b and c"), ("abcde", "a, b, c and 2 more")]
)
def test_a_listing_stays_short(names, text):
    assert listing(names, 3) == text


def test_counts_take_their_plural():
    assert [counted(count, "team") for count in (0, 1, 1200)] == ["0 teams", "1 team", "1,200 teams"]


def test_only_a_close_name_is_suggested():
    assert [nearest(name, {"vision", "speech"}) for name in ("visoin", "zzz")] == ["vision", None]
