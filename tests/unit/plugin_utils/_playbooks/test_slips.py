import pytest
from ansible.parsing.splitter import parse_kv

from plugins.plugin_utils._playbooks.approval import artifact_name
from plugins.plugin_utils._playbooks.slips import check
from tests.unit.plugin_utils._playbooks.variables import host_with, reading

HASH = "ab" * 32
RELEASED = f"sha256:{HASH}"
DIGEST = f"{RELEASED}.{'g' * 44}.0"
OTHER = DIGEST.replace("ab", "cd")
ARTIFACT = artifact_name(reading(inventory_hostname="a"))


def checked(variables, writes=True):
    warnings = []
    return check(host_with(variables, warnings), writes), warnings


@pytest.mark.parametrize(
    "variables",
    [
        {"kueue_digest": DIGEST},
        {"kueue_digest": RELEASED},
        {"kueue_digest": HASH},
        {"kueue_digest": RELEASED[:20]},
        {"kueue_digest": "{{ undefined }}"},
        {"kueue_plan": HASH.upper()},
        {"kueue_x": DIGEST.removeprefix("sha256:")},
        {"kueue_x": f"Digest: {DIGEST}\n"},
        {"kueue_x": "{{ mine }}", "mine": DIGEST},
        {"kueue_x": {"b": "{{ undefined }}", "a": [{"digest": DIGEST}]}},
        {"kueue_digest": DIGEST, "kueue_approved_digest": OTHER},
        {"kueue_digest": DIGEST, "kueue_approved_digest": DIGEST, "kueue_queues_approved_digest": OTHER},
        {"kueue_digest": DIGEST, "kueue_reports": "{{ kueue_digest }}"},
        {"kueue_digest": DIGEST, ARTIFACT: {"digest": DIGEST, "installation_digest": RELEASED}},
        {"approved_digest": RELEASED},
        {"keueu_approved_digest": DIGEST},
        {"KUEUE_APPROVED_DIGEST": DIGEST},
        {"kueue-approved-digest": DIGEST},
        {"digest": DIGEST},
        {"kueue_image_digest": DIGEST},
        {"kueue_checksum": RELEASED},
        {"kueue_plan_checksum": RELEASED},
        {"kueue_approved_release_digest": RELEASED},
    ],
    ids=str,
)
def test_a_stray_digest_stops_a_run_that_writes_and_is_a_warning_in_any_other(variables):
    name = next(iter(variables))
    refusal, warnings = checked(variables)
    assert (refusal.split()[0], warnings) == (name, [])
    no_refusal, (warning,) = checked(variables, writes=False)
    assert (no_refusal, warning.split()[0]) == ("", name)
    assert all("kueue_approved_digest" in text and "abab" not in text.lower() for text in (refusal, warning))


@pytest.mark.parametrize("text", ["kueue_approved_digest: {}", "kueue_approved_digest = {}", "{}"])
@pytest.mark.parametrize("digest", [DIGEST, RELEASED])
def test_so_does_an_extra_variable_that_ansible_could_not_split(text, digest):
    refusal, warnings = checked(parse_kv(text.format(digest)))
    assert (refusal.startswith("Text after -e that is not NAME=VALUE holds"), warnings) == (True, [])


def test_so_does_a_bare_hash_in_such_text_if_that_speaks_of_a_digest():
    assert checked(parse_kv(f"kueue_approved_digest: {HASH}"))[0].startswith("Text after -e")
    assert checked(parse_kv(f"commit: {HASH}")) == ("", [])


@pytest.mark.parametrize(
    "variables",
    [
        {"_raw_params": "other words"},
        {"kueue_approved_digest": DIGEST, "kueue_layout": "a.yml"},
        {"kueue_approved_digest": "{{ kueue_digests[inventory_hostname] }}", "kueue_digests": {"a": DIGEST}},
        {"kueue_queues_approved_digest": "{{ mine }}", "mine": "{{ kueue_digest }}", "kueue_digest": DIGEST},
        {"kueue_approved_digest": DIGEST, "kueue_digests": [OTHER, DIGEST]},
        {"kueue_layout": "{{ kueue_mine }}", "kueue_mine": "a.yml"},
        {ARTIFACT: {"digest": DIGEST}, "kueue_plan_other_0123abcd": {"digest": OTHER}},
        {"kueue_queues_result": {"plan": {"digest": DIGEST}}},
        {"kueue_preview": {"changed": False, "failed": False, "plan": {"digest": DIGEST}}},
        {"image_digest": RELEASED, "digest": RELEASED, "approved_image_digest": RELEASED},
    ],
    ids=str,
)
def test_what_is_read_or_is_none_of_our_business_passes_in_silence(variables):
    assert checked(variables) == ("", [])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("kueue_image", f"quay.io/a/b@{RELEASED}"),
        ("kueue_image", {"name": "quay.io/a/b", "digest": RELEASED}),
        ("kueue_image_digest", RELEASED),
        ("kueue_image_digest", "{{ undefined }}"),
        ("kueue_cli_checksum", RELEASED),
        ("kueue_manifest_sha256", HASH),
        ("kueue_git_sha", HASH[:40]),
        ("kueue_secret", HASH),
        ("kueue_dest_folder", "{{ undefined }}"),
        ("kueue_digest", ""),
        ("kueue_digest", None),
    ],
)
def test_any_other_unknown_variable_is_only_a_warning(name, value):
    refusal, (warning,) = checked({name: value})
    assert (refusal, warning.startswith(f"{name} is not a variable of gpuops.kueue")) == ("", True)


@pytest.mark.parametrize("text", ["kueue_fail_on: refused", "kueue_layout=a.yml kueue_pace gradual"])
def test_an_option_that_ansible_could_not_split_is_a_warning(text):
    refusal, (warning,) = checked(parse_kv(text))
    assert (refusal, warning.startswith("Text after -e that is not NAME=VALUE has no effect")) == ("", True)
