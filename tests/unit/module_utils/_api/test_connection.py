import base64
import importlib
import json
import sys
import tempfile
from types import SimpleNamespace
from unittest import mock

import pytest
import yaml
from kubernetes.config.kube_config import KubeConfigLoader

from plugins.module_utils._api import connection, transport
from plugins.module_utils._api.connection import CONNECTION_SPEC, connection_options, resolve, secrets_of
from plugins.module_utils._k8s.errors import BadInput

HOST = "https://api.example.com:6443"
PEM = base64.b64encode(b"pem").decode()


def kubeconfig(name="home", cluster=None, **user):
    return {
        "current-context": name,
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "clusters": [{"name": name, "cluster": {"server": f"https://{name}.example.com", **(cluster or {})}}],
        "users": [{"name": name, "user": user or {"token": f"token-of-{name}"}}],
    }


@pytest.fixture
def save(tmp_path):
    def saved(name, content):
        (tmp_path / name).write_text(content if isinstance(content, str) else yaml.safe_dump(content))
        return str(tmp_path / name)

    return saved


@pytest.fixture
def environ(save):
    return {"KUBECONFIG": save("default", kubeconfig())}


def sent_by(found):
    """The headers of a request, which goes nowhere, and the configuration of its connection."""
    with mock.patch.object(transport, "_pool_for") as pool_for:
        send = pool_for.return_value.request_encode_url
        send.return_value = SimpleNamespace(status=200, data=b"{}", headers={})
        sender = transport.Transport(found, transport.Patience())
        sender.request("GET", "/version", "read the version")
    return send.call_args.kwargs["headers"], sender.configuration


def credentials_of(found):
    headers, configuration = sent_by(found)
    return headers.get("Authorization", ""), configuration.cert_file, configuration.key_file


def server_and_login(options, environ):
    found = resolve(options, environ)
    return found.server, credentials_of(found)[0]


def test_the_order_of_precedence(environ, save, tmp_path, monkeypatch):
    assert server_and_login({}, environ) == ("https://home.example.com", "Bearer token-of-home")

    monkeypatch.setattr(connection, "SERVICE_ACCOUNT", str(tmp_path))
    save("token", "token-of-pod\n")
    save("ca.crt", "pem")
    environ |= {"KUBERNETES_SERVICE_HOST": "pod.example.com", "KUBERNETES_SERVICE_PORT": "443"}
    assert server_and_login({}, environ) == ("https://pod.example.com:443", "Bearer token-of-pod")

    environ["K8S_AUTH_KUBECONFIG"] = save("variable", kubeconfig("variable"))
    assert server_and_login({}, environ)[0] == "https://variable.example.com"
    assert server_and_login({"kubeconfig": kubeconfig("option")}, environ)[0] == "https://option.example.com"
    assert server_and_login({"kubeconfig": ""}, environ)[0] == "https://pod.example.com:443"

    environ |= {"K8S_AUTH_HOST": "api.example.com:6443/", "K8S_AUTH_API_KEY": "given\n"}
    assert server_and_login({}, environ) == (HOST, "Bearer given")


def test_a_token_without_a_host_replaces_the_kubeconfigs_user_whole():
    user = {"client-certificate-data": PEM, "client-key-data": PEM, "exec": {"command": "never-run"}, "as": "root"}

    found = resolve({"kubeconfig": kubeconfig(**user)}, {"K8S_AUTH_API_KEY": "given"})

    assert (found.server, credentials_of(found), sent_by(found)[0].get("Impersonate-User")) == (
        "https://home.example.com",
        ("Bearer given", None, None),
        None,
    )


def test_the_default_kubeconfigs_credentials_go_to_no_other_host(environ):
    assert server_and_login({"host": HOST}, environ) == (HOST, "")
    assert server_and_login({"host": "home.example.com"}, environ)[1] == "Bearer token-of-home"


def test_joined_kubeconfigs_are_merged_as_kubectl_does(save):
    first = save("first", kubeconfig(tokenFile="beside"))
    second = kubeconfig("other")
    second["users"] += kubeconfig()["users"]
    save("beside", "from-a-file")
    environ = {"KUBECONFIG": f"/does/not/exist:{first}:{save('second', second)}"}

    assert server_and_login({}, environ) == ("https://home.example.com", "Bearer from-a-file")
    assert server_and_login({"context": "other"}, environ)[1] == "Bearer token-of-other"


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(kubeconfig(), indent="\t"),
        yaml.safe_dump(kubeconfig()) + "---\n",
        yaml.safe_dump(kubeconfig() | {"users": kubeconfig()["users"] + kubeconfig(token="second")["users"]}),
    ],
    ids=["json with tabs", "an empty second document", "a name twice"],
)
def test_an_untidy_kubeconfig_is_read(save, text):
    for source in (save("config", text), next(yaml.safe_load_all(text.expandtabs()))):
        assert server_and_login({"kubeconfig": source}, {}) == ("https://home.example.com", "Bearer token-of-home")


