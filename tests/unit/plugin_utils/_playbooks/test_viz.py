import pytest

from plugins.plugin_utils._playbooks.viz import release
from tests.unit.plugin_utils._playbooks.variables import reading


@pytest.mark.parametrize(
    ("kueue", "viz"),
    [("0.11", "0.13.4"), ("0.12", "0.13.4"), ("0.13", "0.13.4"), ("0.14", "0.14.8"), ("0.9", ""), ("", "")],
)
def test_the_release_follows_kueue_from_the_oldest_on(kueue, viz):
    assert release(reading(), kueue, oldest="0.13.4") == viz
