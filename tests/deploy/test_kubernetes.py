"""Both overlays against a real API server, and the references that it does not check."""

import json
import re
import secrets
import subprocess
from contextlib import ExitStack

import pytest
import yaml

from pardus_services.runtime.queue import CONSUMERS, STAGES
from pardus_services.runtime.server import SERVICES
from pardus_services.runtime.settings import Settings
from pardus_services.stack.supervisor import Program, Supervisor
from tests.deploy.manifests import OVERLAYS, ROOT, make_secrets, of_kind, pods, render, run
from tests.stack import eventually, free_ports, tool

pytestmark = pytest.mark.parametrize("overlay", OVERLAYS)
QUIET = {"capture_output": True, "text": True}


@pytest.fixture(scope="module")
def kubectl(material, tmp_path_factory):
    """The start of a command that reaches an API server which knows KEDA's resources."""
    folder, token, ports = tmp_path_factory.mktemp("cluster"), secrets.token_hex(), free_ports(3)
    store, peers, api = (f"://127.0.0.1:{port}" for port in ports)
    (folder / "tokens").write_text(f"{token},operator,1,system:masters\n")
    run("openssl", "genrsa", "-out", folder / "accounts.key", "2048")
    etcd = f"""--data-dir=etcd --unsafe-no-fsync --listen-client-urls=http{store}
        --advertise-client-urls=http{store} --listen-peer-urls=http{peers}"""
    server = f"""--etcd-servers=http{store} --cert-dir=. --secure-port={ports[2]}
        --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none
        --token-auth-file=tokens --service-account-issuer=https{api}
        --service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key
        --disable-admission-plugins=ServiceAccount --enable-priority-and-fairness=false"""
    command = [tool("kubectl"), f"--server=https{api}", f"--token={token}"]
    command += ["--kubeconfig=/dev/null", f"--cache-dir={folder}/cache"]
    command += [f"--certificate-authority={folder}/apiserver.crt"]
    with ExitStack() as cleanup:
        supervisor = Supervisor(folder)
        cleanup.callback(supervisor.stop)
        for name, options in (("etcd", etcd), ("kube-apiserver", server)):
            program = [tool(name), *options.split()]
            supervisor.start(Program(name, program, folder=folder, quits_on="KILL"))

        def is_ready():
            assert not supervisor.dead(), f"see {folder}/logs"
            return not subprocess.run([*command, "get", "--raw=/readyz"], **QUIET).returncode

        eventually(is_ready)
        definitions = f"--filename={material}/formats/keda"
        run(*command, "create", definitions)
        eventually(
            lambda: not subprocess.run([*command, "get", "scaledobjects"], **QUIET).returncode
        )
        yield command


@pytest.mark.stack
def test_an_api_server_takes_the_overlay_without_a_warning(kubectl, overlay):
    apply = [*kubectl, "apply", "--warnings-as-errors", "-k", ROOT / "k8s/overlays" / overlay]
    assert len(run(*apply).splitlines()) == len(render(overlay))
    found = json.loads(run(*kubectl, "get", "--namespace=pardus", "scaledobjects", "--output=json"))
    assert {item["metadata"]["name"] for item in found["items"]} == set(STAGES)

    root = [*kubectl, "run", "root", "--namespace=pardus", "--image=any", "--dry-run=server"]
    assert 'violates PodSecurity "restricted' in subprocess.run(root, **QUIET).stderr
    inside = yaml.safe_dump_all(item for item in render(overlay) if item["kind"] != "Namespace")
    run(*kubectl, "delete", "--wait=false", "--filename=-", input=inside)


@pytest.mark.stack
def test_the_manuals_commands_make_every_secret_that_a_pod_needs(kubectl, overlay, tmp_path):
    (tmp_path / "deploy").mkdir()
    make_secrets(tmp_path / "deploy")
    run(ROOT / "deploy/make-certificates", tmp_path / "deploy/tls")
    for name, file in {
        "site.crt": "tls.crt",
        "site.key": "tls.key",
        "postgres-ca.crt": "ca.crt",
    }.items():
        (tmp_path / name).symlink_to(f"deploy/tls/{file}")
    manual = (ROOT / "docs/operations.md").read_text().partition(f"### {overlay.title()}")[2]
    made = set()
    for words in re.findall(r"kubectl -n pardus (create secret .*)", manual.partition("###")[0]):
        run(*kubectl, *words.split(), "--dry-run=server", cwd=tmp_path)
        made.add(words.split()[3])
    needed = re.findall(r'"secretName": "([\w-]+)"', json.dumps(pods(overlay)))
    assert {"pardus", *needed} <= made


def chosen(overlay, labels):
    every = pods(overlay).items()
    return {name for name, pod in every if labels.items() <= pod["metadata"]["labels"].items()}


def test_each_service_has_its_probes_limits_budget_and_scaler(overlay):
    for name, pod in pods(overlay).items():
        (container,) = pod["spec"]["containers"]
        assert container["securityContext"]["readOnlyRootFilesystem"]
        assert container["resources"]["requests"].keys() == {"cpu", "memory"}
        assert "memory" in container["resources"]["limits"]
        if name in SERVICES:
            assert all(
                "grpc" in container[f"{k}Probe"] for k in ("startup", "liveness", "readiness")
            )
    for name in (*SERVICES, "nats"):
        budget = of_kind(overlay, "PodDisruptionBudget")[name]["spec"]["selector"]["matchLabels"]
        service = of_kind(overlay, "Service")[name]["spec"]["selector"]
        assert chosen(overlay, budget) == chosen(overlay, service) == {name}
    scalers = of_kind(overlay, "ScaledObject", "HorizontalPodAutoscaler")
    assert {name: item["spec"]["scaleTargetRef"]["name"] for name, item in scalers.items()} == {
        name: name for name in SERVICES
    }
    assert chosen(overlay, of_kind(overlay, "Service")["metrics"]["spec"]["selector"]) == {
        *SERVICES
    }


