"""An overlay's pods as processes, each on a loopback address of its own.

Commands, variables, ports and mounted files are the rendered manifests'. Only host names and
mount paths are rewritten. PostgreSQL, and production's S3, stand in for the operator's.
"""

import json
import math
import os
import random
import re
import shutil
from dataclasses import replace
from http.client import HTTPConnection
from urllib.parse import urlencode

from pardus.client import Client
from pardus_services.runtime.server import SERVICES
from pardus_services.stack import programs
from pardus_services.stack.supervisor import Program, Supervisor
from pardus_services.stack.up import free_port
from tests.deploy.manifests import ROOT, make_secrets, of_kind, pods, run
from tests.stack import PARDUS, eventually, health, tool


def get(address, path, **query):
    connection = HTTPConnection(address, timeout=60)
    connection.request("GET", f"{path}?{urlencode(query)}")
    with connection.getresponse() as response:
        return json.load(response)


class Cluster:
    def __init__(self, overlay, folder):
        self.overlay, self.folder, self.has_tls = overlay, folder, overlay == "production"
        replicas = of_kind(overlay, "StatefulSet")["nats"]["spec"].get("replicas", 1)
        self.queues = [f"nats-{n}" for n in range(replicas)]
        network = "127.{}.{}".format(*random.SystemRandom().sample(range(1, 255), 2))
        names = (*self.queues, *SERVICES, "setup", "minio", "prometheus")
        self.hosts = {name: f"{network}.{n}" for n, name in enumerate(names, 1)}
        self.secrets, self.postgres_port = make_secrets(folder), free_port()
        addresses = [f"IP:{host}" for host in ("127.0.0.1", *self.hosts.values())]
        run(ROOT / "deploy/make-certificates", folder / "tls", *addresses)
        self.stores, self.services = Supervisor(folder), Supervisor(folder)

    def stop(self):
        self.services.stop()
        self.stores.stop()

    def client(self):
        server, ca_file = f"{self.hosts['gateway']}:50051", self.folder / "tls/ca.crt"
        token = self.secrets["PARDUS_ADMIN_TOKEN"]
        return Client(server, token, ca_file=ca_file if self.has_tls else None, patience=300)

    def start_stores(self):
        for name in self.queues:
            self.stores.start(self.program(name))
        self.stores.start(self._s3() if self.has_tls else self.program("minio"))
        self.stores.start(self._postgres())

    def delete_stores(self):
        self.stores.stop()
        for name in (*self.queues, "minio", "postgres"):
            shutil.rmtree(self.folder / name)

    def pardus(self, *arguments):
        """Run the set-up Job, or another command in its pod."""
        job = self.program("setup")
        return run(*([*PARDUS, *arguments] if arguments else job.command), env=job.environment)

    def probe(self, name, kind):
        probe = pods(self.overlay)[name]["spec"]["containers"][0][f"{kind}Probe"]["grpc"]
        assert not self.services.dead(), f"see {self.folder}/logs"
        return health(f"{self.hosts[name]}:{probe['port']}", probe.get("service", ""))

    def start(self, name):
        self.services.start(self.program(name))
        eventually(lambda: self.probe(name, "readiness") == "SERVING")

    def lag(self, trigger):
        """Read it as KEDA does: from the monitoring port of the server that leads the consumer."""
        host, port = trigger["natsServerMonitoringEndpoint"].split(":")
        service = of_kind(self.overlay, "Service")["nats"]
        assert host == "{name}.{namespace}.svc".format(**service["metadata"])
        for name in self.queues:
            address = f"{self.hosts[name]}:{port}"
            found = get(address, "/jsz", acc=trigger["account"], consumers="true", config="true")
            (consumer,) = (
                consumer
                for account in found["account_details"]
                for stream in account["stream_detail"]
                for consumer in stream["consumer_detail"]
                if (stream["name"], consumer["name"]) == (trigger["stream"], trigger["consumer"])
            )
            if len(self.queues) == 1 or consumer["cluster"].get("leader") == name:
                return consumer["num_pending"] + consumer["num_ack_pending"]
        return None

    def program(self, name):
        spec = pods(self.overlay)[re.sub(r"-\d$", "", name)]["spec"]
        (container,), maps = spec["containers"], of_kind(self.overlay, "ConfigMap")
        mounts = {mount["name"]: mount["mountPath"] for mount in container["volumeMounts"]}
        root = self.folder / name

        def local(text):
            text = re.sub(rf"(?<![\w/])({'|'.join(mounts.values())})\b", rf"{root}\1", text)
            return self._rehost(text).replace("0.0.0.0", self.hosts[name])

        for volume, path in mounts.items():
            (place := root / path[1:]).mkdir(parents=True, exist_ok=True)
            source = next((v for v in spec.get("volumes", []) if v["name"] == volume), {})
            if "secret" in source:
                shutil.copytree(self.folder / "tls", place, dirs_exist_ok=True)
            elif "configMap" in source:
                for file, text in maps[source["configMap"]["name"]]["data"].items():
                    (place / file).write_text(local(text))
        variables = {}
        for source in container.get("envFrom", []):
            variables |= maps[source["configMapRef"]["name"]]["data"]
        variables |= {v["name"]: self._value(v, name, container) for v in container.get("env", [])}
        variables = {key: local(value) for key, value in variables.items()}
        if self.has_tls:  # A real S3 has a public authority.
            variables["PARDUS_S3_CA_FILE"] = str(self.folder / "tls/ca.crt")
        first, *rest = container.get("command", [name if name == "prometheus" else None])
        words = [
            *([tool(first)] if first else PARDUS),
            *map(local, rest + container.get("args", [])),
        ]
        machine = {k: v for k, v in os.environ.items() if "PARDUS_" not in k or "MODELS" in k}
        return Program(name, words, machine | variables, root)

    def _value(self, variable, pod, container):
        match variable.get("valueFrom"):
            case {"secretKeyRef": {"name": "pardus", "key": key}}:
                return self.secrets[key]
            case {"fieldRef": {"fieldPath": "metadata.name"}}:
                return pod
            case {"resourceFieldRef": {"resource": "requests.cpu"}}:
                return str(math.ceil(container["resources"]["requests"]["cpu"]))
        return variable["value"]

    def _rehost(self, text):
        names = {f"//{name}.nats:": f"//{self.hosts[name]}:" for name in self.queues}
        names["//nats:"] = f"//{self.hosts['nats-0']}:"
        names["//minio:9000"] = names["//s3.example"] = f"//{self.hosts['minio']}:9000"
        names["@postgres:5432/pardus"] = f"@127.0.0.1:{self.postgres_port}/postgres"
        for name, address in names.items():
            text = text.replace(name, address)
        return text

    def _s3(self):
        keys = (self.secrets[f"PARDUS_S3_{kind}_KEY"] for kind in ("ACCESS", "SECRET"))
        program = programs.minio(self.folder / "minio", *keys, 0)
        for ours, theirs in (("tls.crt", "public.crt"), ("tls.key", "private.key")):
            shutil.copy(self.folder / "tls" / ours, self.folder / "minio" / theirs)
        options = [f"--address={self.hosts['minio']}:9000", "--certs-dir=."]
        return replace(program, command=[*program.command, *options])

    def _postgres(self):
        folder = self.folder / "postgres"
        shutil.copytree(self.folder / "tls", folder)
        password = self.secrets["POSTGRES_PASSWORD"]
        program = programs.postgres(folder, "pardus", password, self.postgres_port)
        options = ["-l", "--ssl_cert_file=../tls.crt", "--ssl_key_file=../tls.key"]
        return replace(program, command=[*program.command, *(options if self.has_tls else [])])
