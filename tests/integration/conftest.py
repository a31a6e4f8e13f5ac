"""One control plane for each pytest worker, reset for each test. See tests/README.md."""

import pytest

from tests.sandbox.cluster import started_sandbox
from tests.sandbox.crd_sets import real_crds_folder
from tests.sandbox.runner import Ansible


@pytest.fixture(scope="session")
def running_sandbox(tmp_path_factory):
    with started_sandbox(tmp_path_factory.mktemp("sandbox")) as sandbox:
        yield sandbox


@pytest.fixture(autouse=True)
def _stand_in_did_not_fail(request):
    errors = (
        request.getfixturevalue("running_sandbox").stand_in.errors if "running_sandbox" in request.fixturenames else []
    )
    yield
    failures, errors[:] = list(errors), []
    assert not failures, f"the stand-in failed:\n{failures[0]}"


@pytest.fixture(scope="session")
def new_cluster(running_sandbox):
    """Call it with the state that the test starts from: the arguments of Sandbox.reset."""
    return running_sandbox.reset


@pytest.fixture(scope="session")
def packed_modules(tmp_path_factory):
    return tmp_path_factory.mktemp("packed-modules")


@pytest.fixture
def ansible(running_sandbox, tmp_path, packed_modules):
    return Ansible(tmp_path, running_sandbox.kubeconfig, packed_modules=packed_modules)


@pytest.fixture
def real_crds():
    """For a test that depends on the real schemas' validation, pruning or defaults."""
    if real_crds_folder() is None:
        pytest.skip("needs the real CRDs: set KUEUE_TEST_CRDS")
