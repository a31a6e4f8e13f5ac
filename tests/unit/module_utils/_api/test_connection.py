import base64
import importlib
import json

import pytest
import yaml

from plugins.module_utils._api import connection
from plugins.module_utils._api.connection import CONNECTION_SPEC, connection_options, resolve, secrets_of
from plugins.module_utils._api.endpoint import Login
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


def reached(options, environ):
    found = resolve(options, environ)
    return found.server, found.log_in().authorization


def test_the_order_of_precedence(environ, save, tmp_path, monkeypatch):
    assert reached({}, environ) == ("https://home.example.com", "Bearer token-of-home")

    monkeypatch.setattr(connection, "SERVICE_ACCOUNT", str(tmp_path))
    save("token", "token-of-pod\n")
    save("ca.crt", "pem")
    environ |= {"KUBERNETES_SERVICE_HOST": "pod.example.com", "KUBERNETES_SERVICE_PORT": "443"}
    assert reached({}, environ) == ("https://pod.example.com:443", "Bearer token-of-pod")

    environ["K8S_AUTH_KUBECONFIG"] = save("variable", kubeconfig("variable"))
    assert reached({}, environ)[0] == "https://variable.example.com"
    assert reached({"kubeconfig": kubeconfig("option")}, environ)[0] == "https://option.example.com"
    assert reached({"kubeconfig": ""}, environ)[0] == "https://pod.example.com:443"

    environ |= {"K8S_AUTH_HOST": "api.example.com:6443/", "K8S_AUTH_API_KEY": "given\n"}
    assert reached({}, environ) == (HOST, "Bearer given")


def test_a_token_without_a_host_replaces_the_kubeconfigs_user_whole():
    user = {"client-certificate-data": PEM, "client-key-data": PEM, "exec": {"command": "never-run"}, "as": "root"}

    found = resolve({"kubeconfig": kubeconfig(**user)}, {"K8S_AUTH_API_KEY": "given"})

    assert (found.server, found.log_in(), found.impersonate_user) == (
        "https://home.example.com",
        Login("Bearer given"),
        "",
    )


def test_the_default_kubeconfigs_credentials_go_to_no_other_host(environ):
    assert reached({"host": HOST}, environ) == (HOST, "")
    assert reached({"host": "home.example.com"}, environ)[1] == "Bearer token-of-home"


def test_joined_kubeconfigs_are_merged_as_kubectl_does(save):
    first = save("first", kubeconfig(tokenFile="beside"))
    second = kubeconfig("other")
    second["users"] += kubeconfig()["users"]
    save("beside", "from-a-file")
    environ = {"KUBECONFIG": f"/does/not/exist:{first}:{save('second', second)}"}

    assert reached({}, environ) == ("https://home.example.com", "Bearer from-a-file")
    assert reached({"context": "other"}, environ)[1] == "Bearer token-of-other"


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
    [("users:\n- token: SECRET: x\n", "not valid YAML at line 2"), ("$ANSIBLE_VAULT;1.1;AES256\n", "is encrypted")],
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
