import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from plugins.module_utils._k8s.errors import BadInput
from plugins.module_utils._k8s.selectors import selects
from plugins.module_utils._kueue.settings import configuration_in, read_configuration, read_settings, read_spec
from tests.sandbox.objects import kueue_resource, manifest
from tests.sandbox.stand_in.rhbok_operand import config_map as operators_config_map

V1BETA1, V1BETA2 = ({"apiVersion": f"config.kueue.x-k8s.io/{version}"} for version in ("v1beta1", "v1beta2"))


def config_map(content):
    text = content if isinstance(content, str) else yaml.safe_dump(content)
    return manifest("ConfigMap", "settings", "home", data={"controller_manager_config.yaml": text})


def managed(read):
    names = ("team", "kube-system", "home", "stated")
    return [name for name in names if selects(read.managed_namespaces, {"kubernetes.io/metadata.name": name})]


@pytest.mark.parametrize("build", [(1, 2), (1, 4)])
@pytest.mark.parametrize("admission", [None, "Parallel", "Sequential"])
@pytest.mark.parametrize(("preemption", "label"), [("Classical", "None"), ("FairSharing", "QueueName")])
def test_the_resource_reads_as_the_file_that_its_operator_makes(build, admission, preemption, label):
    resource = kueue_resource(
        ["BatchJob", "RayJob"],
        preemption={"preemptionPolicy": preemption},
        workloadManagement={"labelPolicy": label},
        gangScheduling={"policy": "ByWorkload", "byWorkload": {"admission": admission}} if admission else {},
    )
    read = read_spec(resource["spec"])
    assert (read.preemption_policy, read.label_policy, read.gang_scheduling) == (preemption, label, str(admission))
    assert read_settings(operators_config_map(resource, build, "home"), None) == read


@pytest.mark.parametrize(
    ("head", "version", "section", "expected"),
    [
        (V1BETA1, None, {}, "None"),
        (V1BETA1, None, {"enable": True}, "Sequential"),
        (V1BETA1, None, {"enable": True, "blockAdmission": None}, "Sequential"),
        (V1BETA1, None, {"enable": True, "blockAdmission": False}, "Parallel"),
        (V1BETA2, None, None, "None"),
        (V1BETA2, (0, 14), {}, "Parallel"),
        (V1BETA2, None, {"blockAdmission": True}, "Sequential"),
        ({}, (0, 14), {}, "None"),
        ({}, (0, 15), {}, "Parallel"),
    ],
)
def test_a_section_is_switched_as_the_files_or_else_the_controllers_version_does(head, version, section, expected):
    assert read_configuration(head | {"waitForPodsReady": section}, version).gang_scheduling == expected


def test_without_a_selector_all_namespaces_but_the_systems_are_managed():
    assert managed(read_settings(config_map(V1BETA2), None)) == ["team", "stated"]
    assert managed(read_settings(config_map(V1BETA2 | {"namespace": "stated"}), None)) == ["team", "home"]


def test_a_framework_that_needs_pods_does_not_queue_plain_pods():
    assert read_configuration({"integrations": {"frameworks": ["deployment"]}}).frameworks == ["Deployment"]


def test_only_the_first_document_counts():
    assert read_settings(config_map("kind: Configuration\n---\nfairSharing: {}"), None).preemption_policy == "Classical"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("a: [", "not valid YAML"),
        ("# nothing", "not a Kueue Configuration"),
        ("[fairSharing]", "not a Kueue Configuration"),
        ("fairSharing: {}\nfairSharing:", "a key twice"),
        ("a: !!bool maybe", "YAML tag"),
        ("[" * 1000 + "]" * 1000, "nested too deeply"),
        ({"kind": "Other"}, "for kind"),
        ({"integrations": 4}, "for integrations"),
        ({"integrations": {"frameworks": [None]}}, r"integrations.frameworks\[0\]"),
        ({"manageJobsWithoutQueueName": "maybe"}, "manageJobsWithoutQueueName"),
        ({"featureGates": {"PartialAdmission": []}}, "featureGates.PartialAdmission"),
        ({"managedJobsNamespaceSelector": {"matchExpressions": [{"key": "a"}]}}, r"\[0\].operator"),
        (V1BETA2 | {"fairSharing": {"enable": False}}, "only v1beta1"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_malformed_file_is_named_and_counts_as_not_read(content, words):
    with pytest.raises(BadInput, match=f"in ConfigMap/home/settings .*{words}"):
        configuration_in(config_map(content))
    resource = kueue_resource()
    assert read_settings(config_map(content), None) is None
    assert read_settings(config_map(content), resource) == read_spec(resource["spec"])


WORDS = st.sampled_from(
    [
        *("apiVersion", "namespace", "integrations", "frameworks", "fairSharing", "enable", "preemptionStrategies"),
        *("managedJobsNamespaceSelector", "matchLabels", "matchExpressions", "key", "operator", "In", "values"),
        *("waitForPodsReady", "blockAdmission", "featureGates", "resources", "excludeResourcePrefixes"),
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.dictionaries(WORDS, VALUES, max_size=2))
def test_any_content_is_read_into_usable_settings_or_not_at_all(content):
    if read := read_settings(config_map(content), None):
        assert all(isinstance(name, str) for name in (*read.frameworks, *read.excluded_resource_prefixes))
        assert selects(read.managed_namespaces, {}) in (True, False)
