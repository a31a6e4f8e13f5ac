"""Resource transformations and DRA: what work is charged, and what a change of that does."""

import pytest

from plugins.module_utils._install.changes import resource_changes
from plugins.module_utils._install.frameworks import Build
from plugins.module_utils._install.options import DesiredSettings
from plugins.module_utils._k8s.errors import BadInput
from plugins.module_utils._k8s.snapshot import Snapshot
from plugins.module_utils._kueue.settings import configuration_in
from plugins.module_utils._kueue.workload_objects import trim_workload
from plugins.module_utils._snapshot.reading import TRIMS
from plugins.plugin_utils._inputs.installation import installations_of, read_installation
from tests.unit.plugin_utils._doctor.examining import diagnosis_of
from tests.unit.plugin_utils._plan.features import (
    PREEMPTS,
    SERVED,
    entry,
    kueue_resource,
    settings,
    states,
    steps_of,
    verdict,
    victims,
)
from tests.unit.plugin_utils._plan.planning import (
    finding,
    job,
    owned,
    plan_of,
    queue,
    running,
    said,
    site,
    thing,
    waiting,
)

GPU, MIG, MEMORY, DRA = "nvidia.com/gpu", "nvidia.com/mig-1g.10gb", "example.com/gpu-memory", "resource.k8s.io/v1"
AS_MEMORY = {"transformations": [{"input": MIG, "strategy": "Replace", "outputs": {MEMORY: 10}}]}
MAPPED = {"deviceClassMappings": [{"name": GPU, "deviceClassNames": ["gpu.example.com"]}]}
WITH_DEVICES = {"served": SERVED | {"ResourceClaimTemplate": DRA, "DeviceClass": DRA}}


def gpus(**quota):
    return site(queue("a", quota={"plain": {"cpu": 8, GPU: 4, **quota}}, preemption=PREEMPTS))


def template(request=None, api=DRA, namespace="lab", **exactly):
    request = request or {"exactly": {"deviceClassName": "gpu.example.com", **exactly}}
    spec = {"spec": {"devices": {"requests": [{"name": "gpu", **request}]}}}
    return thing("ResourceClaimTemplate", "gpu", namespace, api=api, spec=spec)


def claiming(obj, **source):
    pod = obj["spec"].get("template") or obj["spec"]["podSets"][0]["template"]
    pod["spec"]["resourceClaims"] = [{"name": "gpu", **(source or {"resourceClaimTemplateName": "gpu"})}]
    return obj


def usage_after(snapshot, submitted, **options):
    (step,) = steps_of(snapshot, {"submit": submitted}, **options)
    return step["cluster_queues"]["a"]["usage"].get("plain", {}), step["unmodelled"]


@pytest.mark.parametrize(
    ("rule", "version", "charge", "unmodelled"),
    [
        ({"input": "cpu", "outputs": {MEMORY: 4}}, "0.18.3", {"cpu": "500m", MEMORY: "2", GPU: "2"}, []),
        ({"input": "cpu", "outputs": {MEMORY: 4}}, "0.18.2", {"cpu": "500m", MEMORY: "4", GPU: "2"}, []),
        (
            {"input": "cpu", "multiplyBy": GPU, "outputs": {MEMORY: 4}},
            "0.18.5",
            {"cpu": "500m", MEMORY: "4", GPU: "2"},
            [],
        ),
        (
            {"input": "cpu", "multiplyBy": GPU, "outputs": {MEMORY: 4}},
            "0.18.4",
            {"cpu": "1", MEMORY: "4", GPU: "2"},
            [],
        ),
        ({"input": GPU, "strategy": "Replace", "outputs": {"cpu": 1}}, "0.18.5", {"cpu": "2500m"}, []),
        (
            {"input": GPU, "strategy": "Replace", "outputs": {"cpu": 1}},
            "0.18.4",
            {"cpu": "2500m"},
            ["ResourceTransformations"],
        ),
    ],
)
def test_a_transformation_follows_the_release(rule, version, charge, unmodelled):
    snapshot = [*gpus(**{MEMORY: 40}), settings(resources={"transformations": [rule]})]
    submitted = waiting("w", "a", requests={"cpu": "500m", GPU: 2})
    assert usage_after(snapshot, submitted, scheduler={"version": version}) == (charge, unmodelled)


def test_a_new_transformation_lets_waiting_work_evict():
    work = [running("old", "a", requests={MEMORY: 40}), waiting("new", "a", priority=9, requests={MIG: 1})]
    plan = plan_of([*gpus(**{MEMORY: 40}), settings(), *work], [settings(resources=AS_MEMORY)])
    assert said(plan, "risk") == ["evicts-running-work:ClusterQueue/a"]
    assert (victims(plan.data["impact"]), plan.data["impact"]["unmodelled"]) == (["old"], [])


