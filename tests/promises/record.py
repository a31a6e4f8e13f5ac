"""Records a release in tests/stored: python -m tests.promises.record COMMIT NAME. See tests/README.md."""

import argparse
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.integration.test_gpu_nodes import CRDS, add_gpu_stack
from tests.promises import scenes
from tests.promises.clusters import save_cluster
from tests.promises.facts import STORED, write_facts
from tests.promises.interface import interface_facts
from tests.promises.user import User
from tests.promises.variables import hosts_for, runs_of, specs_for, spied_copy, variable_facts
from tests.sandbox.cluster import started_sandbox
from tests.sandbox.crd_sets import real_crds_folder
from tests.sandbox.programs import ROOT

RECORDED = ("clusters", "saved", "facts")
OPENSHIFT_SETS = ["nvidia", "openshift", "rhoai-3.4", "cert-manager", "lws", "jobset", "rhbok-1.4", "kueue-0.18"]


def save(user, name, value):
    (user.folder / "saved" / name).write_text(json.dumps(value, indent=1, sort_keys=True) + "\n")


def leave_openshift(user):
    sandbox, site = user.sandbox, user.read("inputs/site.yml")
    add_gpu_stack(sandbox.reset(openshift_ai="3.4", crds=CRDS))
    save_cluster(sandbox, user.folder / "clusters/bare.jsonl", OPENSHIFT_SETS)
    save(user, "installation-artifact.json", user.playbook("propose", site).stats)

    # OpenShift AI first makes a queue of its own, so that the second run has one to close.
    user.playbook("site", site | {"kueue_openshift_ai_queues": "operator_managed"})
    user.playbook("site", site)
    user.playbook("submit", {"kueue_workload": "inputs/job.yml", "kueue_wait": False})
    sandbox.api.apply(*user.read("inputs/workloads.yml"))
    save_cluster(sandbox, user.folder / "clusters/installed.jsonl", OPENSHIFT_SETS)
    user.playbook("snapshot", {"kueue_dest": "saved/snapshot.json"})
    save(user, "change-artifact.json", user.playbook("propose", site | user.read("inputs/change.yml")).stats)


def leave_interrupted_upgrade(user):
    """A finalizer holds the old operator, so the run times out between the two Subscriptions."""
    api = user.sandbox.reset(olm=True).api
    user.playbook("site", {"kueue_operator_channel": "stable-v1.2"})
    user.playbook("snapshot", {"kueue_dest": "saved/snapshot-v1beta1.json"})
    own = {"spec": {"config": {"env": [{"name": "LOG_LEVEL", "value": "debug"}]}}}
    name = api.patch("Subscription", "kueue-operator", own, scenes.HOME)["status"]["installedCSV"]
    api.patch("ClusterServiceVersion", name, {"metadata": {"finalizers": ["example.com/hold"]}}, scenes.HOME)
    user.playbook("upgrade", user.read("inputs/upgrade.yml") | {"kueue_operator_wait_timeout": 3}, fails=True)
    api.patch("ClusterServiceVersion", name, {"metadata": {"finalizers": None}}, scenes.HOME)
    save_cluster(user.sandbox, user.folder / "clusters/upgrading.jsonl", ["cert-manager", "rhbok-1.2", "kueue-0.14"])


def leave_upstream(user):
    scenes.upstream_installation(user)
    save_cluster(user.sandbox, user.folder / "clusters/upstream.jsonl")


def leave_files(user):
    plans = scenes.plan_tasks(user)
    user.tasks(user.read("inputs/files.yml"))
    user.tasks(plans)
    (user.folder / "saved/plans").mkdir()
    for name in plans:
        save(user, f"plans/{name}.json", user.read(f"{name}.json"))
    save(user, "variables.json", {"hosts": hosts_for(user.root, user.folder / "inputs"), "specs": specs_for(user.root)})


def record(root, release, new_folder):
    with started_sandbox(new_folder()) as sandbox:
        user = User(root, release, new_folder(), sandbox)
        (user.folder / "saved").mkdir()
        for leave in (leave_openshift, leave_interrupted_upgrade, leave_upstream, leave_files):
            print(leave.__name__, flush=True)
            leave(user)
        for part in ("clusters", "saved"):
            shutil.copytree(user.folder / part, release / part)
        for scene in scenes.WITHOUT_CLUSTER + scenes.ON_THE_SANDBOX:
            print(scene.__name__, flush=True)
            user = User(root, release, new_folder(), sandbox)
            scene(user)
            write_facts(release, scene.__name__, user.facts)
        assert not sandbox.stand_in.errors, sandbox.stand_in.errors[0]
    write_facts(release, "interface", interface_facts(root))
    spied = spied_copy(root, new_folder())
    for name in runs_of(release):
        print(f"variables of {name}", flush=True)
        write_facts(release, f"variables_of_{name}", variable_facts(spied, release, name, new_folder()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", help="the commit or tag that was released")
    parser.add_argument("name", help="its folder in tests/stored, such as 1.1")
    arguments = parser.parse_args()
    release = STORED / arguments.name
    if not (release / "inputs").is_dir():
        parser.error(f"{release} has no inputs. Copy those of the last release, and add what is new in this one.")
    if present := [part for part in RECORDED if (release / part).exists()]:
        parser.error(f"{release} already has {', '.join(present)}. A release is recorded once.")
    if real_crds_folder() is None:
        parser.error("A cluster is recorded with the defaults of the real CRDs. Set KUEUE_TEST_CRDS.")
    archive = subprocess.run(["git", "archive", arguments.commit], cwd=ROOT, stdout=subprocess.PIPE)
    if archive.returncode:
        parser.error(f"git cannot export {arguments.commit}. Name a commit or a tag of this clone.")
    with tempfile.TemporaryDirectory() as scratch:

        def new_folder():
            return Path(tempfile.mkdtemp(dir=scratch))

        root, draft = new_folder(), shutil.copytree(release, new_folder() / release.name)
        subprocess.run(["tar", "--extract", "--directory", root], input=archive.stdout, check=True)
        record(root, draft, new_folder)
        for part in RECORDED:
            shutil.copytree(draft / part, release / part)


if __name__ == "__main__":
    main()
