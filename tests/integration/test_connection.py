import base64
import json
import os
import select
import socket
import socketserver
import ssl
import subprocess
import sys
import tempfile
import threading
from datetime import datetime
from ipaddress import ip_address
from math import inf

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from plugins.module_utils._api.client import Client
from plugins.module_utils._api.connection import resolve
from plugins.module_utils._api.parallel import in_parallel
from plugins.module_utils._k8s.errors import BadInput, ClusterError, Forbidden, Unauthorized, Unavailable
from plugins.module_utils._snapshot.reading import read_snapshot
from tests.integration.planned_writes import BRISK, client_for, flavor
from tests.sandbox import fault_proxy as faults
from tests.sandbox.fault_proxy import FaultProxy
from tests.sandbox.objects import namespace
from tests.sandbox.programs import ROOT
from tests.sandbox.waiting import eventually

# Prints the next of its arguments as the token each time that it is run.
PLUGIN = """
import json, pathlib, sys
count = pathlib.Path(sys.argv[1])
count.write_text(count.read_text() + "." if count.exists() else ".")
status = {"token": sys.argv[2:][min(len(count.read_text()), len(sys.argv) - 2) - 1]}
print(json.dumps({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": status}))
"""
# A module that finds its service account in the folder that is its second argument.
IN_A_POD = """
import sys
from plugins.module_utils._api import connection, module
connection.SERVICE_ACCOUNT = sys.argv.pop()
module.run_module({}, lambda task, client: {"nodes": client.list(client.resource("", "Node"))})
"""


@pytest.fixture
def cluster(new_cluster):
    return new_cluster(crds=["kueue-0.18"])


def kubeconfig_of(cluster, user, **server):
    config = json.loads(cluster.kubeconfig.read_text())
    config["users"][0]["user"] = user
    config["clusters"][0]["cluster"].update(server)
    return config


def plugin(*arguments):
    command = {"command": sys.executable, "args": ["-c", *map(str, arguments)]}
    return {"exec": {"apiVersion": "client.authentication.k8s.io/v1", **command}}


def connect(**options):
    return Client(resolve(options, environ={}), patience=BRISK)


def user_of(client):
    path = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
    return client.transport.request("POST", path, "ask", {})["status"]["userInfo"]


def without_aggregation(exchange):
    exchange.headers.replace_header("Accept", "application/json")


def all_stale(exchange):
    """What aggregated discovery says of an API whose server is down."""
    response = exchange.forward()
    answer = json.loads(response.data)
    for group in answer["items"]:
        group["versions"] = [{"version": each["version"], "freshness": "Stale"} for each in group["versions"]]
    exchange.reply(response.status, json.dumps(answer).encode(), response.headers)


def certificate_and_key(issuer="CN=someone"):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=someone")
    validity = datetime(2020, 1, 1), datetime(2100, 1, 1)
    builder = x509.CertificateBuilder(x509.Name.from_rfc4514_string(issuer), name, key.public_key(), 1, *validity)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
    certificate = builder.sign(key, hashes.SHA256())
    return certificate.public_bytes(Encoding.PEM), key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())


def test_a_token_without_a_host_is_the_one_that_is_used(cluster):
    client = connect(kubeconfig=str(cluster.kubeconfig), api_key=cluster.account("limited"))

    assert user_of(client)["username"] == "system:serviceaccount:test-accounts:limited"
    with pytest.raises(Unauthorized):
        user_of(connect(kubeconfig=str(cluster.kubeconfig), api_key="wrong"))


def test_impersonation_carries_every_group(cluster):
    client = client_for(cluster, impersonate_user="someone", impersonate_groups=["one", "two"])

    assert user_of(client) == {"username": "someone", "groups": ["one", "two", "system:authenticated"]}
    with pytest.raises(Forbidden, match='User "someone" cannot list'):
        client.list(client.resource("", "Node"))


@pytest.mark.parametrize("as_file", [False, True])
def test_an_exec_plugin_is_run_again_when_its_token_is_refused(cluster, tmp_path, as_file):
    config = kubeconfig_of(cluster, plugin(PLUGIN, tmp_path / "count", "expired", cluster.token))
    (tmp_path / "config").write_text(json.dumps(config))

    assert user_of(connect(kubeconfig=str(tmp_path / "config") if as_file else config))["username"] == "tester"


