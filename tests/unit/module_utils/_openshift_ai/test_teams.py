"""Each team's project in the dashboard, from the plan to the writes."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plugins.module_utils._k8s.change import edit, with_fields
from plugins.module_utils._k8s.kinds import MANAGED_LABEL, PLACEHOLDER_QUEUE, annotations_of, labels_of
from plugins.module_utils._k8s.merge_patch import patched
from plugins.module_utils._openshift_ai.dashboard import DISABLED, PROJECT_LABEL, VISIBILITY, is_offered
from plugins.plugin_utils._plan.approval import stale_approval
from plugins.plugin_utils._report.plan.text import render_text
from tests.sandbox.objects import namespace, node
from tests.unit.module_utils._openshift_ai.connecting import (
    FLAVORS,
    GPU,
    NODES,
    Cluster,
    hardware_profile,
    layout,
    team,
    written,
)
from tests.unit.plugin_utils._plan.planning import finding, flavor, lab, local_queue, queue, said, thing

CPU_PROFILE, GPU_PROFILE = "HardwareProfile/a/local-queue-cpu", "HardwareProfile/a/local-queue-gpu"
SPARE = "gpus-in-no-quota:ResourceFlavor/gpus"  # a team has 2 of the node's 4
WITHOUT = "project-without-profile"
LISTED = {"name": "mine", "local_queue": "local-queue", "resources": {"cpu": 1, "memory": "2Gi"}}


def largest(cluster, profile="local-queue-gpu"):
    return [counts[2] for counts in cluster.counts()[profile].values()]


def limit_range(**limit):
    return thing("LimitRange", "limits", "a", api="v1", spec={"limits": [{"type": "Container", **limit}]})


def resource_quota(**hard):
    return thing("ResourceQuota", "quota", "a", api="v1", spec={"hard": hard})


def test_profiles_outlast_maintenance():
    cluster = Cluster()
    cluster.run(layout(team()))
    counts = cluster.counts()
    plan = cluster.run(layout(team(), flavors=[one | {"maintenance": True} for one in FLAVORS]))
    assert (cluster.counts(), plan.data["installation_changes"]) == (counts, [])


def test_a_team_is_listed_and_gets_profiles_within_its_quota_less_the_proxy():
    cluster = Cluster()
    plan = cluster.run(layout(team()))

    assert (plan.data["verdict"]["status"], said(plan)) == ("safe", [SPARE])
    assert labels_of(cluster.objects["Namespace/a"])[PROJECT_LABEL] == "true"
    assert cluster.counts() == {
        "local-queue-cpu": {"cpu": ("500m", 2, 7), "memory": ("1Gi", "4Gi", "31Gi")},
        "local-queue-gpu": {"cpu": ("500m", 4, 7), "memory": ("1Gi", "16Gi", "31Gi"), GPU: (1, 1, 2)},
    }
    assert written(cluster.run(layout(team()))) == []


def test_a_large_quota_is_cut_to_the_nodes_that_take_the_pod():
    cluster = Cluster()
    cluster.run(layout(team(cpu=500, memory="4Ti", gpus=4)))
    assert largest(cluster, "local-queue-cpu") == [11, "47Gi"]
    assert largest(cluster) == [47, "383Gi", 4]


def test_the_plan_sees_the_taints_that_the_run_adds():
    cluster = Cluster(nodes=[NODES[0], node("gpu-1", 64, "512Gi", gpus=4)])
    (taint,) = edit(cluster.objects["Node/gpu-1"], {"spec": {"taints": NODES[1]["spec"]["taints"]}})
    plan = cluster.plan(layout(team(cpu=80, gpus=None)), changes=[with_fields(taint, "nodes")])
    (profile,) = [change.after for change in plan.terms.installation_changes if str(change.ref) == CPU_PROFILE]
    assert profile["spec"]["identifiers"][0]["maxCount"] == 11


def test_time_slices_count_as_their_gpus():
    cluster = Cluster(nodes=[node("gpu-1", gpus=8, labels={f"{GPU}.count": "2"})])
    cluster.run(layout(team(gpus=8)))
    assert largest(cluster)[2] == 2


def test_the_largest_counts_fit_the_nodes_of_every_flavor_that_kueue_could_assign():
    flavors = [{"name": "cpus"}, *({"name": name, "node_labels": {"model": name}} for name in ("large", "small"))]
    nodes = [node("l", gpus=8, labels={"model": "large"}), node("s", gpus=2, labels={"model": "small"})]

    def most_with(small):
        quota = [{"flavor": name, "resources": {GPU: gpus}} for name, gpus in (("large", 8), ("small", small))]
        cluster = Cluster(nodes=nodes)
        cluster.run(layout({"name": "a", "quota": team(gpus=None)["quota"] + quota}, flavors=flavors))
        return largest(cluster)[2]

    assert (most_with(small=2), most_with(small=4)) == (8, 2)


@pytest.mark.parametrize(
    ("teams", "nodes"),
    [
        ([team(cpu=99, memory="1Ti", gpus=8)], []),
        ([team("a", 0, 0, 0, cohort="c"), team("b", 99, "1Ti", 4, cohort="c")], NODES),
    ],
    ids=["no node yet", "only by borrowing"],
)
def test_what_is_not_certain_gives_modest_counts(teams, nodes):
    cluster = Cluster(nodes=nodes)
    cluster.run(layout(*teams))
    assert largest(cluster) == [8, "32Gi", 1]


@pytest.mark.parametrize(
    ("limit", "most"),
    [(limit_range(max={"cpu": "3"}), [3, "31Gi", 2]), (resource_quota(**{"limits.memory": "8Gi"}), [7, "7Gi", 2])],
)
def test_the_limits_of_the_namespace_hold(limit, most):
    cluster = Cluster(namespace("a"), limit)
    cluster.run(layout(team()))
    assert largest(cluster) == most


@pytest.mark.parametrize(
    ("wanted", "others", "cause"),
    [
        (layout(team(cpu=None)), [], "ClusterQueue a-cq does not cover cpu and memory"),
        (layout(team(cpu="500m")), [], "at most 500m cpu in flavor cpus, and a workbench takes 600m"),
        (layout(team(namespace_selector={"match_labels": {"x": "y"}})), [], "does not select the namespace"),
        (
            layout(
                team(), flavors=[{"name": "cpus", "node_taints": [{"key": "k", "effect": "NoSchedule"}]}, FLAVORS[1]]
            ),
            [],
            "only in cpus",
        ),
        (layout(team(gpus=None)), [node("cpu-1", cpu="500m")], "no node of cpus is large enough"),
        (layout(team()), [limit_range(min={"cpu": "200m"})], "LimitRange/a/limits refuses a workbench"),
        (layout(team()), [limit_range(default={"ephemeral-storage": "1Gi"})], "does not cover ephemeral-storage"),
        (layout(team()), [resource_quota(pods="0")], "a ResourceQuota allows only 0 pods"),
    ],
)
def test_the_printed_plan_names_a_project_for_which_none_can_be_derived(wanted, others, cause):
    cluster = Cluster(namespace("a"), *others)
    plan = cluster.run(wanted)

    assert cause in finding(plan, WITHOUT).message
    assert "In project a, the dashboard offers no" in render_text(plan.data, lambda text, role: text)
    assert written(plan) == ["patch Namespace/a"]


def test_gpus_that_no_workbench_can_reach_are_named():
    cluster = Cluster()
    plan = cluster.run(layout(team(), flavors=[FLAVORS[0], FLAVORS[1] | {"tolerations": []}]))
    assert (
        f"no hardware profile with {GPU} for LocalQueue local-queue: no node of cpus and gpus"
        in finding(plan, WITHOUT).message
    )
    assert list(cluster.counts()) == ["local-queue-cpu"]


@pytest.mark.parametrize(
    ("profile", "is_usable"),
    [
        (hardware_profile("p"), True),
        (hardware_profile("p", "a"), True),
        (hardware_profile("p", "b"), False),
        (hardware_profile("p", queue=None), False),
        (hardware_profile("p", queue="other"), False),
        (hardware_profile("p", cpu=8), False),
        (hardware_profile("p", memory="2G"), False),
        (hardware_profile("p", annotations={DISABLED: "true"}), False),
        (hardware_profile("p", annotations={VISIBILITY: '["model-serving"]'}), False),
    ],
)
def test_a_project_that_has_a_usable_profile_gets_no_other(profile, is_usable):
    plan = Cluster(profile).run(layout(team()))
    assert (f"create {CPU_PROFILE}" not in written(plan), said(plan)) == (is_usable, [SPARE])


def test_a_listed_profile_serves_the_teams_that_can_admit_it_and_the_others_get_theirs():
    cluster = Cluster()
    with_gpu = LISTED | {"resources": LISTED["resources"] | {GPU: 1}}
    cluster.run(layout(team(), team("b", gpus=None)), ai={"hardware_profiles": [with_gpu]})
    assert (list(cluster.counts("a")), list(cluster.counts("b"))) == ([], ["local-queue-cpu"])


def test_a_listed_profile_that_the_dashboard_hides_is_named_and_not_covered_up():
    plan = Cluster().run(layout(team()), ai={"hardware_profiles": [LISTED | {"resources": {GPU: 1}}]})
    assert sorted(said(plan)) == [SPARE, "profile-not-offered:HardwareProfile/apps/mine", f"{WITHOUT}:Namespace/a"]
    assert written(plan) == ["create HardwareProfile/apps/mine"]


def test_derived_profiles_follow_the_quota_and_go_with_their_team():
    cluster = Cluster()
    cluster.run(layout(team(), team("b")))
    assert written(cluster.run(layout(team(cpu=4, gpus=0), team("b")))) == [
        f"patch {CPU_PROFILE}",
        f"delete {GPU_PROFILE}",
    ]
    assert largest(cluster, "local-queue-cpu") == [3, "31Gi"]
    assert written(cluster.run(layout(team("b")), prune=True)) == [f"delete {CPU_PROFILE}"]


@pytest.mark.parametrize("in_use", [[GPU_PROFILE], None], ids=["in use", "not known"])
def test_one_that_a_workbench_may_name_is_disabled_until_it_is_wanted_or_free(in_use):
    cluster = Cluster()
    cluster.run(layout(team()))
    cluster.state["profiles_in_use"] = in_use
    for gpus, disabled in ((0, "true"), (2, "false"), (0, "true")):
        assert written(cluster.run(layout(team(gpus=gpus)))) == [f"patch {GPU_PROFILE}"]
        assert annotations_of(cluster.objects[GPU_PROFILE])[DISABLED] == disabled
    assert written(cluster.run(layout(team(gpus=0)))) == []
    cluster.state["profiles_in_use"] = []
    assert written(cluster.run(layout(team(gpus=0)))) == [f"delete {GPU_PROFILE}"]


@pytest.mark.parametrize(
    "patch", [{"metadata": {"annotations": {DISABLED: "true"}}}, {"spec": hardware_profile("p", cpu=3)["spec"]}]
)
def test_one_that_somebody_edited_is_theirs(patch):
    cluster = Cluster()
    cluster.run(layout(team(), team("b")))
    cluster.edit(CPU_PROFILE, patch)
    assert written(cluster.run(layout(team(cpu=6), team("b")))) == [f"patch {GPU_PROFILE}"]
    assert written(cluster.run(layout(team("b")), prune=True)) == [f"delete {GPU_PROFILE}"]


def test_a_copy_of_one_is_not_ours():
    cluster = Cluster()
    cluster.run(layout(team()))
    cluster.put(patched(cluster.objects[GPU_PROFILE], {"metadata": {"name": "copy"}}))
    assert written(cluster.run(layout(team()))) == []


def test_one_that_is_listed_as_absent_is_not_made_again():
    cluster, absent = (
        Cluster(),
        {"hardware_profiles": [{"name": "local-queue-gpu", "namespace": "a", "state": "absent"}]},
    )
    cluster.run(layout(team()))
    assert [written(cluster.run(layout(team()), ai=absent)) for _ in range(2)] == [[f"delete {GPU_PROFILE}"], []]


def test_switched_off_none_is_made_changed_or_deleted():
    cluster = Cluster()
    cluster.run(layout(team()))
    plan = cluster.run(layout(team(gpus=0), team("b")), ai={"team_profiles": False})
    assert (written(plan), sorted(said(plan))) == (["patch Namespace/b"], [SPARE, f"{WITHOUT}:Namespace/b"])
    plan = Cluster().run(layout(team()), ai={"dashboard": False})
    assert (written(plan), said(plan)) == ([], [SPARE])


def test_a_dashboard_that_hides_the_projects_own_profiles_gets_none():
    plan = Cluster(hardware_profile("p", "a"), disableProjectScoped=True).run(layout(team()))
    assert "disableProjectScoped" in finding(plan, WITHOUT).message
    assert written(plan) == ["patch Namespace/a"]


@pytest.mark.parametrize(("release", "shown"), [("2.25.11", False), ("3.4.0", None)])
def test_only_release_2_has_its_profiles_turned_on(release, shown):
    cluster = Cluster(release=release, component={"managementState": "Removed"})
    assert said(cluster.run(layout(team()))) == [SPARE]
    assert cluster.of("OdhDashboardConfig")[0]["spec"]["dashboardConfig"].get("disableHardwareProfiles") is shown


def test_a_project_that_is_kept_out_or_is_the_systems_is_left_alone():
    kept_out = thing("Namespace", "a", labels={PROJECT_LABEL: "false"}, api="v1")
    plan = Cluster(kept_out).run(layout(team(), team("kube-ml")))
    assert (written(plan), said(plan)) == ([], ["project-not-in-dashboard:Namespace/kube-ml"])


def test_a_project_that_is_taken_out_of_the_dashboard_keeps_what_it_has():
    cluster = Cluster()
    cluster.run(layout(team()))
    cluster.edit("Namespace/a", {"metadata": {"labels": {PROJECT_LABEL: "false"}}})
    assert written(cluster.run(layout(team(gpus=0)))) == []


def test_each_team_of_a_shared_project_needs_its_own():
    cluster, shared = Cluster(hardware_profile("p")), {"namespaces": ["a"]}
    teams = [team(), team("b", gpus=None, local_queue="b", **shared), team("c", cpu=None, local_queue="c", **shared)]
    plan = cluster.run(layout(*teams))
    assert list(cluster.counts()) == ["b-cpu"]
    assert "no hardware profile for LocalQueue c: ClusterQueue c-cq does not cover" in finding(plan, WITHOUT).message


def test_another_owners_teams_are_left_alone():
    cluster = Cluster()
    cluster.run(layout(team()))
    other = {"teams": [team("b")]}
    assert {line.split("/")[1] for line in written(cluster.run(other, owner="x", ai={"owner": "x"}))} == {"b"}


def test_a_project_that_two_owners_name_keeps_the_profiles_of_its_queues_owner():
    cluster = Cluster()
    cluster.run(layout(team()))
    plan = cluster.run(owner="x", ai={"owner": "x", "projects": ["a"]})
    assert (written(plan), said(plan)) == ([], [SPARE])


def test_teams_may_be_manifests_and_must_have_opted_in():
    manifests = [flavor(), queue("q", quota={"plain": {"cpu": 4, "memory": "8Gi", "pods": 5}}), local_queue("q")]
    assert written(Cluster().run(manifests=[lab(), *manifests])) == [
        "create HardwareProfile/lab/q-cpu",
        "patch Namespace/lab",
    ]
    assert "it has not opted in" in finding(Cluster(namespace("lab")).run(manifests=manifests), WITHOUT).message


def test_a_project_of_the_operators_queue_gets_profiles_in_the_same_plan():
    cluster = Cluster(namespace("a"), nodes=[node("gpu-1", gpus=4)], component={"managementState": "Removed"})
    cluster.run(ai={"queues": "operator_managed", "projects": ["a"]})
    assert largest(cluster, "default-gpu") == [23, "191Gi", 4]
    assert {MANAGED_LABEL, PROJECT_LABEL} <= labels_of(cluster.objects["Namespace/a"]).keys()


def test_a_profile_that_names_the_placeholder_or_a_priority_is_named():
    wanted = layout(team(), priority_classes=[{"name": "high", "value": 1}])
    cluster = Cluster(hardware_profile("new", queue=PLACEHOLDER_QUEUE))
    assert sorted(said(cluster.run(wanted, ai={"hardware_profiles": [LISTED | {"priority_class": "high"}]}))) == [
        SPARE,
        "profile-never-admitted:HardwareProfile/apps/new",
        "profile-priority-ignored:HardwareProfile/apps/mine",
    ]


@pytest.mark.parametrize(
    ("a", "b", "exposed"),
    [
        ({}, {}, None),
        ({"preemption": {"within_cluster_queue": "LowerPriority"}}, {}, "ClusterQueue a-cq,"),
        ({"preemption": {"reclaim_within_cohort": "Any"}}, {}, "ClusterQueue b-cq,"),
        ({"preemption": {"reclaim_within_cohort": "Any"}}, {"cohort": "other"}, None),
    ],
)
def test_the_plan_names_the_queues_in_which_a_workbench_can_be_preempted(a, b, exposed):
    plan = Cluster().run(layout(team(cohort="c") | a, team("b", cohort="c") | b))
    found = [exposed in one.message for one in plan.findings if one.code == "workbench-preemptible"]
    assert found == [True] * bool(exposed)


def test_an_approval_outlasts_the_queues_step_and_a_new_node():
    cluster, wanted = Cluster(nodes=NODES[:1]), layout(team(), team("b"))
    digest = cluster.plan(wanted).data["digest"]
    assert cluster.parts.answers["openshift_ai"]["changes"] == []  # what an approval of release 1.0 hashes
    cluster.run(wanted, ai={"dashboard": False})
    cluster.put(NODES[1])
    assert list(stale_approval(digest, cluster.plan(wanted).terms)) == []


@pytest.mark.parametrize("new_node", [node("gpu-1", 8, "16Gi", gpus=1), node("gpu-1", "100m", "1Gi", gpus=1)])
def test_an_approval_that_wrote_no_profile_outlasts_the_autoscaler(new_node):
    cluster, wanted = Cluster(), layout(team())
    cluster.run(wanted)
    digest = cluster.plan(wanted).data["digest"]
    cluster.put(new_node)
    plan = cluster.plan(wanted)
    assert any(GPU_PROFILE in line for line in written(plan))
    assert list(stale_approval(digest, plan.terms)) == []
    assert list(stale_approval(digest, cluster.plan(wanted, ai={"projects": ["a"]}).terms))


AMOUNTS = st.tuples(
    st.sampled_from([0, "700m", 3, 40]), st.sampled_from([0, "1536Mi", "20G", "1Ti"]), st.integers(0, 9)
)


@settings(max_examples=20, deadline=None)
@given(AMOUNTS, AMOUNTS, AMOUNTS, st.sampled_from([None, "c"]))
def test_the_model_admits_a_workbench_of_any_derived_size_and_a_node_holds_it(first, then, lender, cohort):
    cluster = Cluster()
    cluster.run(layout(team("a", *first)))
    plan = cluster.run(layout(team("a", *then, cohort=cohort), team("b", *lender, cohort="c")))
    assert cluster.counts() or f"{WITHOUT}:Namespace/a" in said(plan)
    assert all(map(is_offered, cluster.of("HardwareProfile")))
    scenarios = [
        {
            "name": f"{name} {index}",
            "steps": [{"submit": [workbench(name, {key: one[index] for key, one in counts.items()})]}],
        }
        for name, counts in cluster.counts().items()
        for index in range(3)
    ]
    for scenario in cluster.plan(what_if=scenarios).data["what_if"]:
        (step,) = scenario["steps"]
        assert ([one["state"] for one in step["workloads"].values()], step["findings"]) == (["admitted"], [])


def workbench(profile, counts):
    annotations = {"opendatahub.io/hardware-profile-name": profile, "notebooks.opendatahub.io/inject-auth": "true"}
    container = {"name": "bench", "image": "x", "resources": {"requests": counts, "limits": counts}}
    notebook = thing(
        "Notebook", "bench", "a", api="kubeflow.org/v1", spec={"template": {"spec": {"containers": [container]}}}
    )
    return notebook | {"metadata": notebook["metadata"] | {"annotations": annotations}}
