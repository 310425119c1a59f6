"""One gateway with no workers, speaking TLS to its callers, to NATS and to S3."""

import hashlib
import json
import os
import signal
import ssl
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from http.client import HTTPSConnection
from types import SimpleNamespace
from unittest.mock import patch
from urllib.parse import quote

import grpc
import pytest
from grpc_health.v1 import health, health_pb2
from sqlalchemy import text

from pardus.client import Client
from pardus.errors import PardusError
from pardus.v1 import gateway_pb2 as pb
from pardus_services.runtime import server, tokens
from pardus_services.runtime.backends import Backends
from pardus_services.runtime.settings import Settings
from pardus_services.stack import programs
from pardus_services.stack.supervisor import Program
from tests import stack as stacks
from tests.services.samples import refusal, sample
from tests.stack import PARDUS, eventually, free_ports, started, tool

pytestmark = pytest.mark.stack


def certify(folder):
    """Write a certificate for 127.0.0.1 that is its own authority, under MinIO's names."""
    certificate, key = folder / "public.crt", folder / "private.key"
    command = [tool("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"]
    command += ["-subj", f"/CN={folder.name}", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    return certificate, key


def reading(variables):
    with patch.dict(os.environ, variables, clear=True):
        return Settings.read()


def extended(program, *flags):
    return replace(program, command=[*program.command, *flags])


@pytest.fixture(scope="module")
def stranger(tmp_path_factory):
    return certify(tmp_path_factory.mktemp("stranger"))


@pytest.fixture(scope="module")
def site(stack, tmp_path_factory):
    folder, secret = tmp_path_factory.mktemp("site"), tokens.new_secret()
    certificate, key = certify(folder)
    nats, monitoring, s3, *ports = free_ports(7)
    variables = {
        "PARDUS_DATABASE_URL": stack.database(),
        "PARDUS_NATS_URL": f"tls://127.0.0.1:{nats}",
        "PARDUS_S3_URL": f"https://127.0.0.1:{s3}",
        "PARDUS_TLS_KEY_FILE": str(key),
        "PARDUS_MAX_BACKLOG": "2",
        "PARDUS_MAX_CALLS": "6",
        "PARDUS_LEASE_SECONDS": "2",
    }
    for name in ("NATS_TOKEN", "S3_ACCESS_KEY", "S3_SECRET_KEY", "ADMIN_TOKEN"):
        variables[f"PARDUS_{name}"] = secret
    for name in ("NATS_CA", "S3_CA", "TLS_CERT"):
        variables[f"PARDUS_{name}_FILE"] = str(certificate)
    for name, port in zip(("GRPC", "WEB", "METRICS", "HEALTH"), ports, strict=True):
        variables[f"PARDUS_{name}_PORT"] = str(port)
    secure = "--tls", f"--tlscert={certificate}", f"--tlskey={key}"
    queue = extended(programs.nats(folder / "nats", secret, nats, monitoring), *secure)
    store = extended(programs.minio(folder / "minio", secret, secret, s3), f"--certs-dir={folder}")
    with ExitStack() as cleanup:
        log = cleanup.enter_context((folder / "log").open("wb")).fileno()
        site = SimpleNamespace(variables=variables, certificate=certificate, secret=secret)
        site.nats, site.minio = (cleanup.enter_context(started(p, log)) for p in (queue, store))
        site.restart_nats = lambda log=log: cleanup.enter_context(started(queue, log))
        site.backends = cleanup.enter_context(closing(Backends(reading(variables))))
        site.backends.set_up(300)
        site.log = folder / "gateway.log"
        log = cleanup.enter_context(site.log.open("wb")).fileno()
        gateway = Program("gateway", [*PARDUS, "serve", "gateway"], os.environ | variables)
        site.gateway = cleanup.enter_context(started(gateway, log))
        site.address, site.web_port, site.probes = f"127.0.0.1:{ports[0]}", ports[1], ports[3]
        site.health = lambda api="": stacks.health(f"127.0.0.1:{site.probes}", api)
        site.connect = lambda token=secret: cleanup.enter_context(
            Client(site.address, token, ca_file=certificate, patience=0)
        )
        eventually(lambda: site.health() == "SERVING")
        site.client = site.connect()
        yield site


def test_a_photo_reaches_the_store_and_the_queue_over_tls(site):
    site.client.create_project("secure")
    site.client.upload("secure", "a.jpg", b"pixels")
    (key,) = site.backends.store.keys("secure/")
    assert site.backends.store.get(key) == b"pixels"
    job = site.backends.queue.take("segmentation", "bulk").job
    assert job.sha256 == hashlib.sha256(b"pixels").hexdigest()
    context = ssl.create_default_context(cafile=site.certificate)
    with closing(HTTPSConnection("127.0.0.1", site.web_port, context=context)) as page:
        page.request("GET", "/login")
        assert page.getresponse().status == 200


def test_a_client_gets_nowhere_in_plain_text_or_with_another_authority(site, stranger):
    for address, ca_file in ((site.address, None), (site.address, stranger[0])):
        with Client(address, site.secret, ca_file=ca_file, patience=0) as client:
            assert refusal(list, client.projects())[0] == "UNAVAILABLE"


def test_a_service_trusts_no_other_authority_and_never_falls_back_to_plain_text(
    site, stranger, stack
):
    other = {f"PARDUS_{name}_CA_FILE": str(stranger[0]) for name in ("NATS", "S3")}
    with closing(Backends(reading(site.variables | other))) as backends:
        eventually(lambda: "certificate verify failed" in backends.faults()["queue"])
        assert "certificate verify failed" in backends.faults()["store"]
    plain = {"PARDUS_NATS_URL": stack.services_env["PARDUS_NATS_URL"].replace("nats:", "tls:")}
    with closing(Backends(reading(stack.services_env | plain))) as backends:
        eventually(lambda: "secure connection" in backends.faults()["queue"])


def test_a_nats_password_may_hold_any_character(site, tmp_path):
    (port,), password = free_ports(1), "p@ss/ w%rd"
    command = [tool("nats-server"), "-js", f"-sd={tmp_path}", "-a=127.0.0.1", f"-p={port}"]
    url = f"nats://pardus:{quote(password, safe='')}@127.0.0.1:{port}"
    unset = dict.fromkeys(["PARDUS_NATS_TOKEN", "PARDUS_NATS_CA_FILE"], "")
    with (
        started(Program("nats", [*command, "--user=pardus", f"--pass={password}"])),
        closing(Backends(reading(site.variables | unset | {"PARDUS_NATS_URL": url}))) as backends,
    ):
        backends.set_up(60)
        assert not backends.faults()


def test_wrong_settings_are_named_at_the_start_without_their_values(site, stranger):
    for name, value in {
        "DATABASE_URL": "mysql://user:hunter2@host/db",
        "NATS_URL": "http://user:hunter2@host",
        "S3_URL": "https://user:hunter2@host/bucket",
        "S3_SECRET_KEY": "",
        "ADMIN_TOKEN": "hunter2",
        "GRPC_PORT": "70000",
        "NATS_CA_FILE": __file__,
        "TLS_CERT_FILE": "",
        "TLS_KEY_FILE": str(stranger[1]),
    }.items():
        with pytest.raises(PardusError, match=f"PARDUS_{name}") as raised:
            reading(site.variables | {f"PARDUS_{name}": value})
        assert "hunter2" not in str(raised.value)


def test_a_full_backlog_refuses_its_own_lane_and_project_only(site):
    client = site.client
    for project in ("full", "other"):
        client.create_project(project)
    for name in "ab":
        client.upload("full", name, name.encode())
    code, message = refusal(client.upload, "full", "c", b"c")
    assert code == "RESOURCE_EXHAUSTED" and "2 photos are waiting" in message
    client.upload("full", "feed", b"feed", live=True)
    client.upload("other", "c", b"c")
    assert [photo.paths[0] for photo in client.photos("full")] == ["a", "b", "feed"]


def test_one_tokens_stalled_uploads_shut_out_no_other_token(site):
    site.client.create_project("slow")
    slow = site.connect(tokens.create(site.backends.workspace.engine, "slow", "upload", "modem"))
    released = threading.Event()

    def stalled():
        yield pb.UploadPhotoRequest(parent="projects/slow")
        released.wait()

    calls = [slow.api.UploadPhoto.future(stalled(), metadata=slow.metadata) for _ in range(7)]
    try:
        eventually(lambda: sum(call.done() for call in calls) == 4)
        assert {call.code().name for call in calls if call.done()} == {"RESOURCE_EXHAUSTED"}
        assert site.client.project("slow").species == "leopard"
        nameless = slow.channel.stream_unary("/pardus.v1.GatewayService/GetProject")
        assert refusal(nameless, iter(released.wait, True), timeout=120)[0] == "UNAUTHENTICATED"
    finally:
        released.set()


def test_a_message_that_is_too_large_is_refused_and_not_tried_again(site):
    with Client(site.address, site.secret, ca_file=site.certificate, patience=10**6) as client:
        assert refusal(client.project, "x" * 5 * 2**20)[0] == "INVALID_ARGUMENT"


def test_without_nats_health_says_so_and_uploads_are_still_kept(site):
    site.client.create_project("outage")
    site.nats.kill()
    eventually(lambda: site.health("pardus.v1.GatewayService") == "NOT_SERVING")
    assert (site.health(), site.health("liveness")) == ("NOT_SERVING", "SERVING")
    assert site.client.photo(site.client.upload("outage", "a.jpg", b"a")).status == "pending"
    site.nats = site.restart_nats()
    eventually(lambda: site.health() == "SERVING")


def test_health_fails_while_the_store_hangs_or_the_schema_is_another_releases(site):
    checks, backends = health.HealthServicer(), Backends(reading(site.variables))

    def becomes(status):
        wanted = health_pb2.HealthCheckResponse(status=status)
        eventually(lambda: checks.Check(health_pb2.HealthCheckRequest(), None) == wanted)

    with closing(backends), patch.multiple(server, CHECK_PAUSE=0.1, CHECK_PATIENCE=1):
        threading.Thread(target=server._report, args=(backends, checks, []), daemon=True).start()
        eventually(lambda: not backends.faults())
        site.minio.send_signal(signal.SIGSTOP)
        becomes("NOT_SERVING")
        site.minio.send_signal(signal.SIGCONT)
        becomes("SERVING")
        with backends.workspace.engine.begin() as db:
            db.execute(text("UPDATE alembic_version SET version_num = 'x' || version_num"))
        becomes("NOT_SERVING")
        assert "newer release" in backends.faults()["database"]
        with backends.workspace.engine.begin() as db:
            db.execute(text("UPDATE alembic_version SET version_num = substr(version_num, 2)"))
        becomes("SERVING")
        backends.stopping.set()
        becomes("NOT_SERVING")


def test_a_query_waits_where_an_autoscaler_sees_it_and_sigterm_ends_it_cleanly(site):
    site.client.create_project("asleep")
    queue = site.backends.queue
    eventually(lambda: not site.backends.faults())

    def next_query():
        delivery = queue.take("segmentation", "live")
        return delivery if delivery and delivery.job.query.id else None

    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(refusal, site.client.identify, "asleep", sample(None, 0)[0])
        lost = eventually(next_query)
        assert queue.lag("segmentation", "live") >= 1
        queue.acknowledge(lost)
        assert eventually(next_query).job.query.id == lost.job.query.id
        request = pb.WatchChangesRequest(parent="projects/asleep")
        watching = site.client.api.WatchChanges(request, metadata=site.client.metadata)
        site.gateway.terminate()
        assert asking.result()[0] == "UNAVAILABLE"
    assert watching.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)
    assert site.gateway.wait(120) == 0
    assert not list(site.backends.store.keys("_queries/"))
    lines = [json.loads(line) for line in site.log.read_text().splitlines()]
    assert "stopped" in [line["event"] for line in lines] and site.secret not in str(lines)
