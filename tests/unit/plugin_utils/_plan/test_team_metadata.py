"""A team's labels and annotations, from the layout to the cluster and off it again."""

import random

import pytest
import yaml

from plugins.module_utils._k8s.kinds import MANAGED_LABEL, OWNER_LABEL, WRITTEN_KINDS, Ref, ref_of
from plugins.module_utils._k8s.merge_patch import patched
from plugins.module_utils._k8s.team_metadata import TEAM_METADATA, marks_of
from plugins.module_utils._kueue.installation import Installation
from plugins.plugin_utils._action.forecasting import as_written
from plugins.plugin_utils._gitops.export import export
from plugins.plugin_utils._report.plan.text import render_text
from tests.unit.plugin_utils._gitops.round_trips import rendered_objects
from tests.unit.plugin_utils._inputs import loading
from tests.unit.plugin_utils._inputs.loading import desired, only, snapshot_of
from tests.unit.plugin_utils._plan.planning import API, finding, job, said, thing
from tests.unit.plugin_utils._plan.teams import GPU, Cluster, layout, team
from tests.unit.plugin_utils._undo.test_going_back import apply, save, way_back

NAMESPACE, QUEUE, LOCAL = (
    Ref("Namespace", "", "a"),
    Ref("ClusterQueue", "", "a-cq"),
    Ref("LocalQueue", "a", "local-queue"),
)
OF_A = (NAMESPACE, QUEUE, LOCAL)
COST, GOLD = {"cost": "1"}, {"tier": "gold"}
BY_TIER = {"match_labels": GOLD}


def two(**of_a):
    return layout(team("a", 8, **of_a), team("b", 8))


def sharing(of_a, of_b):
    return layout(team("a", 8, labels=of_a), team("b", 8, labels=of_b, namespaces=["a"], local_queue="b"))


def marks(cluster, ref=NAMESPACE):
    """Labels and annotations alike, less the collection's own."""
    own = (MANAGED_LABEL, OWNER_LABEL, TEAM_METADATA, "kubernetes.io/metadata.name")
    return {key: value for (_section, key), value in marks_of(cluster.objects[ref]).items() if key not in own}


def mark(cluster, ref, **sections):
    cluster.put(patched(cluster.objects[ref], {"metadata": sections}))


def run(cluster, wanted, **options):
    """Nothing stands in its way, and a second run has nothing to do."""
    plan = cluster.plan(wanted, **options)
    assert plan.obstacles(applying=True) == []
    cluster.write(plan.writes)
    assert cluster.plan(wanted, **options).changes == []
    return plan


def test_they_come_change_and_go_and_those_of_others_stay():
    cluster = Cluster(two(labels=COST | GOLD, annotations={"note": "x" * 99}, groups=["users"]))
    assert [marks(cluster, ref) for ref in OF_A] == [COST | GOLD | {"note": "x" * 99}] * 3
    assert marks(cluster, Ref("RoleBinding", "a", "a-kueue-batch-users")) == {}
    for ref in OF_A:
        mark(cluster, ref, labels={"theirs": "1", "note": "a label"}, annotations={"tier": "an annotation"})
    theirs = {"theirs": "1", "note": "a label", "tier": "an annotation"}
    plan = run(cluster, two(labels={"cost": "2"}, groups=["users"]))
    assert (said(plan), [marks(cluster, ref) for ref in OF_A]) == ([], [theirs | {"cost": "2"}] * 3)
    text = render_text(plan.data, lambda text, role: text)
    assert ("metadata.labels.tier" in text, TEAM_METADATA in text) == (True, False)
    run(cluster, two())
    assert [marks(cluster, ref) for ref in OF_A] == [theirs] * 3
    assert TEAM_METADATA not in str(cluster.objects)


