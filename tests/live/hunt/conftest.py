"""A cluster with the real Kueue that KUEUE_HUNT_BINARY names. See tests/README.md."""

import os
from pathlib import Path

import pytest

from tests.live.hunt.cluster import PodCluster


@pytest.fixture
def cluster(tmp_path):
    release = [os.environ.get(f"KUEUE_HUNT_{name}") for name in ("BINARY", "CONFIG", "VERSION")]
    if not all(release):
        pytest.skip("needs a real Kueue: set KUEUE_HUNT_BINARY, KUEUE_HUNT_CONFIG and KUEUE_HUNT_VERSION")
    binary, config = (Path(path).resolve(strict=True) for path in release[:2])
    with PodCluster(tmp_path, binary, config, release[2]) as started:
        yield started
