import pytest

from plugins.module_utils._install.options import SETTINGS_SPEC, settings_of
from plugins.module_utils._k8s.errors import BadInput


@pytest.mark.parametrize(
    "settings",
    [
        {"admission_fair_sharing": "Custom"},
        {"admission_fair_sharing": "Custom", "usage_half_life_seconds": 0},
        {"label_keys_to_copy": ["Team Name"]},
        {"external_frameworks": [{"group": "tekton.dev", "resource": "PipelineRun", "version": "v1"}]},
        {"device_class_mappings": [{"name": "gpu", "device_class_names": []}]},
        {"device_class_mappings": [{"name": name, "device_class_names": ["gpu"]} for name in "ab"]},
    ],
)
def test_what_the_schema_would_refuse_is_refused_without_it(settings):
    with pytest.raises(BadInput, match="operator_settings"):
        settings_of(dict.fromkeys(SETTINGS_SPEC) | {"operator_settings": settings})
