from plugins.module_utils._jobs.kinds import JOB_KINDS
from plugins.module_utils._jobs.references import REFERENCED_KINDS
from plugins.module_utils._k8s.kinds import KNOWN_KINDS, OBSERVED_KINDS, WORK_GROUPS, WRITTEN_KINDS, controlling_owner
from plugins.module_utils._snapshot.reading import TRIMS
from plugins.plugin_utils._inputs.schema.cluster_objects import OBSERVED
from plugins.plugin_utils._inputs.schema.kueue_objects import WRITTEN


def test_each_known_kind_is_read_from_a_cluster_and_checked_in_a_file():
    assert TRIMS.keys() == KNOWN_KINDS.keys()
    assert OBSERVED.keys() == OBSERVED_KINDS.keys()
    assert WRITTEN.keys() == WRITTEN_KINDS.keys()


def test_a_snapshot_reads_every_kind_of_job_and_all_that_jobs_name():
    groups = {kind: known.api_version.rpartition("/")[0] for kind, known in JOB_KINDS.items()}
    assert (
        groups | {kind: known.group for kind, known in REFERENCED_KINDS.items()} | {"CronJob": "batch"} == WORK_GROUPS
    )


def test_an_owner_that_is_no_controller_is_passed_over():
    owners = [{"name": "a"}, {"name": "b", "controller": False}, {"name": "c", "controller": True}]
    assert controlling_owner({"metadata": {"ownerReferences": owners}}) == owners[2]
    assert controlling_owner({"metadata": {"ownerReferences": owners[:2]}}) is None
    assert controlling_owner({"metadata": {}}) is None
