"""Each overlay's pods, started from its manifests and given work. See `cluster`."""

import re
import ssl
import sys
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from http.client import HTTPConnection, HTTPSConnection
from json import loads

import pytest
import yaml

from pardus_services.runtime.queue import CONSUMERS, STAGES
from pardus_services.runtime.server import SERVICES
from tests.deploy.cluster import Cluster, get
from tests.deploy.manifests import OVERLAYS, ROOT, of_kind, run, triggers
from tests.services.samples import send
from tests.stack import eventually, tool

pytestmark = [
    pytest.mark.stack,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux has all of 127.0.0.0/8"),
]
PROJECT = "north"


@contextmanager
def loaded(overlay, folder):
    """Start each worker only once its queue has filled, as if it had been scaled to zero."""
    for name in ("nats-server", "minio", "postgres"):
        tool(name)
    cluster = Cluster(overlay, folder)
    cluster.lags = {}
    try:
        cluster.start_stores()
        cluster.pardus()
        cluster.start("gateway")
        with cluster.client() as client:
            client.create_project(PROJECT, species="any")
            for seed, live in enumerate([True, False, False]):
                send(client, PROJECT, 1, seed, live=live)
            for stage in STAGES:
                for trigger in triggers(overlay, stage):
                    jobs = 2 if "bulk" in trigger["consumer"] else 1
                    with suppress(AssertionError):
                        eventually(lambda t=trigger, jobs=jobs: cluster.lag(t) == jobs, 120)
                    cluster.lags[trigger["consumer"]] = cluster.lag(trigger)
                cluster.start(stage)
            eventually(lambda: client.status(PROJECT).settled)
        yield cluster
    finally:
        cluster.stop()


@pytest.fixture(scope="module", params=OVERLAYS)
def cluster(request, tmp_path_factory):
    with loaded(request.param, tmp_path_factory.mktemp("pods")) as cluster:
        yield cluster


def test_each_trigger_reports_its_consumers_lag_and_none_once_the_work_is_done(cluster):
    assert cluster.lags == {f"{s}-{lane}": {"live": 1, "bulk": 2}[lane] for s, lane in CONSUMERS}
    every = [trigger for stage in STAGES for trigger in triggers(cluster.overlay, stage)]
    eventually(lambda: all(cluster.lag(trigger) == 0 for trigger in every))


def test_the_pods_pass_their_probes_and_identify_photos(cluster):
    for name in SERVICES:
        for kind in ("startup", "liveness", "readiness"):
            eventually(lambda name=name, kind=kind: cluster.probe(name, kind) == "SERVING")
    with cluster.client() as client:
        assert len(list(client.sightings(PROJECT))) == 3
        assert list(client.flanks(PROJECT))
    web = cluster.hosts["gateway"], 8080
    trust = ssl.create_default_context(cafile=cluster.folder / "tls/ca.crt")
    page = HTTPSConnection(*web, context=trust) if cluster.has_tls else HTTPConnection(*web)
    with closing(page):
        page.request("GET", "/login")
        assert page.getresponse().status == 200
    assert "FAULT" not in cluster.pardus("doctor")


def test_replicas_of_nats_have_the_names_that_keda_and_the_certificate_go_by(cluster):
    maps = of_kind(cluster.overlay, "ConfigMap").values()
    hosts = re.findall(r"(?:nats|tls)://([\w.-]+)", str([item["data"] for item in maps]))
    for host in hosts:
        check = "openssl", "x509", "-noout", "-in", cluster.folder / "tls/tls.crt", "-checkhost"
        assert "does match" in run(*check, host)
    if len(cluster.queues) > 1:
        assert {host.partition(".")[0] for host in hosts} == {"nats", *cluster.queues}
        for name in cluster.queues:
            server = get(f"{cluster.hosts[name]}:8222", "/varz")
            assert (server["server_name"], server.get("connect_urls")) == (name, None)
            assert len(server["cluster"]["urls"]) == len(cluster.queues)


@pytest.mark.parametrize("cluster", ["dev"], indirect=True)
def test_every_panel_and_alert_finds_its_metrics_in_a_real_scrape(cluster):
    program, address = cluster.program("prometheus"), f"{cluster.hosts['prometheus']}:9090"
    path = program.folder / "etc/prometheus/prometheus.yml"
    config = yaml.safe_load(path.read_text())
    (job,) = config["scrape_configs"]
    (lookup,) = job.pop("dns_sd_configs")
    targets = [f"{cluster.hosts[name]}:{lookup['port']}" for name in SERVICES]
    job |= {"static_configs": [{"targets": targets}], "scrape_interval": "2s"}
    path.write_text(yaml.safe_dump(config))
    command = [*program.command, f"--web.listen-address={address}"]
    cluster.services.start(replace(program, command=command))

    panels = loads((ROOT / "deploy/grafana/dashboard.json").read_text())["panels"]
    empty = {t["expr"].replace("$__rate_interval", "5m") for p in panels for t in p["targets"]}
    empty |= set(re.findall(r"pardus_\w+", path.with_name("alerts.yml").read_text()))

    def all_have_data():
        with suppress(ConnectionError, ValueError):  # while it starts
            for query in sorted(empty):
                if get(address, "/api/v1/query", query=query)["data"]["result"]:
                    empty.remove(query)
        return not empty

    with suppress(AssertionError):
        eventually(all_have_data, 120)
    assert not empty
    assert get(address, "/api/v1/rules")["data"]["groups"][0]["rules"]


def catalogue(client):
    lists = client.photos, client.sightings, client.flanks, client.individuals
    cutouts = [client.cutout(sighting.name) for sighting in client.sightings(PROJECT)]
    return (
        [list(items(PROJECT)) for items in lists],
        cutouts,
        b"".join(client.export(PROJECT, "sightings")),
    )


@pytest.mark.parametrize("cluster", ["dev"], indirect=True)
def test_a_restore_after_deleting_every_store_gives_the_same_catalogue(cluster, tmp_path):
    with cluster.client() as client:
        before = catalogue(client)
        cluster.pardus("backup", tmp_path / "backup")
        cluster.delete_stores()
        eventually(lambda: cluster.probe("features", "readiness") == "NOT_SERVING")
        assert cluster.probe("features", "liveness") == "SERVING"
        cluster.start_stores()
        cluster.pardus()
        assert list(client.projects()) == []
        cluster.pardus("restore", tmp_path / "backup")
        assert catalogue(client) == before

        later = send(client, PROJECT, 1, 3, live=True)
        eventually(lambda: client.status(PROJECT).settled)
        assert client.photo(later).status == before[0][0][0].status
        client.delete_photo(later)