def test_one_that_was_there_already_or_has_been_given_another_value_is_not_ours():
    cluster = Cluster(two(labels=COST | GOLD), [thing("Namespace", "a", labels=COST, api="v1")])
    mark(cluster, NAMESPACE, labels={"tier": "silver"})
    assert said(cluster.plan(two(labels=COST | GOLD))) == ["takes-over-object:Namespace/a"]
    assert "cost (now 1)" in finding(cluster.plan(two(labels={"cost": "2"})), "takes-over-object").message
    run(cluster, two())
    assert (marks(cluster), marks(cluster, QUEUE)) == (COST | {"tier": "silver"}, {})


@pytest.mark.parametrize("record", ["", "{", "[1]", '{"a-cq": 1}', '{"a-cq": {"labels": ["cost"]}}', "[" * 9999])
def test_a_record_that_makes_no_sense_takes_nothing_off(record):
    cluster = Cluster(two(labels=COST))
    mark(cluster, NAMESPACE, annotations={TEAM_METADATA: record})
    run(cluster, two())
    assert marks(cluster) == COST


def test_a_team_that_leaves_keeps_them_until_it_is_pruned_and_its_work_has_ended():
    cluster, rest = Cluster(two(labels=COST)), layout(team("b", 8))
    mark(cluster, NAMESPACE, labels={"theirs": "1"})
    cluster.submit("a", 2)
    assert cluster.plan(rest).changes == []
    assert NAMESPACE not in {change.ref for change in cluster.plan(rest, prune=True, retire="hold").changes}
    writes = cluster.plan(rest, prune=True).writes
    assert [(ref_of(one["object"]), one["when_empty"]) for one in writes[1:]] == [
        (LOCAL, True),
        (NAMESPACE, False),
        (QUEUE, True),
    ]
    cluster.finish("a-0")
    for done in range(len(writes)):  # wherever a run is cut short, the next one ends alike
        interrupted = Cluster(layout(team("b", 8)), cluster.objects.values())
        interrupted.write(writes[:done])
        run(interrupted, rest, prune=True)
        assert marks(interrupted) == {"theirs": "1"}


@pytest.mark.parametrize(("deleted", "is_ours"), [([QUEUE], False), ([QUEUE], True), ([QUEUE, LOCAL], True)])
def test_a_prune_takes_them_off_after_the_queues_were_deleted_by_hand(deleted, is_ours):
    cluster = Cluster(two(labels=COST), [] if is_ours else [thing("Namespace", "a", api="v1")])
    rest = layout(team("b", 8))
    for ref in deleted:
        del cluster.objects[ref]
    assert cluster.plan(rest).changes == []
    assert NAMESPACE not in {one.ref for one in cluster.plan(layout(team("z", 1)), owner="other", prune=True).changes}
    assert ref_of(run(cluster, rest, prune=True).writes[0]["object"]) == NAMESPACE
    assert marks(cluster) == {}


def test_a_prune_spares_those_of_another_owners_team_that_has_lost_its_queue():
    cluster = Cluster(two())
    run(cluster, {"teams": [team("z", 1, labels=COST, namespaces=["a"], local_queue="z")]}, owner="other")
    del cluster.objects[Ref("ClusterQueue", "", "z-cq")]
    assert cluster.plan(two(), prune=True).changes == []


def test_the_blanks_of_a_new_project_are_nobodys_value_but_a_blank_node_selector_is():
    cluster, blanks = Cluster(two()), ("openshift.io/display-name", "openshift.io/description")
    mark(cluster, NAMESPACE, annotations=dict.fromkeys((*blanks, "openshift.io/node-selector"), ""))
    assert said(cluster.plan(two(annotations=dict.fromkeys(blanks, "Vision")))) == []
    plan = cluster.plan(two(annotations={"openshift.io/node-selector": "a=b"}))
    assert "node-selector (now empty)" in finding(plan, "takes-over-object").message