def test_each_worker_scales_on_its_own_consumers(overlay):
    """The API server takes any trigger type and any metadata."""
    keys = {"natsServerMonitoringEndpoint", "account", "stream", "consumer", "lagThreshold"}
    for stage, scaler in of_kind(overlay, "ScaledObject").items():
        found = scaler["spec"]["triggers"]
        assert all(t["type"] == "nats-jetstream" and t["metadata"].keys() == keys for t in found)
        own = {f"{stage}-{lane}" for name, lane in CONSUMERS if name == stage}
        assert {trigger["metadata"]["consumer"] for trigger in found} == own
        limits = pods(overlay)[stage]["spec"]["containers"][0]["resources"]["limits"]
        assert (scaler["spec"]["minReplicaCount"] == 0) == ("nvidia.com/gpu" in limits)


def test_every_setting_is_one_that_pardus_reads_and_no_secret_is_in_git(overlay, tmp_path):
    assert not of_kind(overlay, "Secret")
    made = make_secrets(tmp_path)
    (settings,) = (v["data"] for k, v in of_kind(overlay, "ConfigMap").items() if "settings" in k)
    assert made.keys().isdisjoint(settings)
    variables = [
        v for pod in pods(overlay).values() for v in pod["spec"]["containers"][0].get("env", [])
    ]
    for variable in variables:
        if any(word in variable["name"] for word in ("KEY", "PASSWORD", "TOKEN", "DATABASE")):
            assert variable["valueFrom"]["secretKeyRef"]["key"] in made
    ours = {name for name in (*settings, *(v["name"] for v in variables)) if "PARDUS_" in name}
    assert ours <= {f"PARDUS_{name.upper()}" for name in Settings.model_fields}


def test_the_ingress_has_tls_and_reaches_both_of_the_gateways_ports(overlay):
    ports = set()
    for ingress in of_kind(overlay, "Ingress").values():
        ((rule,), (tls,)) = ingress["spec"]["rules"], ingress["spec"]["tls"]
        assert tls["hosts"] == [rule["host"]]
        protocol = ingress["metadata"]["annotations"][
            "nginx.ingress.kubernetes.io/backend-protocol"
        ]
        assert protocol.endswith("S") == (overlay == "production")
        ports.add(rule["http"]["paths"][0]["backend"]["service"]["port"]["name"])
    assert ports == {p["name"] for p in of_kind(overlay, "Service")["gateway"]["spec"]["ports"]}


def selects(selector, labels):
    among = all(labels.get(e["key"]) in e["values"] for e in selector.get("matchExpressions", []))
    return among and selector.get("matchLabels", {}).items() <= labels.items()


def passes(overlay, source, target, port):
    """An end is a workload's name, or the label of another namespace, or "internet"."""
    labels = {name: pod["metadata"]["labels"] for name, pod in pods(overlay).items()}

    def is_peer(peer, end):
        if end in labels:
            return peer.get("namespaceSelector") == {} or (
                "podSelector" in peer and selects(peer["podSelector"], labels[end])
            )
        if end == "internet":
            return "ipBlock" in peer
        return "namespaceSelector" in peer and selects(peer["namespaceSelector"], {end: "true"})

    def lets(end, direction, side, other):
        return end not in labels or any(
            port in {allowed["port"] for allowed in rule["ports"]}
            and (side not in rule or any(is_peer(peer, other) for peer in rule[side]))
            for policy in of_kind(overlay, "NetworkPolicy").values()
            if selects(policy["spec"]["podSelector"], labels[end])
            for rule in policy["spec"].get(direction, [])
        )

    return lets(source, "egress", "to", target) and lets(target, "ingress", "from", source)


def test_the_network_policies_pass_what_is_needed_and_nothing_else(overlay):
    closed = of_kind(overlay, "NetworkPolicy")["closed"]["spec"]
    assert (closed["podSelector"], closed["policyTypes"]) == ({}, ["Ingress", "Egress"])
    stores = [("minio", 9000), ("postgres", 5432)]
    if overlay == "production":
        stores = [("internet", 443), ("internet", 5432)]
    needed = {(pod, *to) for pod in (*SERVICES, "setup") for to in (*stores, ("nats", 4222))}
    needed |= {("nats", "nats", 6222), ("pardus/scales", "nats", 8222)}
    needed |= {("grafana", "prometheus", 9090), ("pardus/calls", "gateway", 8080)}
    for service in SERVICES:
        needed |= {("pardus/calls", service, 50051)}
        needed |= {("prometheus", service, 9464), ("pardus/scrapes", service, 9464)}
    listening = {flow[1:] for flow in needed} | {("grafana", 3000), ("internet", 443)}
    ends = (*pods(overlay), "pardus/calls", "pardus/scales", "pardus/scrapes", "stranger")
    flows = {(end, *to) for end in ends for to in listening if {end, to[0]} & pods(overlay).keys()}
    assert {flow for flow in flows if passes(overlay, *flow)} == needed
