"""What a user installs: the tarball, or a git URL."""

import shutil
import subprocess

import pytest
import yaml

from tests.integration.installing import brisk
from tests.sandbox.objects import node
from tests.sandbox.programs import ROOT
from tests.sandbox.runner import PROGRAMS, Ansible

COLLECTION = "ansible_collections/gpuops/kueue"
RUNTIME_FOLDERS = ("meta", "playbooks", "plugins", "roles", "schemas")


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix() for path in paths}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")

    def running(*command, cwd=home):
        environment = Ansible(home).environment(home)
        done = subprocess.run(
            command, cwd=cwd, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return running


@pytest.fixture(scope="module")
def from_tarball(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tarball")
    run(PROGRAMS / "ansible-galaxy", "collection", "build", ROOT, "--output-path", folder)
    [tarball] = folder.glob("gpuops-kueue-*.tar.gz")
    run(PROGRAMS / "ansible-galaxy", "collection", "install", "--offline", tarball, "-p", folder / "collections")
    return folder / "collections"


@pytest.fixture(scope="module")
def from_git(run, tmp_path_factory):
    """From a commit of the working tree, since a git URL gives only what is committed."""
    folder = tmp_path_factory.mktemp("git")
    repository = folder / "repository"
    run("git", "init", repository)
    git = ("git", "--git-dir", repository / ".git", "-c", "user.name=test", "-c", "user.email=test@example.com")
    run(*git, "--work-tree", ROOT, "add", ".", cwd=ROOT)
    run(*git, "commit", "--message", "The working tree", cwd=repository)
    url = f"git+{repository.as_uri()}"
    run(PROGRAMS / "ansible-galaxy", "collection", "install", url, "-p", folder / "collections")
    return folder / "collections"


@pytest.mark.parametrize("source", ["from_tarball", "from_git"])
def test_an_installed_collection_has_all_that_runs_and_no_tools(source, request):
    root = request.getfixturevalue(source) / COLLECTION
    for folder in RUNTIME_FOLDERS:
        wanted = {name for name in files_in(ROOT / folder) if not name.startswith("collections/")}
        assert files_in(root / folder) == wanted
    assert {"CHANGELOG.md", "LICENSE", "requirements.txt", "tests/config.yml"} <= files_in(root)
    assert {path.name for path in (root / "tests").iterdir()} <= {"config.yml", "sanity"}
    assert not (root / "playbooks" / "collections").exists()
    assert [path for path in root.rglob("*") if path.is_symlink() or path.name.startswith((".", "__pycache__"))] == []


def test_site_runs_by_name_from_another_folder(new_cluster, from_tarball, from_git, tmp_path):
    cluster = brisk(new_cluster(olm=True))
    cluster.api.apply(node("cpu-1"), node("gpu-1", gpus=8))
    (tmp_path / "quotas").mkdir()
    shutil.copy(ROOT / "examples" / "lab" / "layout.yml", tmp_path / "quotas" / "ours.yml")

    def site(collections):
        return Ansible(tmp_path, cluster.kubeconfig, cwd=tmp_path).playbook(
            "gpuops.kueue.site", {"kueue_layout": "quotas/ours.yml"}, env={"ANSIBLE_COLLECTIONS_PATH": collections}
        )

    site(from_tarball)
    assert [queue["metadata"]["name"] for queue in cluster.api.list("ClusterQueue")] == ["team-a-cq", "team-b-cq"]

    cluster.api.patch("ClusterQueue", "team-a-cq", {"spec": {"cohortName": "drifted"}})
    audit = cluster.audit()
    site(from_git)
    assert [change.split()[1] for change in audit.changes] == ["clusterqueues/team-a-cq"]
    assert cluster.api.get("ClusterQueue", "team-a-cq")["spec"]["cohortName"] == "shared-cohort"


def test_every_module_is_in_the_action_group():
    """One that is left out would miss the playbooks' connection options, and reach the default cluster instead."""
    runtime = yaml.safe_load((ROOT / "meta" / "runtime.yml").read_text())
    plugins = {path.stem for kind in ("modules", "action") for path in (ROOT / "plugins" / kind).glob("*.py")}
    assert runtime["action_groups"]["kueue"] == sorted(plugins)


def test_the_changelog_has_this_version():
    version = yaml.safe_load((ROOT / "galaxy.yml").read_text())["version"]
    assert f"## {version}" in (ROOT / "CHANGELOG.md").read_text().splitlines()
