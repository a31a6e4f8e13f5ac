"""Faults met by quota_plan under the real ansible-playbook."""

import base64
import json
import os
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from math import inf

import pytest

from tests.integration.planned_writes import quota_of
from tests.sandbox import fault_proxy as faults
from tests.sandbox.fault_proxy import FaultProxy
from tests.sandbox.programs import ROOT
from tests.sandbox.runner import PROGRAMS


@pytest.fixture
def cluster(new_cluster):
    return new_cluster(rhbok="1.4")


@pytest.fixture
def proxy(cluster):
    with FaultProxy(cluster) as running:
        yield running


def apply(cpu=8, **options):
    teams = [{"name": name, "quota": [{"flavor": "cpu", "resources": {"cpu": cpu}}]} for name in "ab"]
    return {
        "gpuops.kueue.quota_plan": {"layout": {"flavors": [{"name": "cpu"}], "teams": teams}, "apply": True, **options}
    }


def through(proxy, cluster):
    return {"host": proxy.url, "api_key": cluster.token, "ca_cert": str(cluster.ca)}


def kill_with_descendants(pid):
    """Ansible's workers are in sessions of their own, so no process group holds them all."""
    listing = subprocess.run(["ps", "-A", "-o", "pid=", "-o", "ppid="], capture_output=True, text=True, check=True)
    pairs = [tuple(map(int, line.split())) for line in listing.stdout.splitlines()]
    family = [pid]
    for parent in family:
        family += [child for child, its_parent in pairs if its_parent == parent]
    for member in family:
        with suppress(ProcessLookupError):
            os.kill(member, signal.SIGKILL)


def test_no_token_reaches_any_output(cluster, proxy, ansible, tmp_path):
    kubeconfig = json.loads(cluster.kubeconfig_for("proxied", server=proxy.url).read_text())
    reports = [tmp_path / f"plan.{ending}" for ending in ("json", "md", "html")]
    proxy.inject(faults.echo_headers, "POST", "localqueues", times=2)
    proxy.inject(faults.answer(401, f"the token {cluster.token} has expired"), "POST", "localqueues", times=inf)
    tolerated = {"ignore_errors": True}
    tasks = [
        {**apply(reports=reports), **tolerated},
        {**apply(kubeconfig=kubeconfig), **tolerated},
        {**apply(**through(proxy, cluster), misspelt=True), **tolerated},
        {"gpuops.kueue.cluster_info": {"kubeconfig": kubeconfig, "api_key": cluster.token}},
        {"gpuops.kueue.objects": {"kubeconfig": kubeconfig, "state": "misspelt", "definitions": []}, **tolerated},
    ]
    variables = {"K8S_AUTH_HOST": proxy.url, "K8S_AUTH_API_KEY": cluster.token, "K8S_AUTH_SSL_CA_CERT": cluster.ca}

    run = ansible.tasks(tasks, args=["-vvvv"], diff=True, env=variables | {"ANSIBLE_LOG_PATH": tmp_path / "log"})

    half_done = run.results("quota_plan")[0]
    assert "the token ******** has expired" in half_done["msg"]
    assert {entry["kind"] for entry in half_done["written"]} == {"Namespace", "ResourceFlavor", "ClusterQueue"}
    assert run.recap["localhost"]["ignored"] == 4
    files = [path.read_text() for path in (*reports, tmp_path / "log")]
    for text in (run.output, json.dumps([task.result for task in run.tasks]), *files):
        assert cluster.token not in text
        assert base64.b64encode(cluster.token.encode()).decode() not in text


def test_a_killed_run_is_finished_by_the_next(cluster, proxy, ansible, tmp_path):
    playbook = tmp_path / "killed.yml"
    playbook.write_text(
        json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": [apply(**through(proxy, cluster))]}])
    )
    environment = ansible.environment(tmp_path, {"ANSIBLE_COLLECTIONS_PATH": ROOT / "playbooks" / "collections"})

    def write_and_kill(exchange):
        exchange.forward()
        kill_with_descendants(process.pid)
        exchange.reset()

    proxy.inject(write_and_kill, "POST", "clusterqueues")
    process = subprocess.Popen([PROGRAMS / "ansible-playbook", playbook], env=environment, stdin=subprocess.DEVNULL)
    assert process.wait(300) == -signal.SIGKILL
    assert cluster.api.list("ClusterQueue")
    assert not cluster.api.list("LocalQueue")

    second, third = ansible.tasks([apply(), apply()]).results("quota_plan")

    assert (second["changed"], third["changed"]) == (True, False)
    assert len(cluster.api.list("LocalQueue")) == 2


def test_of_two_administrators_at_once_no_edit_is_lost_silently(cluster, proxy, ansible):
    ansible.tasks([apply()])
    both_have_planned = threading.Barrier(2, timeout=300)
    proxy.inject(lambda exchange: both_have_planned.wait(), "PUT", "clusterqueues/a-cq", times=2)

    def raise_the_quota_of_a(cpu):
        task = apply(**through(proxy, cluster))
        task["gpuops.kueue.quota_plan"]["layout"]["teams"][0]["quota"][0]["resources"]["cpu"] = cpu
        return ansible.tasks([task], fails=None)

    with ThreadPoolExecutor() as pool:
        runs = dict(zip(("10", "12"), pool.map(raise_the_quota_of_a, (10, 12)), strict=True))

    assert runs.pop(quota_of(cluster, "a-cq")).returncode == 0
    assert "ClusterQueue/a-cq was changed by someone else" in runs.popitem()[1].failure["msg"]


def test_a_plan_that_may_not_read_workloads_or_nodes_is_not_safe(cluster, ansible):
    hidden = ("workloads", "nodes")
    readable = sorted({resource.plural for resource in cluster.api.discover()})
    tokens = [
        cluster.account(
            f"no-{kind}", [{"apiGroups": ["*"], "resources": sorted({*readable} - {kind}), "verbs": ["list"]}]
        )
        for kind in hidden
    ]

    run = ansible.tasks([{**apply(api_key=token, apply=False), "ignore_errors": True} for token in tokens])

    for kind, result in zip(hidden, run.results("quota_plan"), strict=True):
        assert result["plan"]["verdict"]["status"] != "safe"
        assert f'cannot list resource \\"{kind}\\"' in json.dumps(result["plan"]["findings"])
