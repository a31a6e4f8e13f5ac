"""The options `namespace` and `variables`."""

import copy
import json

import pytest
import yaml

from plugins.module_utils._k8s.snapshot import Snapshot
from plugins.module_utils._kueue.installation import Installation
from plugins.plugin_utils._action.planning import written_input
from plugins.plugin_utils._inputs.files.locating import Files
from tests.unit.plugin_utils._inputs.loading import ROOT, each_site, only, options_of_site
from tests.unit.plugin_utils._plan.planning import (
    flavor,
    job,
    lab,
    local_queue,
    owned,
    plan_of,
    queue,
    request_for,
    said,
    site,
    thing,
)

CASE = ROOT / "tests" / "cases" / "objects-for-the-current-namespace.yaml"
SITE = site(queue("a", 4))
TEMPLATE = """\
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: ${POOL}}
spec:
  nodeLabels:
    ${DOMAIN}/pool: ${POOL}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: team-${TEAM}
spec:
  namespaceSelector: {}
  resourceGroups:
    - coveredResources: [memory]
      flavors:
        - name: "${POOL}"
          resources:
            - name: memory
              nominalQuota: ${GIBS}Gi
"""
VALUES = {"POOL": "h100", "DOMAIN": "example.com", "TEAM": 7, "GIBS": 1.5}


@pytest.fixture
def template(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "site.yml").write_text(TEMPLATE)
    return "site.yml"


def status(plan):
    return plan.data["verdict"]["status"]


def homeless(obj):
    return obj | {"metadata": {key: one for key, one in obj["metadata"].items() if key != "namespace"}}


def training(spec=None, **container):
    made = job("train", "a", {"cpu": 1})
    made["spec"]["template"]["spec"]["containers"][0] |= container
    made["spec"] |= spec or {}
    return made


def test_objects_for_the_current_namespace_are_planned_in_the_one_that_is_given():
    plan = plan_of([], [str(CASE)], namespace="shed")
    assert (status(plan), plan.data["impact"]["workloads"]["Job/shed/hammer"]["state"]) == ("safe", "admitted")


def test_without_a_namespace_each_object_is_refused_once_and_the_option_is_named():
    plan = plan_of([], [str(CASE)])
    assert [(one.subject, one.severity) for one in plan.findings] == [
        ("LocalQueue/shed", "error"),
        ("Job/hammer", "error"),
    ]
    assert all("`namespace`" in one.remedy and one.place.startswith(f"{CASE}:") for one in plan.findings)


@each_site
def test_a_real_site_is_planned_as_published(site):
    plan = plan_of([], [str(site)], **options_of_site(site))
    assert status(plan) == "safe"
    assert any(change.ref.kind == "ClusterQueue" for change in plan.changes)
    assert "${" not in json.dumps(plan.writes)


def test_only_a_namespaced_object_that_has_no_namespace_gets_it():
    others = [thing("ClusterRole", "r", api="rbac.authorization.k8s.io/v1"), thing("LimitRange", "l", api="v1")]
    given = [*SITE, homeless(local_queue("b", "a")), *others]
    before = copy.deepcopy(given)
    plan = plan_of([], given, namespace="here")
    assert {str(change.ref) for change in plan.changes} == {
        *("Namespace/lab", "ResourceFlavor/plain", "ClusterQueue/a", "LocalQueue/lab/a", "LocalQueue/here/b")
    }
    assert (plan.data["skipped"], given) == (["ClusterRole/r", "LimitRange/here/l"], before)


def test_the_options_give_the_digest_of_the_same_objects_written_out():
    templated = [lab(), flavor(), queue("a", "${CPUS}"), homeless(local_queue("a"))]
    plan = plan_of([], templated, namespace="lab", variables={"CPUS": 4})
    assert plan.data["digest"] == plan_of([], SITE).data["digest"]