def test_a_failing_exec_plugin_is_neither_quoted_nor_taken_for_no_login(cluster, capfd, caplog):
    with pytest.raises(Unauthorized, match="gave no credentials") as failure:
        connect(kubeconfig=kubeconfig_of(cluster, plugin("raise SystemExit('SECRET')")))

    assert "SECRET" not in f"{failure.value}{capfd.readouterr()}{caplog.text}"


def test_the_servers_certificate_and_name_are_verified(cluster):
    user = {"token": cluster.token}
    with pytest.raises(BadInput, match=r"cannot be verified.*ca_cert"):
        user_of(connect(host=cluster.url, api_key=cluster.token))
    with pytest.raises(BadInput, match="cannot be verified"):
        user_of(connect(kubeconfig=kubeconfig_of(cluster, user, **{"tls-server-name": "other.example.com"})))
    assert user_of(connect(kubeconfig=kubeconfig_of(cluster, user, **{"tls-server-name": "kubernetes.default"})))


def test_the_systems_authorities_are_trusted_only_where_no_other_is_named(cluster, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(cluster.ca))
    assert user_of(connect(host=cluster.url, api_key=cluster.token))["username"] == "tester"

    (tmp_path / "other.crt").write_bytes(certificate_and_key()[0])
    with pytest.raises(BadInput, match="cannot be verified"):
        user_of(connect(kubeconfig=str(cluster.kubeconfig), ca_cert=str(tmp_path / "other.crt")))
    (tmp_path / "other.crt").write_text("not PEM")
    with pytest.raises(BadInput, match="Each must be PEM"):
        client_for(cluster, ca_cert=str(tmp_path / "other.crt"))


@pytest.mark.parametrize("start", ["\ufeff", "# Zertifikat für Tests\n"], ids=["byte order mark", "comment"])
def test_an_authoritys_file_may_hold_more_than_ascii(cluster, tmp_path, start):
    (tmp_path / "ca.crt").write_text(start + cluster.ca.read_text(), encoding="utf-8")

    assert user_of(client_for(cluster, ca_cert=str(tmp_path / "ca.crt")))["username"] == "tester"


def test_as_in_kubectl_the_authority_need_not_be_a_root(cluster, tmp_path):
    (tmp_path / "server.pem").write_bytes(b"".join(certificate_and_key(issuer="CN=unknown")))
    with FaultProxy(cluster) as proxy:
        proxy.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        proxy.tls.load_cert_chain(tmp_path / "server.pem")
        assert user_of(client_for(cluster, host=proxy.url, ca_cert=str(tmp_path / "server.pem")))


def test_a_pod_uses_its_service_account_and_warns_that_kubeconfig_is_ignored(cluster, tmp_path):
    (tmp_path / "token").write_text(cluster.token)
    (tmp_path / "ca.crt").write_text(cluster.ca.read_text())
    (tmp_path / "options").write_text('{"ANSIBLE_MODULE_ARGS": {}}')
    pod = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": str(cluster.plane.port)}
    environ = pod | {"KUBECONFIG": str(tmp_path / "unused"), "PYTHONPATH": os.environ.get("PYTHONPATH", "")}

    command = [sys.executable, "-c", IN_A_POD, tmp_path / "options", tmp_path]
    result = json.loads(subprocess.check_output(command, cwd=ROOT, env=environ))

    assert result["nodes"] == []
    assert "KUBECONFIG is ignored" in str(result["warnings"])


def test_a_rotated_token_file_is_read_again_for_all_threads(cluster, tmp_path):
    (tmp_path / "token").write_text("expired\n")
    client = connect(kubeconfig=kubeconfig_of(cluster, {"tokenFile": str(tmp_path / "token")}))
    (tmp_path / "token").write_text(f"{cluster.token}\n")

    assert {user["username"] for user in in_parallel(user_of, [client] * 64)} == {"tester"}