@pytest.mark.parametrize("persist", [True, False])
def test_a_refreshed_token_is_saved_in_the_users_file_only_if_asked(save, tmp_path, monkeypatch, persist):
    def refresh(loader, provider):
        provider["config"].value["id-token"] = "fresh"

    monkeypatch.setattr(KubeConfigLoader, "_refresh_oidc", refresh)
    expired = "e30." + base64.urlsafe_b64encode(b'{"exp":1}').decode() + ".signature"
    config = kubeconfig(**{"auth-provider": {"name": "oidc", "config": {"id-token": expired}}})
    users = yaml.safe_dump({"users": config.pop("users")})
    paths = f"{save('config', config)}:{save('users', users)}"

    assert server_and_login({"kubeconfig": paths, "persist_config": persist}, {})[1] == "Bearer fresh"
    assert (tmp_path / "users").read_text() == (users.replace(expired, "fresh") if persist else users)
    assert yaml.safe_load((tmp_path / "config").read_text()) == config


def test_a_users_files_are_looked_for_beside_the_file_that_has_the_user(save, tmp_path):
    (tmp_path / "users").mkdir()
    config = kubeconfig(**{"client-certificate": "own.pem", "client-key": "own.pem", "client-key-data": ""})
    users, own = save("users/config", {"users": config.pop("users")}), save("users/own.pem", "pem")

    assert credentials_of(resolve({}, {"KUBECONFIG": f"{users}:{save('config', config)}"})) == ("", own, own)


@pytest.mark.parametrize("empty", ["", "# nothing yet\n"])
def test_an_empty_kubeconfig_among_others_is_passed_over_also_for_a_plugin(save, empty):
    version = "client.authentication.k8s.io/v1"
    answer = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": {"token": "of-the-plugin"}})
    config = save("config", kubeconfig(exec={"apiVersion": version, "command": "echo", "args": [answer]}))

    assert server_and_login({}, {"KUBECONFIG": f"{save('empty', empty)}:{config}"})[1] == "Bearer of-the-plugin"
    with pytest.raises(BadInput, match="no current context"):
        resolve({}, {"KUBECONFIG": save("empty", empty)})


def test_a_pod_that_ignores_kubeconfig_says_so(environ, save, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "SERVICE_ACCOUNT", str(tmp_path))
    save("token", "token-of-pod")
    pod = {"KUBERNETES_SERVICE_HOST": "pod.example.com", "KUBERNETES_SERVICE_PORT": "443"}

    (warning,) = resolve({}, pod | environ).warnings

    assert "KUBECONFIG is ignored" in warning
    assert "https://pod.example.com:443" in warning
    assert resolve({}, pod).warnings == resolve({}, environ).warnings == ()
    assert resolve({"context": "home"}, pod | environ).warnings == ()


def test_a_token_file_beats_a_token_and_is_read_for_each_login(save):
    found = resolve({"kubeconfig": kubeconfig(token="stale", tokenFile=save("token", "first"))}, {})
    assert credentials_of(found)[0] == "Bearer first"
    save("token", "second")
    assert credentials_of(found)[0] == "Bearer second"


def test_a_password_is_sent_in_utf8():
    sent = server_and_login({"host": HOST, "username": "me", "password": "€"}, {})[1]
    assert sent == f"Basic {base64.b64encode('me:€'.encode()).decode()}"


def test_a_key_is_on_disk_only_during_a_login(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    found = resolve({"kubeconfig": kubeconfig(**{"client-certificate-data": PEM, "client-key-data": PEM})}, {})

    for _login in range(2):
        with found.logged_in():
            assert [(file.read_text(), file.stat().st_mode & 0o777) for file in tmp_path.iterdir()] == [("pem", 0o600)]
        assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("user", "said"),
    [
        ({"client-key-data": "SECRET"}, "not base64-encoded PEM"),
        ({"client-key-data": "SECRET", "exec": {}, "auth-provider": {"name": "none"}}, "not base64-encoded PEM"),
        ({"client-key": "-----BEGIN\nSECRET"}, "client-key must be the path of a file"),
        ({"tokenFile": "/does/not/exist"}, "Cannot read the kubeconfig's tokenFile from /does/not/exist"),
    ],
)
def test_credentials_that_cannot_be_loaded_are_not_quoted(user, said):
    with pytest.raises(BadInput, match=said) as failure:
        credentials_of(resolve({"kubeconfig": kubeconfig(**user)}, {}))
    assert "SECRET" not in str(failure.value)


def test_a_missing_kubernetes_package_is_named(environ, monkeypatch):
    monkeypatch.setitem(sys.modules, "kubernetes", None)
    with pytest.raises(BadInput, match=r"package kubernetes cannot be imported.*requirements\.txt"):
        resolve({}, environ)


