import csv
import hashlib
import io
import threading
from itertools import islice

import pytest
from sqlalchemy import update

from pardus.catalogue.tables import Sighting
from pardus.photos.files import MAX_BYTES
from pardus.pipeline import upkeep
from pardus.v1 import common_pb2 as common
from pardus.v1 import gateway_pb2 as pb
from pardus.v1.resources_pb2 import Change, Project
from pardus_services.runtime import queries
from tests.services.samples import refusal, sample, send
from tests.stack import eventually

pytestmark = pytest.mark.stack


def test_a_feed_ends_as_flanks_with_counts_that_add_up(stack, survey):
    client = stack.client
    status = client.status(survey)
    assert dict(status.photos) == {"identified": 4, "empty": 1}
    flanks = list(client.flanks(survey))
    groups = [
        sorted(
            client.photo(s.photo).paths[0][-7:-4] for s in client.sightings(survey, flank=f.name)
        )
        for f in flanks
    ]
    assert sorted(groups) == [["1-0", "1-1"], ["2-2", "2-3"]]
    assert status.flanks == status.most_animals == 2
    assert [list(i.flanks) for i in client.individuals(survey)] == [[f.name] for f in flanks]
    assert client.cutout(flanks[0].best_sighting).chip.startswith(b"\xff\xd8")
    assert len(list(client.photos(survey, status="empty"))) == 1


def test_pages_hold_each_item_once(stack, survey):
    request, names = pb.ListPhotosRequest(parent=f"projects/{survey}", page_size=2), []
    for size in (2, 2, 1):
        reply = stack.client.call(stack.client.api.ListPhotos, request)
        assert len(reply.photos) == size
        names += [photo.name for photo in reply.photos]
        request.page_token = reply.next_page_token
    assert not request.page_token
    assert names == [photo.name for photo in stack.client.photos(survey)]
    for fault in ({"page_token": "x"}, {"page_size": -1}, {"status": "\0"}):
        request = pb.ListPhotosRequest(parent=f"projects/{survey}", **fault)
        assert (
            refusal(stack.client.call, stack.client.api.ListPhotos, request)[0]
            == "INVALID_ARGUMENT"
        )


def test_changes_resume_after_the_last_one_handled(stack, survey):
    first, *rest = islice(stack.client.changes(survey), 4)
    assert first.kind == Change.KIND_NEW_FLANK
    assert [change.kind for change in rest].count(Change.KIND_RESIGHTING) == 2
    assert list(islice(stack.client.changes(survey, first.resume_token), 3)) == rest


def test_who_is_this_ranks_the_right_flank_first_and_keeps_nothing(stack, survey):
    before, blobs = stack.client.status(survey), set(stack.backends.store.keys(f"{survey}/"))
    (animal,) = stack.client.identify(survey, sample(2, 40)[0]).animals
    best = animal.candidates[0]
    assert "/2-" in stack.client.photo(stack.client.sighting(best.sighting).photo).paths[0]
    assert best.probability > 0.5 and len(best.spots) >= 10
    assert stack.client.status(survey) == before
    assert set(stack.backends.store.keys(f"{survey}/")) == blobs
    assert not list(stack.backends.store.keys(queries.FOLDER))


@pytest.mark.parametrize("data", [b"", b"text", sample(1, 0)[0][:5000]], ids=len)
def test_asking_about_what_is_no_photo_says_so(stack, survey, data):
    assert refusal(stack.client.identify, survey, data)[0] == "INVALID_ARGUMENT"


def test_the_export_has_a_row_for_each_photo(stack, survey):
    text = b"".join(stack.client.export(survey, "sightings")).decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(text)))
    assert sorted(row["status"] for row in rows) == ["empty", *["identified"] * 4]


def test_a_deployments_table_corrects_the_clock_of_photos_already_sent(stack):
    project = stack.project()
    name = send(stack.client, project, None, 0, station="Kloof", taken="2024-03-02T10:00:00")
    table = (
        "station,latitude,longitude,start,end,clock_offset\nKloof,-24,31,2024-03-01,2024-04-01,2h"
    )
    stack.client.set_deployments(project, table.encode())
    assert stack.client.photo(name).taken == "2024-03-02T12:00:00"
    assert "a.csv" in refusal(stack.client.set_deployments, project, b"x\n1\n", "a.csv")[1]


def test_logs_follow_a_photo_through_every_service_and_metrics_name_no_place(stack):
    survey = stack.project()
    send(stack.client, survey, 1, 0, live=True)
    stack.settle(survey)
    sha256 = hashlib.sha256(sample(1, 0)[0]).hexdigest()

    def lines():
        return [line for service in stack.services for line in stack.log(service)]

    def witnesses():
        about = {"project": survey, "photo": sha256}
        return {line["service"] for line in lines() if about.items() <= line.items()}

    eventually(lambda: witnesses() == {service.partition("-")[0] for service in stack.services})
    (camera,) = stack.client.status(survey).cameras
    assert (camera.station, camera.camera) == ("ridge", "north")
    heard = "gateway", "pardus_camera_last_photo_timestamp_seconds"
    seconds = camera.last_photo_time.seconds
    eventually(lambda: int(stack.metric(*heard, project=survey, camera=camera.label)) == seconds)
    assert "ridge" not in str(lines()) + "".join(map(stack.scrape, stack.services))
    clustering = "clustering-1", "clustering-2"
    assert sum(stack.metric(s, "pardus_identity_seconds_count") for s in clustering) > 0


