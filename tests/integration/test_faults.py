"""The reader and the writer behind a proxy that breaks their requests."""

import threading
from concurrent.futures import ThreadPoolExecutor
from math import inf

import pytest

from plugins.module_utils._k8s.errors import Conflict, Expired, NotFound, Unauthorized, Unavailable
from plugins.module_utils._manifests.applying import ensure_present
from plugins.module_utils._snapshot.reading import read_snapshot
from tests.integration.planned_writes import (
    BRISK,
    carry_out,
    client_for,
    first_apply,
    flavor,
    local_queue,
    queue,
    quota_of,
    workload,
    write,
)
from tests.sandbox import fault_proxy as faults
from tests.sandbox.fault_proxy import OBJECTS, WRITES, FaultProxy
from tests.sandbox.objects import namespace

PASSING_FAULTS = {
    **{str(status): faults.answer(status) for status in (429, 500, 502, 503, 504)},
    "reset": faults.reset,
    "lost reply": faults.lose_reply,
    "reply cut short": faults.cut_reply_short,
    "timeout after the write": faults.time_out_after_writing,
}
EVERY_ACTION = [
    write("create", queue("new")),
    write("update", queue("a", 2), queue("a"), stage=1),
    write("replace", local_queue("a", "new"), local_queue("a"), stage=2),
    write("delete", queue("old"), queue("old"), stage=3),
]
REQUESTS_OF_EVERY_ACTION = 6  # a replacement is a dry run, a delete and a create
ALL_WRITTEN = [
    "create ClusterQueue new",
    "update ClusterQueue a",
    "replace LocalQueue local-queue",
    "delete ClusterQueue old",
]


@pytest.fixture
def cluster(new_cluster):
    return new_cluster(crds=["kueue-0.18"])


@pytest.fixture
def proxy(cluster):
    with FaultProxy(cluster) as running:
        yield running


@pytest.fixture
def client(cluster, proxy):
    return client_for(cluster, host=proxy.url)


def before_every_action(cluster):
    cluster.api.delete("ClusterQueue", "new")
    cluster.api.delete("LocalQueue", "local-queue", "a")
    cluster.api.apply(namespace("a"), queue("a"), queue("old"), local_queue("a"))


def assert_every_action_is_done(cluster):
    assert [each["metadata"]["name"] for each in cluster.api.list("ClusterQueue")] == ["a", "new"]
    assert quota_of(cluster, "a") == "2"
    assert cluster.api.get("LocalQueue", "local-queue", "a")["spec"]["clusterQueue"] == "new"


@pytest.mark.parametrize("fault", PASSING_FAULTS)
def test_a_passing_fault_at_any_write_changes_nothing_in_the_outcome(cluster, proxy, client, fault):
    for position in range(REQUESTS_OF_EVERY_ACTION):
        before_every_action(cluster)
        audit, rule = cluster.audit(), proxy.inject(PASSING_FAULTS[fault], WRITES, OBJECTS, after=position)

        assert carry_out(client, EVERY_ACTION) == ALL_WRITTEN

        assert (rule.hits, len(audit.changes)) == (1, 5)
        assert_every_action_is_done(cluster)


@pytest.mark.parametrize("fault", PASSING_FAULTS)
def test_a_passing_fault_does_not_change_a_snapshot(cluster, proxy, client, fault):
    cluster.api.apply(namespace("a"), queue("a"), workload("train", "a", "a"))
    clean = read_snapshot(client).text
    client.rediscover()
    rules = [proxy.inject(PASSING_FAULTS[fault], path=path, times=2) for path in ("^/apis$", "/workloads")]

    assert read_snapshot(client).text == clean
    assert [rule.hits for rule in rules] == [2, 2]


def test_retry_after_is_obeyed_within_the_bound(proxy, client):
    proxy.inject(faults.answer(429, Retry_After="1"), "POST", "resourceflavors")
    proxy.inject(faults.answer(429, "Too many requests", Retry_After="3600"), "POST", "clusterqueues")

    with pytest.raises(Unavailable, match=r"Too many requests.*Written before this: create ResourceFlavor/cpu"):
        carry_out(client, [write("create", flavor()), write("create", queue("a"), stage=1)])

    refused, accepted = proxy.seen("POST", "resourceflavors")
    assert accepted.time - refused.time >= 1


def test_retries_are_bounded_and_a_write_in_doubt_is_named(proxy, client):
    rule = proxy.inject(faults.lose_reply, "POST", "clusterqueues", times=inf)

    with pytest.raises(Unavailable, match=r"tried 4 times.*whether these were written: ClusterQueue/a\.") as failure:
        carry_out(client, first_apply("a"))

    assert rule.hits == BRISK.attempts
    assert sorted(failure.value.written) == ["create Namespace a", "create ResourceFlavor cpu"]
    proxy.heal()
    assert carry_out(client, first_apply("a")) == ["create LocalQueue local-queue"]


def test_workloads_that_cannot_be_listed_never_pass_for_none(proxy, client):
    proxy.inject(faults.answer(500, "etcd is down"), path="/workloads", times=inf)
    with pytest.raises(Unavailable, match="Cannot list workloads: etcd is down"):
        read_snapshot(client)

    proxy.heal()
    proxy.inject(faults.answer(404, "no such path"), path="/workloads", times=inf)
    with pytest.raises(NotFound, match="Cannot list workloads: no such path"):
        read_snapshot(client)


