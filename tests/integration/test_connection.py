import base64
import json
import select
import socket
import socketserver
import sys
import threading
from datetime import datetime
from math import inf

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from plugins.module_utils._api.client import Client
from plugins.module_utils._api.connection import resolve
from plugins.module_utils._k8s.errors import BadInput, ClusterError, Forbidden, Unauthorized, Unavailable
from plugins.module_utils._snapshot.reading import read_snapshot
from tests.integration.planned_writes import BRISK, client_for
from tests.sandbox import fault_proxy as faults
from tests.sandbox.fault_proxy import FaultProxy
from tests.sandbox.objects import namespace

# Prints the next of its arguments as the token each time that it is run.
PLUGIN = """
import json, pathlib, sys
count = pathlib.Path(sys.argv[1])
count.write_text(count.read_text() + "." if count.exists() else ".")
status = {"token": sys.argv[2:][min(len(count.read_text()), len(sys.argv) - 2) - 1]}
print(json.dumps({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": status}))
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


def test_a_client_certificate_is_presented(cluster, tmp_path):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=someone")
    validity = datetime(2020, 1, 1), datetime(2100, 1, 1)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, *validity).sign(key, hashes.SHA256())
    (tmp_path / "own.crt").write_bytes(certificate.public_bytes(Encoding.PEM))
    key_data = base64.b64encode(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())).decode()
    user = {"client-certificate": str(tmp_path / "own.crt"), "client-key-data": key_data, "token": cluster.token}
    presented = []
    with FaultProxy(cluster) as proxy:
        proxy.ask_for_client_certificate(tmp_path / "own.crt")
        proxy.inject(lambda exchange: presented.append(exchange.connection.getpeercert()))

        user_of(connect(kubeconfig=kubeconfig_of(cluster, user, server=proxy.url)))

    assert presented[0]["subject"] == ((("commonName", "someone"),),)


def test_a_proxy_carries_the_connection_and_never_sees_the_token(cluster):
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


def test_a_server_that_is_down_is_named(cluster):
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        address = f"https://127.0.0.1:{unserved.getsockname()[1]}"
        with pytest.raises(Unavailable, match=rf"no usable answer from {address}.*refused.*tried 3 times"):
            read_snapshot(client_for(cluster, host=address))


def test_a_server_without_aggregated_discovery_gives_the_same_snapshot(cluster):
    with FaultProxy(cluster) as proxy:
        expected = read_snapshot(client_for(cluster, host=proxy.url)).text
        proxy.inject(lambda each: each.headers.replace_header("Accept", "application/json"), path="^/apis?$", times=inf)

        assert read_snapshot(client_for(cluster, host=proxy.url)).text == expected
        assert len(proxy.seen("GET", "^/apis/kueue.x-k8s.io/v1beta2$")) == 1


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


def test_a_kubeconfigs_ordinary_words_survive_and_unverified_tls_is_warned_of(cluster, ansible):
    config = kubeconfig_of(cluster, {"token": cluster.token, "username": "default", "password": "kube"})

    run = ansible.tasks([{"gpuops.kueue.cluster_info": {"kubeconfig": config, "verify_ssl": False}}])

    assert run.result("cluster_info")["snapshot"] == read_snapshot(client_for(cluster)).text
    assert "is not verified" in " ".join(run.output.split())
