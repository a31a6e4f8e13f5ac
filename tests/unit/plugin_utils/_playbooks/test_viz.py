import pytest

from plugins.plugin_utils._playbooks.viz import refusal, release
from tests.unit.plugin_utils._playbooks.variables import reading


@pytest.mark.parametrize(
    ("kueue", "viz"),
    [("0.11", "0.13.4"), ("0.12", "0.13.4"), ("0.13", "0.13.4"), ("0.14", "0.14.8"), ("0.9", ""), ("", "")],
)
def test_the_release_follows_kueue_from_the_oldest_on(kueue, viz):
    assert release(reading(), kueue, oldest="0.13.4") == viz


@pytest.mark.parametrize(
    ("chosen", "lacks_domain", "login", "said"),
    [
        ("", False, False, "No release"),
        ("0.18.6", True, True, "Routes need"),
        ("0.16.6", False, True, "KueueViz 0.16.6"),
        ("0.16.6", False, False, ""),
        ("0.17.0", False, True, ""),
    ],
)
def test_what_a_release_cannot_do_is_refused(chosen, lacks_domain, login, said):
    assert " ".join(refusal(None, chosen, "0.99", lacks_domain=lacks_domain, login=login).split()[:2]) == said