def test_an_expired_list_starts_again_but_not_for_ever(cluster, proxy, client):
    cluster.api.apply(namespace("a"), *(workload(f"job-{index}", "a") for index in range(5)))
    client.page_size = 2
    clean = read_snapshot(client).text

    rule = proxy.inject(faults.expire_continuation, path="workloads.*continue=", after=1)
    assert (read_snapshot(client).text, rule.hits) == (clean, 1)

    proxy.inject(faults.expire_continuation, path="workloads.*continue=", times=inf)
    with pytest.raises(Expired, match="expired on every try"):
        read_snapshot(client)


def test_a_webhook_that_is_starting_gets_more_time_but_not_for_ever(proxy, client):
    rule = proxy.inject(faults.webhook_not_up, "POST", "clusterqueues", times=3 * BRISK.attempts)
    assert carry_out(client, [write("create", queue("a"))]) == ["create ClusterQueue a"]
    assert rule.hits == 3 * BRISK.attempts

    client.transport.patience = BRISK._replace(total=0.3)
    proxy.inject(faults.webhook_not_up, "POST", "clusterqueues", times=inf)
    with pytest.raises(Unavailable, match=r"no endpoints available.*pods behind this webhook.*Nothing was written"):
        carry_out(client, [write("create", queue("b"))])


def test_a_token_that_expires_half_way_ends_the_run_at_once(proxy, client):
    rule = proxy.inject(faults.refuse_token, "POST", "clusterqueues", times=inf)

    with pytest.raises(Unauthorized, match=r"have expired.*Written before this: create ") as failure:
        carry_out(client, first_apply("a"))

    assert (rule.hits, len(failure.value.written)) == (1, 2)
    proxy.heal()
    assert carry_out(client, first_apply("a")) == ["create ClusterQueue a", "create LocalQueue local-queue"]


def test_a_run_cut_off_at_any_write_is_finished_by_the_next(cluster, proxy, client):
    for position in range(REQUESTS_OF_EVERY_ACTION):
        before_every_action(cluster)
        proxy.inject(faults.lose_reply, WRITES, OBJECTS, after=position)
        proxy.inject(faults.reset, WRITES, OBJECTS, after=position, times=inf)
        with pytest.raises(Unavailable):
            carry_out(client, EVERY_ACTION)
        proxy.heal()

        carry_out(client, EVERY_ACTION)

        assert_every_action_is_done(cluster)
        assert carry_out(client, EVERY_ACTION) == []


@pytest.mark.parametrize("ours", [write("update", queue("a", 2), queue("a")), write("delete", queue("a"), queue("a"))])
def test_an_edit_just_before_the_write_survives(cluster, proxy, client, ours):
    cluster.api.apply(queue("a"))
    proxy.inject(lambda exchange: cluster.api.apply(queue("a", "5")), WRITES, "clusterqueues")

    with pytest.raises(Conflict, match="ClusterQueue/a was changed by someone else"):
        carry_out(client, [ours])

    assert quota_of(cluster, "a") == "5"


def test_a_busy_status_is_no_conflict(cluster, proxy, client):
    cluster.api.apply(queue("a"))
    counts = iter(range(1, 6))

    def admit_more(exchange):
        cluster.api.patch_status("ClusterQueue", "a", {"admittedWorkloads": next(counts)})

    proxy.inject(admit_more, "PUT", times=5)

    assert carry_out(client, [write("update", queue("a", 2), queue("a"))]) == ["update ClusterQueue a"]
    assert len(proxy.seen("PUT")) == 6


def test_of_two_runs_at_once_one_wins_and_the_other_is_told(cluster, proxy, client):
    cluster.api.apply(queue("a"))
    both_have_read = threading.Barrier(2, timeout=30)
    proxy.inject(lambda exchange: both_have_read.wait(), "PUT", times=2)

    with ThreadPoolExecutor() as pool:
        runs = {cpu: pool.submit(carry_out, client, [write("update", queue("a", cpu), queue("a"))]) for cpu in "25"}

    winner = runs.pop(quota_of(cluster, "a"))
    assert winner.result() == ["update ClusterQueue a"]
    assert isinstance(runs.popitem()[1].exception(), Conflict)


def test_two_runs_of_one_plan_both_succeed_and_write_each_object_once(cluster, proxy, client):
    both_have_read = threading.Barrier(2, timeout=30)
    proxy.inject(lambda exchange: both_have_read.wait(), "POST", "resourceflavors", times=2)

    with ThreadPoolExecutor() as pool:
        one, other = pool.map(lambda run: carry_out(client, first_apply("a", "b", "c")), range(2))

    assert len(one) + len(other) == len(cluster.api.list("LocalQueue")) * 3 + 1 == 10


@pytest.mark.parametrize("exists", [False, True])
def test_a_definition_whose_reply_is_lost_counts_as_changed(cluster, proxy, client, exists):
    cluster.api.apply(namespace("a" if exists else "b"))
    proxy.inject(faults.lose_reply, "PATCH")

    assert [ensure_present(client, [namespace("a", managed=True)])["changed"] for _ in range(2)] == [True, False]


def test_a_write_whose_reply_was_lost_is_not_taken_for_someone_elses_in_a_later_stage(cluster, proxy, client):
    cluster.api.apply(queue("a", 1))
    proxy.inject(faults.lose_reply, "PUT", after=1)
    writes = [write("update", queue("a", cpu + 1), queue("a", cpu), stage=cpu) for cpu in (1, 2, 3)]

    assert carry_out(client, writes) == ["update ClusterQueue a"] * 3
    assert quota_of(cluster, "a") == "4"