@pytest.mark.parametrize(
    ("options", "variables", "verified"),
    [
        ({}, {}, True),
        ({}, {"K8S_AUTH_VERIFY_SSL": "False"}, False),
        ({}, {"K8S_AUTH_VALIDATE_CERTS": "no"}, False),
        ({"verify_ssl": True}, {"K8S_AUTH_VERIFY_SSL": "False"}, True),
        ({"kubeconfig": kubeconfig(cluster={"insecure-skip-tls-verify": True})}, {}, False),
        ({"kubeconfig": kubeconfig(cluster={"insecure-skip-tls-verify": True}), "validate_certs": True}, {}, True),
    ],
)
def test_tls_is_verified_unless_turned_off(environ, options, variables, verified):
    assert resolve(options, environ | variables).verify is verified


@pytest.mark.parametrize(
    ("host", "options", "variables", "proxy"),
    [
        (HOST, {}, {"HTTPS_PROXY": "general:3128"}, "http://general:3128"),
        (HOST, {"proxy": "http://own"}, {"HTTPS_PROXY": "general", "NO_PROXY": "*"}, "http://own"),
        (HOST, {}, {"https_proxy": "general", "no_proxy": "a.test, .example.com"}, ""),
        (HOST, {"proxy": "http://own", "no_proxy": "api.example.com:6443"}, {}, ""),
        (HOST, {"proxy": "http://own", "no_proxy": "ample.com"}, {}, "http://own"),
        ("192.0.2.7", {}, {"K8S_AUTH_PROXY": "own", "K8S_AUTH_NO_PROXY": "192.0.2.0/24"}, ""),
        ("127.0.0.1:6443", {}, {"HTTPS_PROXY": "general"}, ""),
    ],
)
def test_which_proxy_is_used(host, options, variables, proxy):
    assert resolve({"host": host, "api_key": "token", **options}, variables).proxy == proxy


@pytest.mark.parametrize(
    ("options", "variables", "said"),
    [
        ({"kubeconfig": "/does/not/exist"}, {}, "no kubeconfig at /does/not/exist"),
        ({"context": "typo"}, {}, "no context 'typo'. It has: home"),
        ({"kubeconfig": {"contexts": 3}}, {}, "no current context"),
        ({"kubeconfig": json.dumps(kubeconfig(token="SECRET"))}, {}, "must be a path or a dictionary"),
        ({"kubeconfig": kubeconfig() | {"users": [{"token": "SECRET"}]}}, {}, "is malformed"),
        ({"kubeconfig": kubeconfig() | {"users": []}}, {}, "no user 'home'. It has: none"),
        ({"host": "https://me:SECRET@api.example.com"}, {}, "holds a user name"),
        ({"host": "ftp://api.example.com"}, {}, "is not the address of an API server"),
        ({"host": "api.example.com:port"}, {}, "is not the address of an API server"),
        ({"client_cert": "a", "api_key": "SECRET"}, {}, "Only one of client_cert and client_key"),
        ({"ca_cert": "-----BEGIN\nSECRET"}, {}, "looks like its content"),
        ({"impersonate_groups": ["a"]}, {}, "without impersonate_user"),
        ({}, {"K8S_AUTH_VERIFY_SSL": "flase"}, "Set it to true or false"),
    ],
)
def test_bad_options_are_explained_without_their_secrets(environ, options, variables, said):
    with pytest.raises(BadInput, match=said) as failure:
        resolve(options, environ | variables)
    assert "SECRET" not in str(failure.value)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("users:\n- token: SECRET: x\n", "not valid YAML at line 2"),
        ("$ANSIBLE_VAULT;1.1;AES256\n", "is encrypted"),
        ("SECRET", "is not a kubeconfig"),
        ("{current-context: a, contexts: [{token: SECRET}, {token: SECRET}]}", "is malformed"),
    ],
)
def test_a_kubeconfig_that_cannot_be_read_is_not_quoted(save, text, said):
    with pytest.raises(BadInput, match=said) as failure:
        resolve({"kubeconfig": save("broken", text)}, {})
    assert "SECRET" not in str(failure.value)


def test_only_the_secrets_of_a_kubeconfig_are_secret():
    options = {"kubeconfig": kubeconfig(), "proxy": "http://me:word@proxy:3128", "api_key": "key"}
    assert secrets_of(options) == {"token-of-home", "word", "key"}


def test_an_action_passes_on_only_what_was_given():
    assert connection_options({"verify_ssl": False, "host": None, "layout": {}}) == {"validate_certs": False}


def test_the_documentation_has_every_option():
    fragment = importlib.import_module("plugins.doc_fragments.connection").ModuleDocFragment
    documented = yaml.safe_load(fragment.DOCUMENTATION)["options"]

    def outline(options):
        return {name: (option["type"], option.get("aliases")) for name, option in options.items()}

    assert outline(documented) == outline(CONNECTION_SPEC)
