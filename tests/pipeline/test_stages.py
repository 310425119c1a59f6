import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from pardus.catalogue.names import resolve
from pardus.catalogue.projects import configure, get_project
from pardus.catalogue.statuses import settle
from pardus.catalogue.tables import Change, Flank, Individual, Pair, Photo, Segment, Sighting
from pardus.pipeline import jobs, search, segments, upkeep
from pardus.pipeline.features import describe_photo
from pardus.pipeline.scoring import Matcher, score_photo
from pardus.pipeline.segmentation import fingerprint, segment_photo
from pardus.pipeline.workspace import LOCAL_PROJECT
from pardus.scoring import index
from tests.studio import BlueScreen, Studio, partition, portrait

COATS = {"a1": 1, "a2": 1, "a3": 1, "b1": 2, "b2": 2, "c1": 3}
TRUTH = [["a1", "a2", "a3"], ["b1", "b2"], ["c1"]]


def add(studio, *names):
    return [studio.add(name, COATS[name], seed=list(COATS).index(name)) for name in names or COATS]


@pytest.mark.parametrize("method", ["graph", "paper"])
@pytest.mark.parametrize(
    "truth",
    [[], [["a1"]], [["a1", "a2"]], [["a1"], ["b1"]], [TRUTH[0]], [["a1"], ["b1"], ["c1"]], TRUTH],
)
def test_few_photos_all_the_same_or_all_different(studio, method, truth):
    with studio.writing() as db:
        configure(db, get_project(db, LOCAL_PROJECT), method=method)
    for group in truth:
        add(studio, *group)
    assert partition(studio.finish().values()) == truth


@pytest.mark.parametrize("seed", range(2))
def test_a_feed_in_any_order_finds_the_same_flanks_and_keeps_their_names(studio, seed):
    named = {}
    for name in random.Random(seed).sample(list(COATS), len(COATS)):
        add(studio, name)
        rows = studio.finish()
        assert {image: rows[image].flank_id for image in named} == named
        named[name] = rows[name].flank_id
    assert partition(rows.values()) == TRUTH
    assert sorted(c.kind for c in studio.all(Change)) == ["new_flank"] * 3 + ["resighting"] * 3


def test_a_job_run_twice_at_once_is_recorded_once(studio):
    ids, workspace = add(studio, "a1", "a2"), studio.workspace
    stages = (
        lambda photo_id: segment_photo(workspace, photo_id, studio.observer),
        lambda photo_id: describe_photo(workspace, photo_id),
        lambda photo_id: score_photo(Matcher(workspace), photo_id),
    )
    with ThreadPoolExecutor(4) as pool:
        for stage in stages:
            list(pool.map(stage, ids * 2))
    assert partition(studio.finish().values()) == [["a1", "a2"]]
    assert [len(studio.all(table)) for table in (Sighting, Segment, Pair)] == [2, 2, 1]


def test_an_idle_projects_index_is_dropped_and_loaded_again_when_wanted(studio, monkeypatch):
    add(studio, "a1", "a2")
    studio.finish()
    features, read = studio.matcher.features(studio.all(Sighting)[0]), []
    parse = index.Segment.from_bytes
    monkeypatch.setattr(index.Segment, "from_bytes", lambda data: read.append(1) or parse(data))
    for idle_seconds, segments_read in ((3600, 0), (0, 2)):
        monkeypatch.setattr("pardus.pipeline.scoring.IDLE_SECONDS", idle_seconds)
        assert studio.matcher.shortlist("another", features) == []
        assert len(studio.matcher.shortlist(LOCAL_PROJECT, features)) == 2
        assert len(read) == segments_read


def test_two_animals_in_one_frame_are_never_one(studio):
    studio.add("twins", 1, 1)
    studio.finish()
    assert len({row.flank_id for row in studio.rows()} - {""}) == 2


def test_a_copy_is_a_duplicate_with_its_originals_box_and_flank(studio):
    for name in ("first", "second", "first"):
        studio.add(name, 1)
    studio.finish()
    first, second = studio.rows()
    assert (first.status, second.status, studio.screen.seen) == ("identified", "duplicate", 1)
    assert (first.x, first.width, first.flank_id) == (second.x, second.width, second.flank_id)


def test_two_photos_with_one_name_stay_two(studio):
    studio.add("IMG_0001.JPG", 1)
    studio.add("IMG_0001.JPG", 2)
    studio.finish()
    assert len({row.flank_id for row in studio.rows()}) == 2


