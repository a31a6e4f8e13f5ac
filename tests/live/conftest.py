"""These tests run only against the cluster that KUEUE_LIVE_KUBECONFIG names. See tests/README.md."""

import os
from contextlib import contextmanager
from pathlib import Path

import pytest
import yaml

from tests.live.live_cluster import LiveCluster
from tests.live.referee import Referee

REPORT = pytest.StashKey[list]()


@pytest.fixture
def visit(tmp_path):
    """Each use gives a cluster with a new prefix and its referee, and removes all that has the prefix afterwards."""
    kubeconfig = os.environ.get("KUEUE_LIVE_KUBECONFIG")
    if not kubeconfig:
        pytest.skip("needs a cluster with a real Kueue: set KUEUE_LIVE_KUBECONFIG")
    scheduler = yaml.safe_load(os.environ.get("KUEUE_LIVE_SCHEDULER", "")) or {}

    @contextmanager
    def visiting():
        cluster = LiveCluster(Path(kubeconfig).resolve(strict=True), scheduler, tmp_path)
        try:
            yield cluster, Referee(cluster)
        finally:
            cluster.clean_up()

    return visiting


@pytest.fixture
def report(request):
    """Adds a line to the end of pytest's output."""
    return request.config.stash.setdefault(REPORT, []).append


def pytest_terminal_summary(terminalreporter, config):
    for line in config.stash.get(REPORT, []):
        terminalreporter.write_line(line)