def test_the_steps_of_a_what_if_take_both():
    steps = [
        {"submit": homeless(training({"parallelism": "${PODS}"})), "expect": {"admitted": ["lab/train"]}},
        {"delete": [{"kind": "Job", "name": "train"}]},
        {"apply": [queue("a", "${CPUS}")]},
    ]
    plan = plan_of(
        [], SITE, namespace="lab", variables={"PODS": "3", "CPUS": 1}, what_if=[{"name": "w", "steps": steps}]
    )
    submitted, deleted, _ = plan.data["what_if"][0]["steps"]
    assert (status(plan), submitted["workloads"]["Job/lab/train"]["pod_sets"]["main"]["count"]) == ("safe", 3)
    assert "Job/lab/train" not in deleted["workloads"]


def test_a_snapshot_takes_neither():
    plan = plan_of([homeless(local_queue("a"))], namespace="lab")
    assert only(plan.findings).remedy == "Name its namespace."


def test_values_go_into_names_keys_amounts_and_flow_mappings(template):
    made_flavor, made_queue = request_for([], [template], variables=VALUES).desired.objects.values()
    assert (made_flavor["metadata"]["name"], made_queue["metadata"]["name"]) == ("h100", "team-7")
    assert made_flavor["spec"]["nodeLabels"] == {"example.com/pool": "h100"}
    assert made_queue["spec"]["resourceGroups"][0]["flavors"][0]["resources"][0]["nominalQuota"] in ("1.5Gi", "1536Mi")


@pytest.mark.parametrize("variables", [None, {}, {"POOL": None}])
def test_one_error_lists_every_name_without_a_value_with_its_places(template, variables):
    what_if = [{"name": "w", "steps": [{"submit": training({"parallelism": "${PODS}"}, image="x:${TAG}")}]}]
    error = only(plan_of([], [template], variables=variables, what_if=what_if).findings)
    assert (error.severity, error.place, "`variables`" in error.remedy) == ("error", "site.yml:3", True)
    assert error.message == (
        "No value is given for ${POOL} at site.yml:3, site.yml:6 and site.yml:17; ${DOMAIN} at site.yml:6; "
        "${TEAM} at site.yml:11; ${GIBS} at site.yml:20; ${PODS} at what_if[0].steps[0].submit.spec.parallelism; "
        "${TAG} at what_if[0].steps[0].submit.spec.template.spec.containers[0].image."
    )


def test_a_label_that_is_called_env_is_no_shells():
    picky = training()
    picky["spec"]["template"]["spec"]["nodeSelector"] = {"env": "${STAGE}"}
    assert said(plan_of([], [*SITE, picky], variables={}), "error") == ["ambiguous-value:variables"]


def test_a_slip_in_case_is_pointed_out():
    error = only(plan_of([], site(queue("a", "${CPUS}")), variables={"cpus": 4}).findings)
    assert "${CPUS} (the option has cpus)" in error.message


@pytest.mark.parametrize(
    ("values", "place", "words"),
    [
        ({"GIBS": "1\n\nlots: "}, "site.yml:20", "nominalQuota"),
        ({"DOMAIN": "no domain"}, "site.yml:6", "no domain"),
        ({"TEAM": 1.10}, "site.yml:11", "Put the value of TEAM in quotes"),
        ({"${X}": "a"}, "variables.${X}", "without the ${ }"),
        ({"X": ["a"]}, "variables.X", "text or a number"),
    ],
)
def test_a_bad_value_is_an_error_at_its_line(template, values, place, words):
    error = only(plan_of([], [template], variables=VALUES | values).findings)
    assert (error.severity, error.place) == ("error", place)
    assert words in f"{error.message} {error.remedy}"


def test_a_bad_namespace_is_an_error_of_the_option():
    assert said(plan_of([], SITE, namespace="Team A")) == ["invalid-value:namespace"]


@pytest.mark.parametrize("variables", [None, {}, {"OTHER": "x"}])
def test_a_shells_own_variables_are_left_to_it(variables):
    shell = training(command=["sh", "-c", "cd ${HOME} && echo ${N:-1}"], env=[{"name": "P", "value": "${PATH}:/x"}])
    shell["metadata"]["annotations"] = {"note": "runs in ${HOME}"}
    script = thing("ConfigMap", "script", "lab", api="v1", data={"run.sh": "cd ${HOME}"})
    plan = plan_of([], [*SITE, shell, script], variables=variables)
    assert (status(plan), plan.findings) == ("safe", [])
    assert plan.data["impact"]["workloads"]["Job/lab/train"]["state"] == "admitted"