def test_adopting_a_queue_does_not_overwrite_its_label_unasked():
    cluster = Cluster(two())
    mark(cluster, QUEUE, labels={OWNER_LABEL: None, "cost": "theirs"})
    assert said(cluster.plan(two(labels=GOLD))) == [f"adopts-object:{QUEUE}"]
    assert "in metadata.labels.cost" in finding(cluster.plan(two(labels=COST)), "takes-over-object").message


def test_the_value_of_a_team_that_has_not_been_pruned_is_named_as_that():
    cluster, renamed = Cluster(two(labels=COST)), two(labels={"cost": "2"}, cluster_queue="new")
    risk = finding(cluster.plan(renamed), "takes-over-object")
    assert "The team of ClusterQueue a-cq has" in risk.message
    assert "prune" in risk.remedy
    run(cluster, renamed, prune=True)


def test_a_namespace_that_a_team_gives_up_loses_them():
    cluster = Cluster(two(labels=COST))
    run(cluster, two(labels=COST, namespaces=["new"]))
    assert (marks(cluster), marks(cluster, Ref("Namespace", "", "new"))) == ({}, COST)


def test_teams_that_share_a_namespace_keep_what_either_wants():
    cluster = Cluster(sharing(COST | GOLD, COST))
    run(cluster, sharing(None, COST))
    assert (marks(cluster), marks(cluster, QUEUE)) == (COST, {})
    run(cluster, layout(team("a", 8)), prune=True)
    assert marks(cluster) == {}
    fault = only(desired(sharing(COST, {"cost": "2"})).findings)
    assert fault.message == 'teams[1].labels.cost is "2", but another team gives the namespace a the value "1".'


def test_another_input_neither_takes_them_off_nor_fights_over_them():
    cluster, ours = Cluster(two(labels=COST)), two(labels=COST)

    def theirs(labels):
        return {"teams": [team("z", 1, labels=labels, namespaces=["a"], local_queue="z")]}

    assert cluster.plan(manifests=[thing("Namespace", "a", api="v1")]).changes == []
    assert "takes-over-object:Namespace/a" in said(cluster.plan(theirs({"cost": "2"}), owner="other"))
    run(cluster, theirs(COST | GOLD), owner="other", prune=True)
    assert cluster.plan(ours, prune=True).changes == []
    run(cluster, two(), prune=True)
    assert marks(cluster) == COST | GOLD
    run(cluster, theirs(None), owner="other")
    assert marks(cluster) == {}


@pytest.mark.parametrize("section", ["labels", "annotations"])
@pytest.mark.parametrize(
    "key",
    [
        OWNER_LABEL,
        TEAM_METADATA,
        MANAGED_LABEL,
        "kubernetes.io/metadata.name",
        "opendatahub.io/dashboard",
        "openshift.io/sa.scc.uid-range",
        "argocd.argoproj.io/sync-options",
        "app.kubernetes.io/instance",
        "no key",
    ],
)
def test_keys_that_are_not_the_users_are_refused(section, key):
    fault = only(desired(two(**{section: {key: "x"}})).findings)
    assert (fault.code, fault.place) == ("invalid-value", f"layout.teams[0].{section}.{key}")


def test_values_keep_their_text_and_must_fit(tmp_path):
    path = tmp_path / "layout.yml"
    path.write_text("teams: [{name: a, labels: {cost: 0711, v: 1.10, paid: yes}, annotations: {day: 2027-01-04}}]")
    assert marks(Cluster(str(path))) == {"cost": "0711", "v": "1.10", "paid": "yes", "day": "2027-01-04"}
    assert "not a valid label value" in loading.said(only(desired(two(labels={"mail": "a@example.com"})).findings))
    for namespaces in ([], ["a", "a2"]):
        too_long = two(annotations={"x": "x" * 256 * 1024}, namespaces=namespaces)
        assert "256 KiB" in only(desired(too_long).findings).message


