from itertools import combinations

import pytest
import yaml

from plugins.plugin_utils._playbooks.operator import installing, upgrading
from tests.sandbox.programs import ROOT
from tests.unit.plugin_utils._playbooks.variables import reading

STEPS = ("cert-manager", "jobset", "migration", "operator", "release", "settings", "migration-end")
MIGRATION = ["migration", "operator", "settings", "migration-end"]


def tasks_of(choose, pending, configures_first=False, check=False):
    """The module of each task in the chosen files, or the word gate."""
    plan = {"pending": pending, "scheduler": {"version": "0.18"}, "_migration": {"configures_first": configures_first}}
    folder = ROOT / "roles/kueue_operator/tasks" / choose.__name__
    tasks = (
        task for name in choose(reading(), plan, check) for task in yaml.safe_load((folder / f"{name}.yml").read_text())
    )
    modules = ((key, options) for task in tasks for key, options in task.items() if "." in key)
    return " ".join(
        "gate" if (options or {}).get("tasks_from") == "_gate" else key.rpartition(".")[2] for key, options in modules
    )


@pytest.mark.parametrize("configures_first", [False, True])
def test_each_step_of_an_installation_passes_the_gate_whatever_else_is_pending(configures_first):
    gated = {
        "cert-manager": "gate olm_operator",
        "jobset": "gate olm_operator",
        "migration": "gate kueue_config migration" if configures_first else "gate migration",
        "operator": "gate olm_operator",
        "release": "gate upstream_release",
        "settings": "gate kueue_config",
        "migration-end": "migration",  # it deletes only the migration's own record
    }
    for pending in (list(some) for count in (0, 1, 2, len(STEPS)) for some in combinations(STEPS, count)):
        expected = " ".join(gated[step] for step in STEPS if step in (*pending, "settings"))
        assert tasks_of(installing, pending, configures_first) == expected


def test_a_check_does_not_configure_a_release_that_is_not_there_yet():
    assert tasks_of(installing, ["release", "settings"], check=True) == "gate upstream_release"
    assert tasks_of(installing, ["operator"], check=True) == "gate olm_operator gate kueue_config"


@pytest.mark.parametrize(
    ("pending", "options", "expected"),
    [
        ([], {}, "debug"),
        (["operator"], {}, "debug gate checkpoint olm_operator kueue_config"),
        (["release", "settings"], {}, "debug gate checkpoint upstream_release gate kueue_config"),
        (MIGRATION, {}, "debug gate checkpoint migration gate olm_operator gate kueue_config migration"),
        (
            MIGRATION,
            {"configures_first": True},
            "debug gate checkpoint kueue_config migration gate olm_operator gate kueue_config migration",
        ),
        (MIGRATION, {"check": True}, "debug gate checkpoint migration olm_operator gate kueue_config migration"),
    ],
)
def test_an_upgrade_passes_the_gate_before_its_first_write_and_after_each_wait(pending, options, expected):
    assert tasks_of(upgrading, pending, **options) == expected
