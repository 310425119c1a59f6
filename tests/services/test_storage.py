"""What the stages expect of a blob store, on a folder, MinIO and SeaweedFS."""

import json
import random
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from pardus.storage.base import MissingBlob
from pardus.storage.folder import FolderStore
from pardus.storage.s3 import S3Store, StoreUnavailable
from pardus_services.stack import programs
from pardus_services.stack.supervisor import Program
from tests.stack import eventually, free_ports, started, tool

pytestmark = pytest.mark.stack

USER, PASSWORD = "tester", uuid.uuid4().hex
PARTS = "master", "volume", "filer", "s3"


def seaweedfs(folder, port):
    keys = [{"accessKey": USER, "secretKey": PASSWORD}]
    identity = {"name": USER, "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    flags = [f"-{part}.port{kind}" for part in PARTS for kind in ("", ".grpc")]
    ports = dict(zip(flags, free_ports(len(flags), besides=[port]), strict=True))
    command = [tool("weed"), "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]
    command += ["-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=100"]
    command += ["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-volume.minFreeSpace=0"]
    command += ["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"]
    command += [f"{flag}={number}" for flag, number in (ports | {"-s3.port": port}).items()]
    return Program("seaweedfs", command, folder=folder)


def minio(folder, port):
    tool("minio")
    return programs.minio(folder, USER, PASSWORD, port)


def bucket(url, name="pardus", password=PASSWORD):
    return S3Store(url, name, access_key=USER, secret_key=password)


@pytest.fixture(scope="module", params=[minio, seaweedfs], ids=lambda server: server.__name__)
def url(request, tmp_path_factory):
    (port,) = free_ports(1)
    url = f"http://127.0.0.1:{port}"

    def is_up():
        with suppress(StoreUnavailable):
            bucket(url).create()
            bucket(url).put("first", b"1")
            return True

    with started(request.param(tmp_path_factory.mktemp("s3"), port)):
        eventually(is_up)
        yield url


@pytest.fixture
def folder():
    return f"{uuid.uuid4().hex}/"


@pytest.mark.parametrize("size", [0, 1, 6 * 2**20])
def test_a_blob_comes_back_whole_until_it_is_deleted(url, folder, size):
    store, key, data = bucket(url), f"{folder}a/b.jpg", random.Random(size).randbytes(size)
    store.put(key, b"older")
    store.put(key, data)
    assert store.get(key) == data
    store.delete(key)
    store.delete(key)
    with pytest.raises(MissingBlob):
        store.get(key)
    assert not list(store.keys(folder))


def test_any_sequence_of_calls_gives_what_a_folder_gives(url, folder, tmp_path):
    rng, stores = random.Random(0), (bucket(url), FolderStore(tmp_path))
    for step in range(80):
        parents = [f"{part}/" for part in rng.choices(["p", "p1", "P_-"], k=rng.randrange(3))]
        key, is_put = folder + "".join(parents) + rng.choice(["a", "a.png"]), rng.random() < 0.6
        prefix = folder + "".join(parents[:1])
        for store in stores:
            store.put(key, bytes([step])) if is_put else store.delete(key)
        found, expected = ({key: s.get(key) for key in s.keys(prefix)} for s in stores)
        assert found == expected


def test_a_listing_goes_past_the_servers_page(url, folder):
    store, keys = bucket(url), [f"{folder}{number:04}" for number in range(1001)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(store.put, keys, [b""] * len(keys)))
    assert sorted(store.keys(folder)) == keys


def test_a_reader_never_sees_part_of_a_blob_that_is_being_written_again(url, folder):
    store, key, data = bucket(url), f"{folder}blob", bytes(range(256)) * 2**12
    store.put(key, data)
    with ThreadPoolExecutor(2) as pool:
        writes = [pool.submit(store.put, key, data) for _ in range(10)]
        assert all(store.get(key) == data for _ in range(20))
    assert not any(write.exception() for write in writes)


def test_making_the_bucket_again_keeps_what_it_holds(url):
    bucket(url).create()
    bucket(url).check()
    assert bucket(url).get("first") == b"1"


def test_a_wrong_key_or_bucket_is_an_outage_and_never_a_missing_blob(url):
    for store in (bucket(url, password="wrong-password"), bucket(url, "absent")):
        for call in (store.check, lambda store=store: store.get("first")):
            with pytest.raises(StoreUnavailable):
                call()