@pytest.mark.parametrize(
    ("selector", "shut_out", "let_in"),
    [(BY_TIER, None, GOLD), ({"match_expressions": [{"key": "tier", "operator": "DoesNotExist"}]}, GOLD, None)],
)
class TestAClusterQueuesSelector:
    """Setting a label and taking it off can each open a queue, and close it."""

    def test_work_that_it_lets_in_evicts(self, selector, shut_out, let_in):
        cluster = Cluster(two(labels=shut_out, namespace_selector=selector))
        cluster.submit("b", 16)
        cluster.submit("a", 8)
        plan = cluster.plan(two(labels=let_in, namespace_selector=selector))
        assert finding(plan, "evicts-running-work").workloads == ("Workload/b/b-0",)

    def test_work_that_it_shuts_out_is_stranded(self, selector, shut_out, let_in):
        cluster = Cluster(two(labels=let_in, namespace_selector=selector))
        cluster.submit("b", 8)
        cluster.submit("a", 8, 8)
        plan = cluster.plan(two(labels=shut_out, namespace_selector=selector))
        assert said(plan, "risk") == ["strands-pending-work:ClusterQueue/a-cq"]
        other = two(labels=(let_in or {}) | COST, namespace_selector=selector)
        assert cluster.plan(other).data["verdict"]["status"] == "safe"


def managing(cluster, selector):
    config = {"managedJobsNamespaceSelector": selector, "integrations": {"frameworks": ["batch/job"]}}
    config |= {"apiVersion": "config.kueue.x-k8s.io/v1beta2", "kind": "Configuration"}
    controller = {"containers": [{"image": "kueue:v0.18.6"}]}
    cluster.put(
        thing(
            "ConfigMap",
            "kueue-manager-config",
            "kueue",
            api="v1",
            data={"controller_manager_config.yaml": yaml.dump(config)},
        ),
        thing(
            "Deployment", "kueue-controller-manager", "kueue", api="apps/v1", spec={"template": {"spec": controller}}
        ),
    )


@pytest.mark.parametrize(
    ("selector", "outside", "inside"),
    [
        ({"matchLabels": GOLD}, None, GOLD),
        ({"matchExpressions": [{"key": "tier", "operator": "DoesNotExist"}]}, GOLD, None),
    ],
)
def test_kueues_own_selector_takes_jobs_on_and_lets_them_go(selector, outside, inside):
    runs = patched(job("runs", "local-queue", {GPU: 1}), {"metadata": {"namespace": "a"}, "spec": {"suspend": False}})
    for was, now, code in ((outside, inside, "suspends-unmanaged-jobs"), (inside, outside, "abandons-running-work")):
        cluster = Cluster(two(labels=was))
        managing(cluster, selector)
        cluster.put(runs)
        assert said(cluster.plan(two(labels=now)), "risk") == [f"{code}:Namespace/a"]


def test_no_label_is_called_safe_where_that_selector_could_not_be_read():
    cluster, seen = (
        Cluster(two(labels=COST), preemption_policy="Classical"),
        {"served": dict.fromkeys(WRITTEN_KINDS, API)},
    )
    cluster.submit("a", 1)
    assert "not-judged:Namespace/a" in said(cluster.plan(two(labels=COST | GOLD), seen=seen))
    assert "Kueue's settings were not found" in finding(cluster.plan(two(), seen=seen), "not-judged").message
    managing(cluster, {"matchLabels": {MANAGED_LABEL: "true"}})
    assert "not-judged:Namespace/a" not in said(cluster.plan(two(labels=COST | GOLD), seen=seen))
    assert "Kueue's settings" not in finding(cluster.plan(two(), seen=seen), "not-judged").message


@pytest.mark.parametrize(
    "fields",
    [
        {"labels": {"pod-security.kubernetes.io/enforce": "privileged"}},
        {"annotations": {"openshift.io/node-selector": "a=b"}},
        {"labels": {"openshift.io/run-level": "1"}},
        {"labels": {"istio-injection": "enabled"}},
        {"labels": {"clusterresourceoverrides.admission.autoscaling.openshift.io/enabled": "true"}},
    ],
)
def test_what_bears_on_pods_is_not_called_safe_either_way(fields):
    for was, now in (({}, fields), (fields, {})):
        cluster = Cluster(two(**was))
        cluster.submit("a", 1)
        plan = cluster.plan(two(**now))
        assert (said(plan), plan.data["verdict"]["status"]) == (["not-judged:Namespace/a"], "unverified")


