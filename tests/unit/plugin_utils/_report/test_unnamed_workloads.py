"""A report lists a finding's workloads unless its words name them all."""

from plugins.plugin_utils._report.findings import unnamed_workloads
from tests.unit.plugin_utils._plan.planning import finding, many, owned, plan_of, queue, running, site


def cut_under(count):
    cluster = [*owned(*site(queue("a", 9))), *many(running, "w", "a", count)]
    return finding(plan_of(cluster, site(queue("a", 1))), "over-quota").as_data()


def test_only_workloads_beyond_the_message_bring_a_list():
    assert unnamed_workloads(cut_under(5)) == ""
    assert "Workload/lab/w5" in unnamed_workloads(cut_under(6), most=10)


def test_the_subject_names_a_workload_too():
    assert unnamed_workloads({"subject": "Job/lab/a", "workloads": ["Job/lab/a"]}) == ""


def test_a_plan_saved_without_named_workloads_lists_them_all():
    saved = {key: value for key, value in cut_under(2).items() if key != "named_workloads"}
    assert unnamed_workloads(saved) == "Workload/lab/w0 and Workload/lab/w1"
