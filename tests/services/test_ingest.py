"""The client's commands, run with nothing but the base install."""

import csv
import io
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from unittest.mock import Mock

import PIL.Image
import pytest
from packaging.requirements import Requirement

import pardus
import pardus_services
from pardus.cli import ingest
from pardus.client import folders
from pardus.photos.files import MAX_BYTES
from pardus.v1.gateway_pb2 import CheckPhotosResponse
from tests.services.samples import sample
from tests.stack import eventually, free_ports


def picture(number, format="JPEG", padding=0):
    """A whole file that is too small to be worth a model's time."""
    file = io.BytesIO()
    PIL.Image.new("RGB", (8, 8), (number, 0, 0)).save(file, format, comment=str(number))
    return file.getvalue() + bytes(padding)


def required_by(name):
    for requirement in map(Requirement, metadata.requires(name) or ()):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            yield requirement.name
            yield from required_by(requirement.name)


@pytest.fixture(scope="module")
def start(stack, tmp_path_factory):
    """Starts a command in a Python that can import only Pardus and what it always requires."""
    site = tmp_path_factory.mktemp("site")
    found = {Path(package.__file__).parent for package in (pardus, pardus_services)}
    for installed in map(metadata.distribution, set(required_by("pardus"))):
        found |= {installed.locate_file(file.parts[0]) for file in installed.files}
    for path in found:
        if path.name not in ("..", "__pycache__"):
            (site / path.name).symlink_to(path)
    assert not {"torch", "numpy", "PIL", "sqlalchemy"} & {path.name for path in found}

    def start(*arguments, **variables):
        command = [sys.executable, "-S", "-m", "pardus_services", *map(str, arguments)]
        env = stack.client_env | {"PYTHONPATH": str(site)} | variables
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, env=env, cwd=site, **pipes)

    return start


@pytest.fixture
def run(start):
    def run(*arguments, code=0, **variables):
        process = start(*arguments, **variables)
        output = process.communicate(timeout=600)[0]
        assert process.returncode == code, output
        return output

    return run