def test_a_client_certificate_is_presented(cluster, tmp_path):
    certificate, key = certificate_and_key()
    (tmp_path / "own.crt").write_bytes(certificate)
    key_data = base64.b64encode(key).decode()
    user = {"client-certificate": str(tmp_path / "own.crt"), "client-key-data": key_data, "token": cluster.token}
    presented = []
    with FaultProxy(cluster) as proxy:
        proxy.ask_for_client_certificate(tmp_path / "own.crt")
        proxy.inject(lambda exchange: presented.append(exchange.connection.getpeercert()))

        user_of(connect(kubeconfig=kubeconfig_of(cluster, user, server=proxy.url)))

    assert presented[0]["subject"] == ((("commonName", "someone"),),)


def test_a_proxy_carries_the_connection_and_never_sees_the_token(cluster, monkeypatch):
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.setenv(name, "*")  # these do not apply to a proxy that was named
    heard = []

    class Tunnel(socketserver.BaseRequestHandler):
        def handle(self):
            heard.append(self.request.recv(65536).decode())
            with socket.create_connection(("127.0.0.1", cluster.plane.port)) as upstream:
                self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                other = {self.request: upstream, upstream: self.request}
                while data := (source := select.select(list(other), [], [])[0][0]).recv(65536):
                    other[source].sendall(data)

    with socketserver.TCPServer(("127.0.0.1", 0), Tunnel) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        address = f"http://me:p%40ss@127.0.0.1:{server.server_address[1]}"
        assert user_of(client_for(cluster, proxy=address, proxy_headers={"user_agent": "mine"}))["username"] == "tester"

    assert heard[0].startswith(f"CONNECT 127.0.0.1:{cluster.plane.port}")
    assert base64.b64encode(b"me:p@ss").decode() in heard[0]
    assert "mine" in heard[0]
    assert cluster.token not in heard[0]


@pytest.mark.parametrize("address", ["ftp://me:SECRET@127.0.0.1:1", "http://me:SECRET@127.0.0.1:port"])
def test_a_proxy_that_cannot_be_used_is_named_without_its_password(cluster, address):
    with pytest.raises(BadInput, match=r"The proxy \w+://127\.0\.0\.1:\w+ cannot be used") as failure:
        client_for(cluster, proxy=address)

    assert "SECRET" not in str(failure.value)


def test_the_package_adds_no_proxy_of_its_own(cluster, monkeypatch):
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        for name in ("HTTPS_PROXY", "https_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{unserved.getsockname()[1]}")
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        assert user_of(client_for(cluster))["username"] == "tester"


def test_a_server_that_is_down_is_named(cluster):
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        address = f"https://127.0.0.1:{unserved.getsockname()[1]}"
        with pytest.raises(Unavailable, match=rf"no usable answer from {address}.*refused.*tried 3 times"):
            read_snapshot(client_for(cluster, host=address))


def test_a_server_without_aggregated_discovery_gives_the_same_snapshot(cluster):
    with FaultProxy(cluster) as proxy:
        expected = read_snapshot(client_for(cluster, host=proxy.url)).text
        proxy.inject(without_aggregation, path="^/apis?$", times=inf)

        assert read_snapshot(client_for(cluster, host=proxy.url)).text == expected
        assert len(proxy.seen("GET", "^/apis/kueue.x-k8s.io/v1beta2$")) == 1


@pytest.mark.parametrize("aggregated", [True, False])
def test_discovery_reads_only_what_is_asked_for_and_only_once(cluster, aggregated):
    asked = [("kueue.x-k8s.io", "Workload"), ("", "Node"), ("", "NodeList"), ("", "*"), ("ray.io", "RayJob")]
    with FaultProxy(cluster) as proxy:
        client = client_for(cluster, host=proxy.url)
        if not aggregated:
            proxy.inject(without_aggregation, times=inf)

        found = in_parallel(lambda kind: client.find(*kind), asked * 16)

    assert [each and each.plural for each in found] == ["workloads", "nodes", None, None, None] * 16
    groups = [] if aggregated else ["/apis/kueue.x-k8s.io/v1beta2"]
    assert sorted(each.path for each in proxy.requests) == ["/api/v1", "/apis", *groups]