def test_taking_a_transformation_away_strands_waiting_work():
    work = [running("old", "a", requests={MEMORY: 40}), waiting("new", "a", requests={MIG: 1})]
    plan = plan_of([*gpus(**{MEMORY: 40}), settings(resources=AS_MEMORY), *work], [settings()])
    assert MIG in finding(plan, "strands-pending-work").message


def test_running_work_keeps_its_old_charge_so_its_quota_is_handed_out_again():
    snapshot = [*gpus(**{MEMORY: 40, MIG: 4}), settings(), running("old", "a", requests={MIG: 4})]
    plan = plan_of(snapshot, [settings(resources=AS_MEMORY)])
    assert finding(plan, "uncounts-running-work").workloads == ("Workload/lab/old",)


def test_a_transformation_of_what_nobody_requests_is_safe():
    plan = plan_of([*gpus(), settings(), running("old", "a")], [settings(resources=AS_MEMORY)])
    assert (verdict(plan), said(plan)) == ("safe", [])


def test_the_nodes_and_the_harm_go_by_what_a_pod_requests():
    node = thing("Node", "n", api="v1", status={"allocatable": {"cpu": "8", MIG: "1"}})
    urgent = waiting("urgent", "a", priority=9, requests={MEMORY: 40})
    snapshot = [*gpus(**{MEMORY: 40}), settings(resources=AS_MEMORY), node]
    first, second = steps_of(snapshot, {"submit": job("wide", "a", {MIG: 2})}, {"submit": urgent})
    assert "pod-fits-no-node" in [one["code"] for one in first["findings"]]
    assert [one["gpus"] for one in second["evictions"]] == [2]


@pytest.mark.parametrize("source", [settings(resources=MAPPED), kueue_resource(resources=MAPPED)])
@pytest.mark.parametrize("given_in", ["snapshot", "manifests"])
@pytest.mark.parametrize(
    "claim",
    [template(count=2), template({"deviceClassName": "gpu.example.com", "count": 2}, "resource.k8s.io/v1beta1")],
)
def test_a_claim_is_charged_as_its_class_is_mapped(source, given_in, claim):
    given = {"snapshot": [], "manifests": []} | {given_in: [source, claim]}
    submitted = claiming(job("j", "a", {"cpu": 1}, parallelism=2))
    found = usage_after([*gpus(), *given["snapshot"]], submitted, manifests=given["manifests"])
    assert found == ({"cpu": "2", GPU: "4"}, [])


@pytest.mark.parametrize(
    ("objects", "source", "reason"),
    [
        ([template(deviceClassName="other")], {}, "DeviceClassNotMapped"),
        ([template(namespace="elsewhere")], {}, "ClaimTemplateNotFound"),
        ([template(allocationMode="All")], {}, "ClaimNotSupported"),
        ([template(adminAccess=True)], {}, "ClaimNotSupported"),
        ([], {"resourceClaimName": "shared"}, "SharedClaim"),
    ],
)
def test_a_claim_that_cannot_be_charged_is_in_no_queue(objects, source, reason):
    snapshot = [*site(queue("a", 8, queueingStrategy="StrictFIFO")), settings(resources=MAPPED), *objects]
    _, step = steps_of(snapshot, {"submit": claiming(waiting("w", "a"), **source)}, {"submit": waiting("next", "a")})
    assert (entry(step, "w")["reason"], entry(step, "w")["permanent"]) == (reason, True)
    assert states(step)["next"] == "admitted"


def test_the_feature_gates_and_the_release_decide_whether_claims_count():
    snapshot, claim = [*gpus(), template()], claiming(waiting("w", "a"))
    assert usage_after([*snapshot, settings()], claim, scheduler={"version": "0.16"}) == ({"cpu": "1"}, [])
    off = settings(resources=MAPPED, featureGates={"KueueDRAIntegration": False})
    assert entry(steps_of([*snapshot, off], {"submit": claim})[0], "w")["reason"] == "DRADisabled"


def test_from_0_19_a_request_that_a_device_class_backs_is_charged_as_that():
    backing = thing("DeviceClass", "gpu.example.com", api=DRA, spec={"extendedResourceName": "example.com/gpu"})
    snapshot, submitted = [*gpus(), settings(resources=MAPPED)], waiting("w", "a", requests={"example.com/gpu": 3})
    assert usage_after([*snapshot, backing], submitted, scheduler={"version": "0.19"}) == ({GPU: "3"}, [])
    assert usage_after([*snapshot, backing], submitted, scheduler={"version": "0.18"}) == ({}, [])
    unseen = {"scheduler": {"version": "0.19"}, "seen": {"served": SERVED}}
    assert usage_after(snapshot, submitted, **unseen) == ({}, ["DynamicResourceAllocation"])


