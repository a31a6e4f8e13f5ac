import json
import threading

import pytest

from plugins.module_utils._k8s.errors import BadInput, Conflict, Forbidden, Rejected, TimedOut
from plugins.module_utils._k8s.kinds import BATCH_USER_ROLE, OWNER_LABEL
from tests.integration.planned_writes import (
    RBAC,
    binding,
    carry_out,
    client_for,
    first_apply,
    flavor,
    local_queue,
    owned,
    queue,
    quota_of,
    workload,
    write,
)
from tests.sandbox.objects import manifest, namespace

READ = {"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}
WRITE_BINDINGS = {"apiGroups": [RBAC], "resources": ["rolebindings"], "verbs": ["create", "update"]}


@pytest.fixture
def cluster(new_cluster):
    """Kueue's kinds with no controller, so that nothing changes unless the test changes it."""
    return new_cluster(crds=["kueue-0.18"])


def test_an_update_replaces_the_content_and_keeps_all_else(cluster):
    seen = queue("a", cohortName="old")
    cluster.api.apply(seen)
    theirs = {"labels": {"team": "a"}, "annotations": {"note": "x"}, "finalizers": ["example.com/keep"]}
    cluster.api.patch("ClusterQueue", "a", {"metadata": theirs})
    cluster.api.patch_status("ClusterQueue", "a", {"pendingWorkloads": 3})

    assert carry_out(client_for(cluster), [write("update", queue("a", 0.5), seen)]) == ["update ClusterQueue a"]

    live = cluster.api.get("ClusterQueue", "a")
    assert "cohortName" not in live["spec"]
    assert quota_of(cluster, "a") == "500m"
    assert live["metadata"]["labels"] == {"team": "a", OWNER_LABEL: "default"}
    assert (live["metadata"]["annotations"], live["metadata"]["finalizers"]) == ({"note": "x"}, ["example.com/keep"])


def test_stages_go_in_order_and_may_write_an_object_twice(cluster):
    cluster.api.apply(queue("a"), queue("b"))
    audit = cluster.audit()
    writes = [
        write("update", queue("a", 2), queue("a", 9), stage=2),
        write("update", queue("b", 14), queue("b"), stage=1),
        write("update", queue("a", 9), queue("a"), stage=0),
    ]

    carry_out(client_for(cluster), writes)

    assert audit.changes == [f"update clusterqueues/{name}" for name in "aba"]
    assert (quota_of(cluster, "a"), quota_of(cluster, "b")) == ("2", "14")


def test_a_later_stage_knows_that_an_object_was_deleted(cluster):
    cluster.api.apply(queue("a"))
    writes = [write("delete", queue("a"), queue("a")), write("create", queue("a"), stage=1)]

    assert carry_out(client_for(cluster), writes) == ["delete ClusterQueue a", "create ClusterQueue a"]


@pytest.mark.parametrize(
    ("theirs", "ours", "said"),
    [
        (queue("a", 5), write("update", queue("a", 2), queue("a")), "changed"),
        (queue("a", 5), write("delete", queue("a"), queue("a")), "changed"),
        (queue("a", 5), write("replace", queue("a", 2), queue("a")), "changed"),
        (queue("a", 5), write("create", queue("a")), "created with other content"),
        (queue("a", owner="other"), write("create", queue("a")), "given the owner 'other'"),
        (queue("a", owner="other"), write("update", queue("a", 2), queue("a")), "given the owner 'other'"),
        (queue("a", owner="other"), write("delete", queue("a"), queue("a")), "given the owner 'other'"),
        (queue("b"), write("update", queue("a", 2), queue("a")), "deleted"),
    ],
)
def test_a_stale_plan_writes_nothing(cluster, theirs, ours, said):
    cluster.api.apply(theirs)
    audit = cluster.audit()

    with pytest.raises(Conflict, match=rf"ClusterQueue/a \({said}\).*Nothing was written"):
        carry_out(client_for(cluster), [write("create", flavor(), stage=-1), ours])

    assert audit.changes == []


def test_a_create_that_meets_the_same_content_is_fine(cluster):
    cluster.api.apply(queue("a", "2000m"), namespace("a", managed=True))
    writes = [write("create", queue("a", 2)), write("create", owned("Namespace", "a", api_version="v1"))]

    assert carry_out(client_for(cluster), writes) == ["update Namespace a"]
    assert {OWNER_LABEL, "kueue.openshift.io/managed"} <= cluster.api.get("Namespace", "a")["metadata"]["labels"].keys()


def test_an_unknown_field_is_refused_and_the_failure_says_what_was_written(cluster, real_crds):
    writes = [write("create", flavor()), write("create", queue("a", cohort="old-name"), stage=1)]

    with pytest.raises(Rejected, match=r'unknown field "spec.cohort".*Written before this: create ResourceFlavor/cpu'):
        carry_out(client_for(cluster), writes)


def test_a_replacement_keeps_the_labels_of_others(cluster):
    cluster.api.apply(namespace("a"), local_queue("a"))
    cluster.api.patch("LocalQueue", "local-queue", {"metadata": {"labels": {"team": "a"}}}, "a")

    written = carry_out(client_for(cluster), [write("replace", local_queue("a", "b"), local_queue("a"))])

    live = cluster.api.get("LocalQueue", "local-queue", "a")
    assert written == ["replace LocalQueue local-queue"]
    assert (live["spec"]["clusterQueue"], live["metadata"]["labels"]["team"]) == ("b", "a")


def test_an_object_stays_if_its_replacement_would_be_refused(cluster, real_crds):
    cluster.api.apply(namespace("a"), local_queue("a"))

    with pytest.raises(Rejected, match="Nothing was written"):
        carry_out(client_for(cluster), [write("replace", local_queue("a", "Not A Name"), local_queue("a"))])

    assert cluster.api.get("LocalQueue", "local-queue", "a")["spec"]["clusterQueue"] == "a"


def test_a_finalizer_is_waited_for_and_never_removed(cluster):
    cluster.api.apply(namespace("a"), local_queue("a"))
    cluster.api.patch("LocalQueue", "local-queue", {"metadata": {"finalizers": ["example.com/keep"]}}, "a")

    with pytest.raises(TimedOut, match=r"finalizers: example.com/keep") as failure:
        carry_out(client_for(cluster), [write("replace", local_queue("a", "b"), local_queue("a"))], timeout=0.2)

    assert failure.value.written == ["delete LocalQueue local-queue"]
    assert cluster.api.get("LocalQueue", "local-queue", "a")["metadata"]["finalizers"] == ["example.com/keep"]


def test_a_queue_in_use_stays_held_until_it_is_empty(cluster):
    held = queue("a", stopPolicy="Hold")
    jobs = [workload("train", "a", "a"), workload("done", "a", "a", finished=True), workload("other", "a", "b")]
    cluster.api.apply(namespace("a"), queue("a"), *jobs)
    retire = [write("update", held, queue("a")), write("delete", held, held, stage=1, when_empty=True)]

    with pytest.raises(TimedOut, match=r"1 still running: Workload/a/train\..*stays held"):
        carry_out(client_for(cluster), retire, timeout=0.3)
    live = cluster.api.get("ClusterQueue", "a")
    assert (live["spec"]["stopPolicy"], live["metadata"].get("deletionTimestamp")) == ("Hold", None)

    threading.Timer(0.3, cluster.api.delete, ("Workload", "train", "a")).start()
    assert carry_out(client_for(cluster), retire[1:], timeout=30) == []  # nothing is written after a wait
    assert carry_out(client_for(cluster), retire[1:], timeout=30) == ["delete ClusterQueue a"]


def test_a_queue_is_not_deleted_before_kueue_has_seen_its_hold(cluster):
    active = {"type": "Active", "status": "True", "reason": "Ready", "message": "", "observedGeneration": 1}
    status = {"conditions": [{**active, "lastTransitionTime": "2026-01-01T00:00:00Z"}]}
    held = queue("a", stopPolicy="Hold")
    cluster.api.apply({**queue("a"), "status": status})
    retire = [write("update", held, queue("a")), write("delete", held, held, stage=1, when_empty=True)]

    with pytest.raises(TimedOut, match="Kueue has not yet seen its latest change"):
        carry_out(client_for(cluster), retire, timeout=0.2)

    assert cluster.api.get("ClusterQueue", "a")


def test_all_missing_rights_are_named_in_few_requests(cluster):
    token = cluster.account("planner", [READ, WRITE_BINDINGS])
    teams = [f"team-{index}" for index in range(1000)]
    writes = [*first_apply(*teams), *(write("create", binding(team), stage=3) for team in teams)]
    audit = cluster.audit()

    with pytest.raises(Forbidden, match="Nothing was written") as failure:
        carry_out(client_for(cluster, api_key=token), writes)

    assert failure.value.result["missing_rights"] == [
        f"bind clusterroles.{RBAC} {BATCH_USER_ROLE}",
        "create clusterqueues.kueue.x-k8s.io",
        "create localqueues.kueue.x-k8s.io",
        "create namespaces",
        "create resourceflavors.kueue.x-k8s.io",
    ]
    assert audit.changes == []
    assert len(audit.requests) < 50


def test_rights_granted_in_a_namespace_count(cluster):
    rules = [{"apiGroups": ["kueue.x-k8s.io"], "resources": ["localqueues"], "verbs": ["create"]}]
    subjects = [{"kind": "ServiceAccount", "name": "tenant", "namespace": "test-accounts"}]
    grant = manifest("RoleBinding", "own", "a", roleRef={"kind": "Role", "name": "own"}, subjects=subjects)
    cluster.api.apply(namespace("a"), namespace("b"), manifest("Role", "own", "a", rules=rules), grant)
    client = client_for(cluster, api_key=cluster.account("tenant", [READ]))

    with pytest.raises(Forbidden, match=r"rights: create localqueues.kueue.x-k8s.io \(b\)\. "):
        carry_out(client, [write("create", local_queue(team)) for team in "ab"])
    assert carry_out(client, [write("create", local_queue("a"))]) == ["create LocalQueue local-queue"]


@pytest.mark.parametrize("by", ["the right to bind", "having the role's rights"])
def test_a_role_may_be_granted_in_a_new_namespace_by(cluster, by):
    jobs = {"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["create"]}
    bind = {"apiGroups": [RBAC], "resources": ["clusterroles"], "verbs": ["bind"], "resourceNames": [BATCH_USER_ROLE]}
    namespaces = {"apiGroups": [""], "resources": ["namespaces"], "verbs": ["create"]}
    cluster.api.apply(manifest("ClusterRole", BATCH_USER_ROLE, rules=[jobs]))
    token = cluster.account("granter", [READ, WRITE_BINDINGS, namespaces, bind if "bind" in by else jobs])
    writes = [write("create", namespace("a")), write("create", binding("a"), stage=1)]

    assert carry_out(client_for(cluster, api_key=token), writes) == ["create Namespace a", "create RoleBinding users"]


def test_a_namespace_is_never_deleted(cluster):
    with pytest.raises(BadInput, match="a Namespace is never deleted"):
        carry_out(client_for(cluster), [write("delete", namespace("a"), namespace("a"))])


def test_the_module_checks_writes_verifies_and_gives_the_queues_own_reason(new_cluster, ansible):
    cluster = new_cluster(rhbok="1.0")
    good = {"writes": json.dumps(first_apply("a", "b")), "verify": ["ClusterQueue/a", "LocalQueue/b/local-queue"]}
    flavorless = json.loads(json.dumps(queue("a", cohortName="all")).replace('"name": "cpu", "r', '"name": "gone", "r'))
    bad = {"writes": json.dumps([write("update", flavorless, queue("a"))]), "verify": ["ClusterQueue/a"]}
    audit = cluster.audit()

    run = ansible.tasks(
        [
            {"gpuops.kueue.objects": good, "check_mode": True},
            {"gpuops.kueue.objects": good},
            {"gpuops.kueue.objects": {"writes": "[]"}},
            {"gpuops.kueue.objects": {**bad, "wait_timeout": 3}},
        ],
        fails=True,
    )

    results = run.results("objects")
    assert [len(json.loads(result["written"])) for result in results] == [7, 7, 0, 1]
    assert [result["changed"] for result in results] == [True, True, False, True]
    assert "ClusterQueue/a (FlavorNotFound: " in run.failure["msg"]
    assert len(audit.writes) == len(audit.changes) + 2 == 10  # one check of rights in each run that writes
    assert cluster.api.get("ClusterQueue", "a")["spec"]["cohort"] == "all"