@contextmanager
def bad_link(port, target, drops):
    """Relay a port to `target`, cutting a connection after each of these numbers of bytes."""

    def relay(source, sink, allowance=float("inf")):
        with suppress(OSError):
            while allowance > 0 and (data := source.recv(2**16)):
                sink.sendall(data)
                allowance -= len(data)
        for end in (source, sink):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        source.close()

    def accept():
        with suppress(OSError):
            while near := listener.accept()[0]:
                far = socket.create_connection(("127.0.0.1", target))
                for way in ((near, far, *drops[:1]), (far, near)):
                    threading.Thread(target=relay, args=way, daemon=True).start()
                del drops[:1]

    with socket.create_server(("127.0.0.1", port)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield
        listener.shutdown(socket.SHUT_RDWR)


def paths(stack, project):
    return sorted(path for photo in stack.client.photos(project) for path in photo.paths)


@pytest.mark.stack
def test_a_folder_is_ingested_counted_and_exported_and_a_second_run_sends_nothing(run, tmp_path):
    photos, project = tmp_path / "cards", "--project=first-use"
    (photos / "Kloof ñ").mkdir(parents=True)
    for name in ("Kloof ñ/IMG 1.JPG", "copy.jpg"):
        (photos / name).write_bytes(sample(1, 0)[0])
    (photos / "clip.avi").write_bytes(b"video")
    output = run("ingest", photos, project, "--species=any", "--wait")
    assert all(line in output for line in ("Sent: 2", "clip.avi", "1 duplicate", "Flanks: 1"))
    assert "Sent: 0 (2 already there)" in run("ingest", photos, project)
    assert "is for any" in run("ingest", photos, project, "--species=tiger", code=1)
    assert json.loads(run("status", project, "--json"))["settled"]
    run("export", "sightings", project, "--out", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        rows = {row["image"]: row["status"] for row in csv.DictReader(file)}
    assert rows == {"Kloof ñ/IMG 1.JPG": "identified", "copy.jpg": "duplicate"}


@pytest.mark.stack
def test_a_link_that_drops_mid_photo_loses_and_doubles_nothing(stack, run, tmp_path):
    project, (port,), drops = stack.project(), free_ports(1), [2**20, 3 * 2**20, 2**19]
    for number in range(6):
        (tmp_path / f"{number}.jpg").write_bytes(picture(number, padding=2**20))
    link = {"PARDUS_SERVER": f"127.0.0.1:{port}", "PARDUS_TOKEN": stack.token(project, "upload")}
    assert "is unavailable" in run("ingest", tmp_path, "--project", project, code=1, **link)
    with bad_link(port, stack.ports["gateway.grpc"], drops):
        assert "Sent: 6" in run("ingest", tmp_path, "--project", project, "--wait", **link)
    assert not drops
    assert paths(stack, project) == [f"{number}.jpg" for number in range(6)]


@pytest.mark.stack
def test_a_file_that_cannot_be_sent_is_named_and_stops_no_other(stack, run, tmp_path):
    project = stack.project()
    (tmp_path / "good.jpg").write_bytes(picture(0))
    (tmp_path / "gone\x1b.jpg").symlink_to("nowhere")
    (tmp_path / "huge.jpg").touch()
    os.truncate(tmp_path / "huge.jpg", MAX_BYTES + 1)
    output = run("ingest", tmp_path, "--project", project, code=1)
    assert "huge.jpg: the file is larger" in output and r"gone\x1b.jpg: the file cannot" in output
    assert paths(stack, project) == ["good.jpg"]


@pytest.mark.stack
def test_a_watcher_waits_for_its_link_and_for_the_end_of_a_file(stack, start, tmp_path):
    project, (port,), slow = stack.project(), free_ports(1), picture(1)
    (tmp_path / "slow.jpg").write_bytes(slow[:-20])
    address = f"127.0.0.1:{port}"
    with start("ingest", tmp_path, "--project", project, "--watch", PARDUS_SERVER=address) as watch:
        try:
            assert "Waiting" in watch.stdout.readline()
            with bad_link(port, stack.ports["gateway.grpc"], []):
                eventually(lambda: "Watching" in watch.stdout.readline())
                (tmp_path / "later").mkdir()
                (tmp_path / "later" / "new.jpg").write_bytes(picture(2))
                assert eventually(lambda: paths(stack, project)) == ["later/new.jpg"]
                with (tmp_path / "slow.jpg").open("ab") as file:
                    file.write(slow[-20:])
                eventually(lambda: "slow.jpg" in paths(stack, project))
        finally:
            watch.send_signal(signal.SIGTERM)
    assert watch.returncode == 0
    assert paths(stack, project) == ["later/new.jpg", "slow.jpg"]
    assert stack.client.status(project).cameras, "they were not sent as live"


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "BMP"])
def test_every_beginning_of_a_file_is_known_to_be_cut_short(format):
    data = picture(1, format)
    if format == "JPEG":  # with a thumbnail, as cameras write
        data = data[:2] + b"\xff\xe1" + (len(data) + 2).to_bytes(2) + data + data[2:]
    assert not folders.is_cut_short(data)
    assert not folders.is_cut_short(data + b"\xff\xda a maker's trailer" * 9)
    assert all(folders.is_cut_short(data[:size]) for size in range(len(data)))
    assert folders.is_cut_short(bytes(len(data)))


def test_a_file_that_stays_cut_short_is_offered_after_the_stall_and_again_if_it_grows(tmp_path):
    path, folder = tmp_path / "a.jpg", folders.Folder(tmp_path, stall=1.5)
    began = time.time()
    path.write_bytes(picture(0)[:-20])
    assert eventually(folder.scan) == [("a.jpg", path)]
    assert time.time() - began > 1.4 and not folder.scan() and not folder.unfinished
    path.write_bytes(picture(0))
    assert eventually(folder.scan) == [("a.jpg", path)]


def test_a_watcher_sends_a_file_whose_share_dropped_between_the_scan_and_the_upload(
    tmp_path, monkeypatch
):
    share, client = tmp_path / "share", Mock()
    share.mkdir()
    folder = folders.Folder(share, stall=0)
    (share / "a.jpg").write_bytes(picture(0))
    monkeypatch.setattr(folders, "QUIET", 0)

    def drop(project, files):
        client.check.side_effect = lambda *_: [CheckPhotosResponse.STATE_MISSING]
        share.rename(tmp_path / "away")
        return client.check()

    def pause(seconds):
        if share.exists():
            raise KeyboardInterrupt
        (tmp_path / "away").rename(share)

    client.check.side_effect, client.upload.return_value = drop, "projects/p/photos/0"
    monkeypatch.setattr(ingest, "time", Mock(monotonic=time.monotonic, sleep=pause))
    with pytest.raises(KeyboardInterrupt):
        ingest._watch(client, "p", folder, live=False)
    assert [call.args[1:] for call in client.upload.call_args_list] == [("a.jpg", picture(0))]
