"""What users do with the things that a release left them.

Each scene is played with the release when it is recorded, and with today's code in the tests. What it asserts holds for
both, and so must the facts that it notes.
"""

import json

from tests.promises.clusters import IDENTITY, marks_in, objects_in
from tests.promises.facts import keys_of, text_of
from tests.promises.user import task

HOME = "openshift-kueue-operator"


def plan_tasks(user):
    return {
        name: {**task("quota_plan", True, show=False, reports=[f"{name}.json"], **options), "ignore_errors": True}
        for name, options in user.read("inputs/plans.yml")["plans"].items()
    }


def plans(user):
    """Stored layouts and snapshots give the plans that were saved, and these answer to their approved digests."""
    for name, result in user.tasks(plan_tasks(user)).items():
        plan, saved = user.read(f"{name}.json"), user.read(f"saved/plans/{name}.json")
        digests = [plan["digest"], *result.get("_first_plan", {}).get("released_digests", ())]
        assert saved["digest"] in digests, f"{name} has another digest: {plan['changes']} {plan['findings']}"
        assert plan["changes"] == saved["changes"], name
        user.facts |= keys_of("saved plan", plan)
        user.facts.add(f"{name} is {plan['verdict']['status']}, with the digest {saved['digest']}")
        user.facts.update(f"{name} has the quota {text_of(row)}" for row in plan["quota"])
        for finding in plan["findings"]:
            user.facts.add(f"{name} has the {finding['severity']} {finding['code']}:{finding['subject']}")
        for index, outcome in enumerate([plan["impact"], *(step for one in plan["what_if"] for step in one["steps"])]):
            for key, workload in outcome.get("workloads", {}).items():
                user.facts.add(f"{name} leaves {key} {workload['state']} at step {index}")


def files(user):
    """An overlay and an export in git stay as they are, and a history is still read."""
    results = user.tasks(user.read("inputs/files.yml"), diff=True)
    assert [name for name, result in results.items() if result["changed"]] == ["render anew", "export anew"]
    user.facts.add(f"the filter gives {text_of(results['wrap']['ansible_facts']['wrapped'])}")


def approved_installation(user):
    """apply_approved.yml takes the artifact of propose.yml, and marks what it makes as the release did."""
    user.restore("bare")
    user.playbook("apply_approved", user.read("inputs/site.yml") | user.read("saved/installation-artifact.json"))
    assert user.sandbox.api.get("ClusterQueue", "vision-cq")
    user.facts |= marks_in(user.sandbox)


def approved_change(user):
    """So it does on a busy cluster, where the settings, the taints and the queues change, with risks."""
    artifacts = user.read("saved/change-artifact.json")
    variables = user.read("inputs/site.yml") | user.read("inputs/change.yml") | artifacts
    user.restore("installed")
    run = user.playbook("apply_approved", variables, diff=True)
    assert any(result["written"] for result in run.results("quota_plan"))


def approval_of_another_cluster(user):
    """The control: the same artifact is refused where nothing but the cluster's id differs."""
    user.restore("bare")
    identity = objects_in(user.sandbox)[IDENTITY]
    identity["metadata"]["uid"] = "00000000-0000-0000-0000-000000000000"
    user.sandbox.plane.etcd.put(IDENTITY, json.dumps(identity))
    audit = user.sandbox.audit()
    variables = user.read("inputs/site.yml") | user.read("saved/installation-artifact.json")
    assert "stale-approval" in user.playbook("apply_approved", variables, fails=True).failure["msg"]
    assert audit.writes == []
    user.facts.add("the run ends with stale-approval")


def installed_cluster(user):
    """site.yml finds nothing to do, and each module knows the marks on what is its own."""
    user.restore("installed")
    audit = user.sandbox.audit()
    assert user.playbook("site", user.read("inputs/site.yml")).changed == 0
    job, everything = user.read("inputs/job.yml"), ["openshift-cert-manager-operator", "job-set", "leader-worker-set"]
    other_job = {**job, "spec": {**job["spec"], "parallelism": 2}}
    results = user.tasks(
        {
            "same job": task("workload", definition=job, wait=False),
            "other job": {**task("workload", definition=other_job, wait=False), "ignore_errors": True},
            "reopen": task("openshift_ai", check=True, queues="operator_managed"),
            "saved plan": task("openshift_ai", check=True, queue_plan=user.read("saved/plans/prune.json")),
            "uninstall": task("uninstall", check=True, confirm=True, delete_jobs=True),
            "uninstall all": task("uninstall", check=True, confirm=True, delete_jobs=True, also=everything),
            "snapshot": task("cluster_info", dest=str(user.folder / "snapshot.json")),
            "doctor": {**task("doctor", show=False, grace_period=10**9), "ignore_errors": True},
        }
    )
    assert audit.writes == []
    assert not results["same job"]["changed"]
    assert "from another manifest" in results["other job"].get("msg", "It was accepted.")
    assert "patch ClusterQueue/default" in results["reopen"]["changes"]
    for name in ("uninstall", "uninstall all"):
        user.facts.add(f"{name} makes only the changes {text_of(sorted(results[name]['changes'], key=text_of))}")


def interrupted_upgrade(user):
    """The Subscription that the release had parked comes back, with what its owner had put in it."""
    user.restore("upgrading")
    assert user.sandbox.api.list("Subscription", HOME) == []
    user.playbook("upgrade", user.read("inputs/upgrade.yml"))
    (subscription,) = user.sandbox.api.list("Subscription", HOME)
    assert subscription["spec"]["config"]["env"]
    assert not any("parked" in mark for mark in marks_in(user.sandbox))
    user.facts |= marks_in(user.sandbox) | {f"the Subscription is {text_of(subscription['spec'])}"}


def upstream_cluster(user):
    """On plain Kubernetes too site.yml has nothing to do, and a restart that was cut short is finished."""
    user.restore("upstream")
    audit, marks = user.sandbox.audit(), marks_in(user.sandbox)
    assert user.playbook("site", user.read("inputs/upstream.yml")).changed == 0
    assert audit.writes == []

    not_restarted = {"spec": {"template": {"metadata": {"annotations": None}}}}
    user.sandbox.api.patch("Deployment", "kueue-controller-manager", not_restarted, "kueue-system")
    assert marks_in(user.sandbox) != marks
    user.tasks({"restart": task("kueue_config"), "uninstall": task("uninstall", check=True, confirm=True)})
    assert marks_in(user.sandbox) == marks


def upstream_installation(user):
    """What site.yml says that it will do on plain Kubernetes, and the marks that it leaves."""
    user.sandbox.reset().stand_in.delay = 0.01
    user.playbook("site", user.read("inputs/upstream.yml"))
    user.facts |= marks_in(user.sandbox)


WITHOUT_CLUSTER = [plans, files]
ON_THE_SANDBOX = [
    approval_of_another_cluster,
    approved_installation,
    approved_change,
    installed_cluster,
    interrupted_upgrade,
    upstream_cluster,
    upstream_installation,
]