def test_a_photo_beyond_grpcs_message_limit_is_sent_twice_and_kept_once(stack):
    project, data = stack.project(), sample(None, 0)[0] + bytes(5 * 2**20)
    names = {stack.client.upload(project, path, data, detections=[]) for path in "aab"}
    assert list(stack.client.photo(names.pop()).paths) == ["a", "b"] and not names
    status = stack.settle(project)
    assert (dict(status.photos), status.duplicates) == ({"empty": 1}, 1)


def test_a_damaged_file_gets_a_status_and_holds_nothing_up(stack):
    project = stack.project()
    name = stack.client.upload(project, "bad.jpg", b"not a photo")
    assert dict(stack.settle(project).photos) == {"unreadable": 1}
    assert "JPEG" in stack.client.photo(name).reason


def test_uploads_that_are_altered_oversized_or_cut_off_store_nothing(stack):
    project, client, data = stack.project(), stack.client, sample(None, 0)[0]
    sha256 = hashlib.sha256(data).hexdigest()
    first = pb.UploadPhotoRequest(parent=f"projects/{project}", path="a.jpg", sha256=sha256)
    assert "sha256" in refusal(client.send, client.api.UploadPhoto, first, data[:-1])[1]
    assert "path" in refusal(client.upload, project, "", data)[1]
    assert refusal(client.upload, "absent", "a.jpg", data)[0] == "NOT_FOUND"
    endless = [first, *[pb.UploadPhotoRequest(data=bytes(2**20))] * (MAX_BYTES // 2**20 + 1)]
    assert "64 MiB" in refusal(client.api.UploadPhoto, iter(endless), metadata=client.metadata)[1]

    dropped = threading.Event()

    def half():
        yield from (first, pb.UploadPhotoRequest(data=data[:100]))
        dropped.wait()

    code, _ = refusal(client.api.UploadPhoto, half(), metadata=client.metadata, timeout=0.5)
    dropped.set()
    assert code == "DEADLINE_EXCEEDED"
    assert not list(client.photos(project)) and not list(stack.backends.store.keys(f"{project}/"))


def test_projects_refuse_bad_settings_and_a_second_creation(stack, survey):
    client = stack.client
    assert refusal(client.create_project, survey)[0] == "ALREADY_EXISTS"
    assert refusal(client.create_project, "a.b")[0] == "INVALID_ARGUMENT"
    assert "leopard" in refusal(client.create_project, "dragons", species="dragon")[1]
    assert refusal(client.project, "dragons")[0] == "NOT_FOUND"
    name = f"projects/{stack.project()}"
    changed = client.update_project(Project(name=name, method="paper", seed=3))
    assert (changed.species, changed.method, changed.seed) == ("any", "paper", 3)
    assert (
        refusal(client.update_project, Project(name=name, segmenter="/x"))[0] == "INVALID_ARGUMENT"
    )


def test_names_outlast_reprocessing_and_deleting_leaves_nothing_behind(stack):
    project, client = stack.project(), stack.client
    names = [send(client, project, 1, seed) for seed in (0, 1)]
    stack.settle(project)
    before = list(client.sightings(project))
    assert client.reprocess(project) == 2
    stack.settle(project)
    assert [(s.name, s.flank) for s in client.sightings(project)] == [
        (s.name, s.flank) for s in before
    ]
    for name in names:
        client.delete_photo(name)
    assert refusal(client.delete_photo, names[0])[0] == "NOT_FOUND"
    status = stack.settle(project)
    assert (dict(status.photos), status.flanks) == ({}, 0)
    assert not list(stack.backends.store.keys(f"{project}/"))


def test_what_another_release_described_is_described_again_and_keeps_its_name(stack):
    project, workspace = stack.project(), stack.backends.workspace
    send(stack.client, project, 1, 0)
    stack.settle(project)
    (before,) = stack.client.sightings(project)
    with workspace.writing(project) as db:
        db.execute(update(Sighting).filter_by(project_id=project).values(described_with="older"))
    assert [upkeep.renew(workspace), upkeep.renew(workspace)] == [1, 0]
    stack.settle(project)
    send(stack.client, project, 1, 1)
    stack.settle(project)
    assert [sighting.flank for sighting in stack.client.sightings(project)] == [before.flank] * 2


def test_repeating_a_deletion_that_was_cut_short_removes_its_blobs(stack):
    project, sha256 = stack.project(), "ab" * 32
    stack.backends.store.put(f"{project}/photos/ab/{sha256}/original", b"left behind")
    assert (
        refusal(stack.client.delete_photo, f"projects/{project}/photos/{sha256}")[0] == "NOT_FOUND"
    )
    assert not list(stack.backends.store.keys(f"{project}/"))


def test_a_frame_overruled_as_a_person_gives_up_its_pictures(stack):
    project = stack.project()
    name = send(stack.client, project, 1, 0)
    stack.settle(project)
    (sighting,) = stack.client.photo(name).sightings
    stack.client.overrule_photo(name, common.CONTENT_PERSON)
    assert refusal(stack.client.cutout, sighting)[0] == "NOT_FOUND"
    assert not list(stack.client.sightings(project))