@pytest.mark.parametrize(
    ("variables", "text", "written"),
    [
        (None, "${A} $${A}", "${A} $${A}"),
        ({"A": "${B}", "B": "b"}, "${A} $${A} $A $(A)", "${B} ${A} $A $(A)"),
        ({"A": True}, "${A}", "true"),
        ({"A": ""}, "${A}", ""),
    ],
)
def test_what_is_written_of_free_text(variables, text, written):
    noted = flavor() | {"metadata": {"name": "plain", "annotations": {"note": text}}}
    plan = plan_of([], [noted], variables=variables)
    assert (plan.findings, plan.writes[0]["object"]["metadata"]["annotations"]) == ([], {"note": written})


@pytest.mark.parametrize(
    ("api", "kind", "spec"),
    [
        ("argoproj.io/v1alpha1", "Workflow", {"templates": [{"script": {"image": "${X}", "source": "cd ${HOME}"}}]}),
        ("tekton.dev/v1", "TaskRun", {"taskSpec": {"steps": [{"image": "${X}", "script": "cd ${HOME}"}]}}),
    ],
)
def test_the_script_of_a_pipelines_step_is_left_to_its_shell(api, kind, spec):
    pipeline = thing(kind, "build", "lab", {"kueue.x-k8s.io/queue-name": "a"}, api, spec=spec)
    assert said(plan_of([], [*SITE, pipeline], variables={"X": "ubi"}), "error") == []
    message = plan_of([], [*SITE, pipeline], variables={}).findings[0].message
    assert ("${X}" in message, "${HOME}" in message) == (True, False)


def test_a_job_that_is_simulated_with_a_placeholder_for_text_is_not_called_safe():
    doubtful = training()
    doubtful["spec"]["template"]["spec"]["tolerations"] = [{"key": "pool", "value": "${POOL}"}]
    plan = plan_of([], [*SITE, doubtful])
    assert (status(plan), said(plan)) == ("unverified", ["ambiguous-value:variables"])


def test_an_action_that_simulates_no_jobs_asks_for_nothing_of_theirs():
    manifests = [homeless(local_queue("${Q}", "a")), training({"parallelism": "${PODS}"})]
    options = {"layout": None, "manifests": manifests, "namespace": "lab", "variables": {"Q": "b"}}
    desired = written_input(options, Files(), Snapshot(), Installation(), 0)
    assert (list(map(str, desired.objects)), desired.findings) == (["LocalQueue/lab/b"], [])


EMPTY = ["", "\n", "\ufeff", "# later\n", "\t# later\r\n", "---\n", "---\n# later\n---\n...\n", "null", "{}", "[]"]


@pytest.mark.parametrize("text", EMPTY)
@pytest.mark.parametrize("name", ["later.yaml", "sub/later.json"])
def test_an_empty_file_in_a_folder_is_harmless(tmp_path, name, text):
    (tmp_path / "sub").mkdir()
    (tmp_path / name).write_text(text)
    (tmp_path / "site.yaml").write_text(yaml.safe_dump_all(SITE))
    plan = plan_of(owned(*SITE), [str(tmp_path)], prune=True)
    assert (plan.findings, plan.changes) == ([], [])


@pytest.mark.parametrize("text", [*EMPTY, "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n"])
@pytest.mark.parametrize("named", ["", "site.yaml"])
def test_an_input_that_is_wholly_empty_prunes_nothing(tmp_path, named, text):
    (tmp_path / "site.yaml").write_text(text)
    plan = plan_of(owned(*SITE), [str(tmp_path / named)], prune=True)
    assert (status(plan), plan.changes) == ("invalid", [])


def test_a_warning_about_a_job_does_not_let_an_input_without_queues_prune():
    nightly = thing("CronJob", "n", "lab", api="batch/v1", labels={"version": 1.10})
    plan = plan_of(owned(*SITE), [nightly], prune=True)
    assert "ambiguous-value:CronJob/lab/n" in said(plan, "warning")
    assert ("empty-input:prune" in said(plan, "error"), plan.changes) == (True, [])