@pytest.mark.parametrize(
    ("now", "busy", "is_told"),
    [
        ({"labels": {"cost": "2"}}, "a", True),
        ({}, "a", True),
        ({}, "b", False),
        ({"labels": COST | GOLD, "annotations": {"note": "new"}}, "a", False),
    ],
)
def test_a_label_that_others_may_select_by_is_not_taken_from_under_work_in_silence(now, busy, is_told):
    cluster = Cluster(two(labels=COST, annotations={"note": "old"}))
    cluster.submit(busy, 1)
    plan = run(cluster, two(**now))
    assert plan.data["verdict"]["status"] == ("unverified" if is_told else "safe")
    assert said(plan) == ["not-judged:Namespace/a"] * is_told
    assert ("may select the namespace (metadata.labels.cost)" in str(plan.data["findings"])) == is_told


def test_a_rendered_overlay_tells_its_plan_what_argo_cd_will_take_off():
    def overlay(labels):
        return rendered_objects(desired(two(labels=labels, namespace_selector=BY_TIER)), (0, 18))

    cluster = Cluster({}, overlay(GOLD))
    cluster.submit("b", 8)
    cluster.submit("a", 8, 8)
    assert said(cluster.plan(manifests=overlay(None)), "risk") == ["strands-pending-work:ClusterQueue/a-cq"]


@pytest.mark.parametrize(
    ("edit", "is_a_team"),
    [
        ((NAMESPACE, {"theirs": "1"}), True),
        ((NAMESPACE, {"cost": None}), False),
        ((QUEUE, {"theirs": "1"}), False),
        ((LOCAL, {"theirs": "1"}), False),
    ],
)
def test_an_export_changes_none_of_them(edit, is_a_team):
    cluster = Cluster(two(labels=COST, annotations={"note": "x"}))
    mark(cluster, edit[0], labels=edit[1])
    exported = export(snapshot_of(*cluster.objects.values()), Installation((0, 18)), "default")
    assert cluster.plan(exported.layout, manifests=exported.manifests, prune=True).changes == []
    teams = {one["name"]: (one.get("labels"), one.get("annotations")) for one in exported.layout["teams"]}
    assert teams == {"b": (None, None)} | ({"a": (COST, {"note": "x"})} if is_a_team else {})


def test_a_gradual_move_sets_them_too_and_ends():
    cluster, wanted = Cluster(two(labels=GOLD)), layout(team("a", 4, labels=COST), team("b", 12))
    cluster.submit("a", 4, 4)
    cluster.submit("b", 8, 4)
    for ending in ((), ("a-1",)):
        cluster.finish(*ending)
        while (plan := cluster.plan(wanted, pace="gradual")).writes:
            assert plan.obstacles(applying=True) == []
            cluster.write(plan.writes)
    assert (cluster.evicted, [marks(cluster, ref) for ref in OF_A]) == ([], [COST] * 3)


def test_no_wait_hides_an_eviction_that_a_label_brings_about():
    cluster = Cluster(two(namespace_selector=BY_TIER))
    cluster.submit("b", 16)
    cluster.submit("a", 8)
    wanted = layout(team("a", 9, labels=GOLD, namespace_selector=BY_TIER), team("b", 7))
    assert "evicts-running-work" in {one.code for one in cluster.plan(wanted, pace="gradual").obstacles(applying=True)}


