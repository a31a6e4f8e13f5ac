"""One control plane for each pytest worker, reset for each test. See tests/README.md."""

import pytest

from tests.sandbox.cluster import Sandbox
from tests.sandbox.control_plane import ControlPlane
from tests.sandbox.crd_sets import real_crds_folder
from tests.sandbox.runner import Ansible


@pytest.fixture(scope="session")
def running_sandbox(tmp_path_factory):
    with ControlPlane(tmp_path_factory.mktemp("sandbox")) as plane:
        yield Sandbox(plane)


@pytest.fixture(scope="session")
def new_cluster(running_sandbox):
    """Call it with the state that the test starts from: the arguments of Sandbox.reset."""
    return running_sandbox.reset


@pytest.fixture
def ansible(running_sandbox, tmp_path):
    return Ansible(tmp_path, running_sandbox.kubeconfig)


@pytest.fixture
def real_crds():
    """For a test that depends on the real schemas' validation, pruning or defaults."""
    if real_crds_folder() is None:
        pytest.skip("needs the real CRDs: set KUEUE_TEST_CRDS")