def test_discovery_leaves_no_cache_to_go_stale(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    client = client_for(cluster)
    assert client.find("kueue.x-k8s.io", "Topology")
    assert list(tmp_path.iterdir()) == []

    cluster.api.delete("CustomResourceDefinition", "topologies.kueue.x-k8s.io")

    eventually(lambda: client_for(cluster).find("kueue.x-k8s.io", "Topology") is None)
    client.rediscover()
    assert client.find("kueue.x-k8s.io", "Topology") is None


def test_an_api_that_is_down_does_not_pass_for_one_that_is_not_installed(cluster):
    with FaultProxy(cluster) as proxy:
        client = client_for(cluster, host=proxy.url)
        proxy.inject(all_stale, path="^/apis$")
        proxy.inject(faults.answer(503, "down"), path="^/apis/kueue", times=inf)
        with pytest.raises(Unavailable, match=r"Cannot list the kinds of kueue\.x-k8s\.io/v1beta2: down"):
            client.find("kueue.x-k8s.io", "Workload")

        proxy.heal()
        proxy.inject(faults.answer(404), path="^/apis/kueue", times=inf)
        assert client.find("kueue.x-k8s.io", "Workload") is None


@pytest.mark.parametrize("status", [200, 404])
def test_another_kind_of_server_is_told_from_an_api_server(cluster, status):
    with FaultProxy(cluster) as proxy:
        proxy.inject(faults.answer(status), times=inf)
        with pytest.raises(Unavailable, match="does not answer like a Kubernetes API server"):
            client_for(cluster, host=proxy.url).find("", "Node")


def test_a_name_cannot_leave_its_place_in_the_address(cluster):
    with FaultProxy(cluster) as proxy:
        client = client_for(cluster, host=proxy.url)
        assert client.get(client.resource("", "ConfigMap"), "a:b?c", "d#e") is None
    assert proxy.requests[-1].path == "/api/v1/namespaces/d%23e/configmaps/a:b%3Fc"


def test_a_redirect_is_not_followed(cluster):
    with FaultProxy(cluster) as proxy:
        proxy.inject(faults.answer(302, "Found", Location=f"{proxy.url}/elsewhere"))
        with pytest.raises(ClusterError, match="redirects are not followed"):
            user_of(client_for(cluster, host=proxy.url))
        assert len(proxy.requests) == 1


def test_a_client_in_check_mode_refuses_to_write(cluster):
    client, audit = client_for(cluster), cluster.audit()
    client.read_only = True

    with pytest.raises(ClusterError, match="in check mode"):
        client.create(namespace("a"))
    assert audit.writes == []


def test_the_servers_warning_is_a_warning_of_the_task_once(cluster, ansible):
    flavors = [flavor(name) for name in "ab"]
    for each in flavors:
        each["metadata"]["finalizers"] = ["example.com"]

    run = ansible.tasks([{"gpuops.kueue.objects": {"definitions": flavors}}])

    (warning,) = run.result("objects")["warnings"]
    assert 'The API server warns: metadata.finalizers: "example.com": prefer a domain-qualified' in str(warning)


def test_the_servers_warnings_are_bounded_and_hold_no_secret_also_when_the_task_fails(cluster, ansible):
    texts = [f"größer {cluster.token}", "long" * 1000, *(f"number {number}" for number in range(28))]
    header = ", ".join(f'299 - "{text}"' for text in texts).encode().decode("latin-1")
    with FaultProxy(cluster) as proxy:
        proxy.inject(faults.answer(403, Warning=header))
        options = {"kubeconfig": str(cluster.kubeconfig), "host": proxy.url}
        run = ansible.tasks([{"gpuops.kueue.cluster_info": options}], fails=True)

    said = " ".join(run.output.split())
    assert said.count("The API server warns:") == 10
    assert "warns: größer ********" in said
    assert "long" * 126 not in said.replace(" ", "")
    assert "Only 10 of the API server's 30 warnings are shown" in said


def test_a_kubeconfigs_ordinary_words_survive_and_unverified_tls_is_warned_of(cluster, ansible):
    config = kubeconfig_of(cluster, {"token": cluster.token, "username": "default", "password": "kube"})

    run = ansible.tasks([{"gpuops.kueue.cluster_info": {"kubeconfig": config, "verify_ssl": False}}])

    assert run.result("cluster_info")["snapshot"] == read_snapshot(client_for(cluster)).text
    assert "is not verified" in " ".join(run.output.split())
