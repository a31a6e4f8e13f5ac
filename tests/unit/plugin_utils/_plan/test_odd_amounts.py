"""An amount that a server takes, and that is most likely a slip, in a kind that manifests could always hold."""

from tests.unit.plugin_utils._plan.planning import job, owned, plan_of, queue, said, site, thing


def test_it_is_a_warning_in_a_cron_job_and_an_error_in_a_job():
    objects, run = site(queue("a", 4)), job("run", "a", {"memory": "512m"})
    nightly = thing("CronJob", "nightly", "lab", api="batch/v1", spec={"jobTemplate": {"spec": run["spec"]}})
    plan = plan_of(owned(*objects), [*objects, nightly])
    assert said(plan, "error") == []
    assert "ambiguous-value:CronJob/lab/nightly" in said(plan, "warning")
    assert said(plan_of(owned(*objects), [*objects, run]), "error") == ["ambiguous-value:Job/lab/run"]
