"""The oldest and newest kubernetes that requirements.txt allows, with and without openshift."""

import fcntl
import os
import re
import subprocess
import sys

import pytest

from tests.sandbox.programs import ROOT, cache_folder

OLDEST = dict(re.findall(r"(\w+)>=(\S+)", (ROOT / "requirements.txt").read_text()))
MISSING = "raise ModuleNotFoundError(f'No module named {__name__!r}')"
# The other tests have the newest of both.
CASES = {
    "oldest": ([f"kubernetes=={OLDEST['kubernetes']}", f"openshift=={OLDEST['openshift']}", "urllib3<2"], "openshift"),
    "newest-without-openshift": (["kubernetes", "urllib3>=2"], "kubernetes"),
}
CONNECTION_TESTS = ["tests/unit/module_utils/_api/test_connection.py", "tests/integration/test_connection.py"]
SHOW_CLIENT = "from plugins.module_utils._api.discovery import dynamic_package; print(dynamic_package().__file__)"


def installed(requirements):
    """A folder for PYTHONPATH. Delete it to get a newer release."""
    folder = cache_folder() / "clients" / re.sub(r"[^\w.]+", "-", f"{sys.implementation.cache_tag} {requirements}")
    with (cache_folder() / "clients.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "installed").exists():
            install = ["-m", "pip", "install", "--quiet", "--upgrade", "--target", folder, *requirements]
            subprocess.run([sys.executable, *install], check=True)
            (folder / "installed").touch()
    return folder


def python(path, *arguments):
    environ = os.environ | {"PYTHONPATH": str(path)}
    done = subprocess.run([sys.executable, *arguments], cwd=ROOT, env=environ, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize(("requirements", "client"), CASES.values(), ids=CASES)
def test_the_connection_tests_pass_and_queues_are_applied(new_cluster, ansible, tmp_path, requirements, client):
    folder = installed(requirements)
    if client != "openshift":
        (tmp_path / "openshift.py").write_text(MISSING)
    path = f"{tmp_path}{os.pathsep}{folder}"
    assert python(path, "-c", SHOW_CLIENT) == str(folder / client / "dynamic" / "__init__.py")

    # Without those that run Ansible, which would not see PYTHONPATH.
    python(path, "-m", "pytest", "-p", "no:cacheprovider", "-k", "not task and not warned", *CONNECTION_TESTS)

    cluster = new_cluster(crds=["kueue-0.18"])
    layout = {
        "flavors": [{"name": "cpu"}],
        "teams": [{"name": "vision", "quota": [{"flavor": "cpu", "resources": {"cpu": 4}}]}],
    }
    task = {"gpuops.kueue.quota_plan": {"layout": layout, "apply": True, "wait": False}}
    ansible.tasks([task], env={"PYTHONPATH": path})
    assert cluster.api.get("ClusterQueue", "vision-cq")


@pytest.mark.parametrize(
    "source",
    ["raise AttributeError('made for another kubernetes')", "class DynamicClient: pass"],
    ids=["broken", "too-old"],
)
def test_an_openshift_that_does_not_fit_is_passed_over(tmp_path, source):
    (tmp_path / "openshift").mkdir()
    (tmp_path / "openshift" / "__init__.py").touch()
    (tmp_path / "openshift" / "dynamic.py").write_text(source)

    assert python(tmp_path, "-c", SHOW_CLIENT).endswith("/kubernetes/dynamic/__init__.py")


def test_only_a_task_that_connects_needs_kubernetes(new_cluster, ansible, tmp_path):
    new_cluster(crds=["kueue-0.18"])
    snapshot, imported = tmp_path / "snapshot.json", tmp_path / "imported"
    ansible.tasks([{"gpuops.kueue.cluster_info": {"dest": snapshot}}])
    (tmp_path / "kubernetes.py").write_text(f"open({str(imported)!r}, 'w').close()\n{MISSING}")
    layout, without = {"flavors": [{"name": "cpu"}]}, {"PYTHONPATH": tmp_path}

    ansible.tasks([{"gpuops.kueue.quota_plan": {"layout": layout, "snapshot": snapshot}}], env=without)
    assert not imported.exists()

    run = ansible.tasks([{"gpuops.kueue.quota_plan": {"layout": layout}}], env=without, fails=True)
    assert "The Python package kubernetes cannot be imported" in run.failure["msg"]
    assert imported.exists()