@pytest.mark.parametrize("missing", [settings(resources=MAPPED), template(count=4)])
def test_the_mapping_or_template_that_was_missing_sets_off_an_eviction(missing):
    there = [settings(), template(count=4)] if missing["kind"] == "ConfigMap" else [settings(resources=MAPPED)]
    work = [running("old", "a", requests={GPU: 1}), claiming(waiting("new", "a", priority=9))]
    plan = plan_of([*gpus(), *there, *work], [missing], seen=WITH_DEVICES)
    assert said(plan, "risk") == ["evicts-running-work:ClusterQueue/a"]
    assert (victims(plan.data["impact"]), plan.data["impact"]["unmodelled"]) == (["old"], [])


@pytest.mark.parametrize(
    ("objects", "seen", "source"),
    [
        ([settings(resources=MAPPED)], {"served": SERVED}, {"name": "as an old snapshot has it"}),
        ([settings(resources=MAPPED)], {"served": SERVED}, {}),
        ([settings(resources=MAPPED)], WITH_DEVICES | {"unseen": {"ResourceClaimTemplate": "forbidden"}}, {}),
        ([template()], WITH_DEVICES, {}),
        ([template()], {}, {}),
        ([settings(resources=MAPPED), template(namespace=None)], WITH_DEVICES, {}),
        ([settings(resources=MAPPED), template(selectors=[{"cel": {"expression": "true"}}])], WITH_DEVICES, {}),
    ],
)
def test_what_was_not_seen_is_an_estimate_that_names_the_possible_victims(objects, seen, source):
    work = [running("old", "a", requests={GPU: 1}), claiming(waiting("new", "a", priority=9), **source)]
    plan = plan_of([*owned(*gpus()), *objects, *work], gpus(cpu=9), seen=seen)
    assert plan.data["impact"]["unmodelled"] == ["DynamicResourceAllocation"]
    assert finding(plan, "evicts-running-work").workloads == ("Workload/lab/old",)


def test_the_doctor_names_the_class_or_else_quotes_kueue():
    stuck, served = claiming(waiting("w", "a")), WITH_DEVICES["served"]
    said_so = {"type": "QuotaReserved", "status": "False", "reason": "Inadmissible", "message": "is not mapped"}
    stuck = trim_workload(stuck | {"status": {"conditions": [said_so]}})
    (known,) = diagnosis_of(*gpus(), settings(), template(), stuck, served=served)["waiting"]
    (unknown,) = diagnosis_of(*gpus(), template(), stuck, served=served)["waiting"]
    assert known["reason"] == "DeviceClassNotMapped"
    assert unknown["kueue_message"] == "is not mapped"


def test_a_snapshot_keeps_no_configuration_of_a_driver():
    whole = template(count=2)
    whole["spec"]["spec"]["devices"]["config"] = [{"opaque": {"parameters": {"token": "secret"}}}]
    assert TRIMS["ResourceClaimTemplate"](whole) == template(count=2)


@pytest.mark.parametrize(
    ("sections", "words"),
    [
        ({"resources": {"transformations": [{"input": "a", "strategy": "Swap"}]}}, r"transformations\[0\].strategy"),
        ({"resources": {"transformations": [{"input": "a", "outputs": {"b": "much"}}]}}, "outputs"),
        ({"resources": {"transformations": [{"input": "a"}, {"input": "a"}]}}, "transforms a twice"),
        ({"resources": {"deviceClassMappings": MAPPED["deviceClassMappings"] * 2}}, "gpu.example.com twice"),
        ({"admissionFairSharing": {"resourceWeights": {"cpu": "heavy"}}}, "resourceWeights"),
    ],
)
def test_settings_that_kueue_would_not_start_with_are_refused(sections, words):
    with pytest.raises(BadInput, match=words):
        configuration_in(settings(**sections))


@pytest.mark.parametrize(
    ("was", "operator"),
    [
        ({}, {"device_class_mappings": [{"name": GPU, "device_class_names": ["gpu.example.com"]}]}),
        ({"resources": MAPPED}, {"device_class_mappings": []}),
        ({}, {"admission_fair_sharing": "Default"}),
    ],
)
def test_the_model_gets_the_settings_that_an_installation_writes(was, operator):
    live, build = kueue_resource(**was), Build(True, (0, 18))
    planned = resource_changes(live, DesiredSettings(operator=operator), build, bool)
    before, intended, findings = installations_of(Snapshot().changed([live]), planned.for_scheduler(build))
    assert (findings, intended.decides_unlike(before)) == ([], True)
    assert intended == read_installation(Snapshot().changed([live | {"spec": planned.after}]))


@pytest.mark.parametrize(
    ("offered", "resources", "code"),
    [({}, MAPPED, "resource-not-offered"), ({GPU: "4"}, AS_MEMORY, "gpus-in-no-quota")],
)
def test_nodes_and_quota_may_name_a_device_differently(offered, resources, code):
    node = thing("Node", "n", api="v1", status={"allocatable": {"cpu": "8", MIG: "7", **offered}})
    assert code in [one.code for one in plan_of([node, settings()], gpus(**{MEMORY: 70})).findings]
    assert code not in [
        one.code for one in plan_of([node, settings(resources=resources)], gpus(**{MEMORY: 70})).findings
    ]