def test_a_merge_leaves_a_redirect_and_its_undoing_brings_the_name_back(studio):
    add(studio)
    before = studio.finish()
    merged = studio.decide(before["a1"], before["c1"], "same")
    assert merged["c1"].flank_id == before["a1"].flank_id
    with studio.workspace.reading() as db:
        for kind, column in ((Flank, "flank_id"), (Individual, "individual_id")):
            found = resolve(db, kind, LOCAL_PROJECT, getattr(before["c1"], column))
            assert found.code == getattr(before["a1"], column)
    assert studio.decide(before["a1"], before["c1"], "unsure") == before


def test_a_flank_that_a_person_named_survives_a_merge_with_a_larger_one(studio):
    add(studio)
    before = studio.finish()
    with studio.writing() as db:
        resolve(db, Individual, LOCAL_PROJECT, before["c1"].individual_id).name = "Asha"
    assert studio.decide(before["a1"], before["c1"], "same")["a2"].name == "Asha"


def test_ids_names_and_decisions_outlive_a_new_segmenter(studio):
    add(studio)
    rows = studio.finish()
    before = studio.decide(rows["b1"], rows["b2"], "different")
    studio.screen = BlueScreen(margin=3)
    with studio.writing() as db:
        upkeep.reprocess(db, LOCAL_PROJECT, fingerprint(studio.screen, "leopard"))
    after = studio.finish()
    assert after["a1"].width > before["a1"].width
    assert after["b1"].flank_id != after["b2"].flank_id
    for name, row in before.items():
        assert (row.sighting_id, row.flank_id) == (after[name].sighting_id, after[name].flank_id)


def test_reprocessing_with_the_same_models_owes_nothing(studio):
    add(studio, "a1")
    studio.finish()
    with studio.writing() as db:
        assert upkeep.reprocess(db, LOCAL_PROJECT, fingerprint(studio.screen, "leopard")) == []


def test_an_overruled_frame_leaves_its_flank_and_can_come_back(studio):
    ids = add(studio, "a1", "a2", "b1")
    before = studio.finish()
    for content, status in (("person", "person"), (None, "identified")):
        with studio.writing() as db:
            photo = db.get(Photo, ids[0])
            photo.overruled_content = content
            settle(photo)
        row = studio.finish()["a1"]
        assert (row.status, row.flank_id) == (status, "" if content else before["a1"].flank_id)


def test_deleting_a_photo_removes_all_that_derives_from_it(studio, monkeypatch):
    monkeypatch.setattr(segments, "FAN", 2)
    doomed, *_ = add(studio)
    row = studio.finish()["a1"]
    upkeep.delete_photo(studio.workspace, LOCAL_PROJECT, doomed)
    blobs = studio.workspace.blobs
    assert not any(row.sha256 in key for key in blobs.keys(""))
    stored = [index.Segment.from_bytes(blobs.get(key)) for key in blobs.keys("local/index/")]
    indexed = sorted(segments.sighting_of(entry) for part in stored for entry in part.ids)
    assert indexed == sorted(sighting.id for sighting in studio.all(Sighting))
    assert len(stored) < len(indexed) == 5
    add(studio, "a1")
    assert partition(studio.finish().values()) == TRUTH


def test_a_fault_in_one_photo_fails_it_alone_until_a_retry(studio, monkeypatch):
    studio.add("wide", 1, 2)
    studio.add("good", 3)
    scene = studio.screen._scene
    with monkeypatch.context() as patch:
        patch.setattr(studio.screen, "_scene", lambda f: 1 / 0 if f.shape[1] > 999 else scene(f))
        rows = studio.finish()
    assert (rows["wide"].status, rows["good"].status) == ("failed", "identified")
    assert "division by zero" in rows["wide"].reason
    with studio.writing() as db:
        jobs.retry(db, LOCAL_PROJECT)
    assert studio.finish()["wide"].status == "identified"


def test_who_is_this_ranks_the_right_flank_first_and_enrols_nothing(studio, tmp_path):
    add(studio)
    rows = studio.finish()
    _, (subject,) = search.find_subjects(studio.screen, portrait(2, seed=40), "leopard")
    best, *others = search.rank(Studio(tmp_path / "result").matcher, LOCAL_PROJECT, subject.cutout)
    assert best.flank == rows["b1"].flank_id
    assert best.probability > 0.5 > max((other.probability for other in others), default=0)
    assert len(best.points) > 3
    assert studio.finish() == rows