def test_a_forecast_sees_the_namespaces_as_the_run_would_leave_them():
    cluster, wanted = Cluster(sharing(COST, GOLD)), layout(team("a", 8, namespaces=["new"], labels=COST))
    snapshot = snapshot_of(*cluster.objects.values())
    for pruned, left in (([], GOLD), ([Ref("ClusterQueue", "", "b-cq")], {})):
        cluster.put(as_written(snapshot, desired(wanted), (0, 18), pruned).get(NAMESPACE))
        assert marks(cluster) == left


def drawn(draw):
    """Three teams in two namespaces, which agree on the value of each label."""
    values = {key: draw.choice("12") for key in "xyz"}
    teams = [
        team(name, 1, labels={key: values[key] for key in draw.sample("xyz", draw.randint(0, 3))}, local_queue=name)
        | {"namespaces": draw.sample("ab", draw.randint(0, 2))}
        for name in draw.sample("abc", draw.randint(1, 3))
    ]
    return layout(*teams)


@pytest.mark.parametrize("seed", range(25))
def test_any_layout_leaves_just_its_own_and_going_back_restores_the_last(seed, tmp_path):
    draw, path = random.Random(seed), tmp_path / "undo.json"
    cluster = Cluster(layout(), [thing("Namespace", name, labels={"theirs": "1"}, api="v1") for name in "ab"])
    for _run in range(4):
        wanted, before = drawn(draw), {ref: marks(cluster, ref) for ref in cluster.objects}
        path.unlink(missing_ok=True)
        apply(cluster, wanted, path, prune=True)
        if path.exists() and draw.random() < 0.5:
            back = way_back(cluster, path)
            assert back.obstacles(applying=True) == []
            cluster.write(back.writes)
            assert ({ref: marks(cluster, ref) for ref in cluster.objects}, way_back(cluster, path).changes) == (
                before,
                [],
            )
            run(cluster, wanted, prune=True)
        for name in "ab":
            teams = [one for one in wanted["teams"] if name in one["namespaces"]]
            labels = {key: value for one in teams for key, value in one.get("labels", {}).items()}
            assert marks(cluster, Ref("Namespace", "", name)) == labels | {"theirs": "1"}
        assert cluster.plan(wanted, prune=True).changes == []


def test_going_back_restores_what_was_taken_over_and_spares_what_came_later(tmp_path):
    cluster, path = Cluster(two()), tmp_path / "undo.json"
    mark(cluster, NAMESPACE, labels={"cost": "theirs"})
    apply(cluster, two(labels=COST | GOLD), path)
    mark(cluster, NAMESPACE, labels={"later": "1"})
    back = way_back(cluster, path)
    cluster.write(back.writes)
    assert (said(back), marks(cluster), marks(cluster, QUEUE)) == ([], {"cost": "theirs", "later": "1"}, {})


@pytest.mark.parametrize("wanted", [two(labels=COST, namespaces=["a", "new"]), layout(team("new", 0, labels=COST))])
@pytest.mark.parametrize("others", [[], [thing("Namespace", "new", api="v1")]])
def test_going_back_takes_them_off_a_teams_new_namespace_wherever_the_run_ended(wanted, others, tmp_path):
    path, new = tmp_path / "undo.json", Ref("Namespace", "", "new")
    writes = save(Cluster(two(), others).plan(wanted), path).writes
    for done in range(1 + [ref_of(one["object"]) for one in writes].index(new), len(writes) + 1):
        cluster = Cluster(two(), others)
        cluster.write(writes[:done])
        back = way_back(cluster, path)
        cluster.write(back.writes)
        assert (back.obstacles(applying=True), marks(cluster, new), way_back(cluster, path).changes) == ([], {}, [])
        assert marks_of(cluster.objects[new])["labels", MANAGED_LABEL] == "true"


def test_going_back_does_not_undo_a_later_layouts_labels(tmp_path):
    cluster, path = Cluster(two()), tmp_path / "undo.json"
    apply(cluster, two(labels=COST), path)
    run(cluster, two(labels=COST | GOLD))
    assert set(said(way_back(cluster, path), "error")) == {f"edited-since:{ref}" for ref in OF_A}
