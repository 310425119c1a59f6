import shutil

import numpy as np
import pytest
import skimage.data

from pardus import synthetic
from pardus.errors import PardusError
from pardus.geometry import Box
from pardus.photos.decoding import decode
from pardus.segmentation import default
from pardus.segmentation.base import Region
from pardus.triage import people, side
from pardus.triage.coat import is_species
from pardus.triage.observer import FRAME_SIZE, Observer
from pardus.triage.species import SPECIES, profile
from pardus.triage.verdicts import Detection, Scene

CAT = synthetic.frame(1, 2, width=640)
BOX = Region.from_frame_mask(CAT.mask, 1).box


@pytest.fixture
def observe(observer, material):
    def observe(name, species="leopard"):
        data = (material / "data" / name).read_bytes()
        return observer.observe(decode(data, at_least=FRAME_SIZE).pixels, species)

    return observe


def test_a_drawn_cat_passes_as_a_leopard_and_a_mirror_swaps_its_side(observer):
    scenes = [observer.observe(frame, "leopard") for frame in (CAT.pixels, CAT.pixels[:, ::-1])]
    said = [(animal.is_target, animal.side) for scene in scenes for animal in scene.animals]
    assert said == [(True, "right"), (True, "left")]


def test_a_spotted_cat_is_no_zebra(observer):
    (animal,) = observer.observe(CAT.pixels, "zebra").animals
    assert not animal.is_target


@pytest.mark.parametrize("species", ["leopard", "any"])
def test_a_person_beside_an_animal_withholds_the_frame(observer, species):
    frame = np.hstack([CAT.pixels, skimage.data.astronaut()[:480, :400]])
    assert observer.observe(frame, species) == Scene("person")


@pytest.mark.parametrize(("shape", "level"), [((16, 16), 0), ((16, 3000), 255), ((900, 20), 128)])
def test_a_blank_frame_of_any_shape_is_empty(observer, shape, level):
    frame = np.full((*shape, 3), level, np.uint8)
    frame[-1] = 255 - level
    assert observer.observe(frame, "any") == Scene("empty")


@pytest.mark.parametrize("shape", [(16, 16), (16, 3000), (900, 20)])
def test_noise_of_any_shape_is_no_leopard(observer, shape):
    frame = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    assert not any(animal.is_target for animal in observer.observe(frame, "leopard").animals)


@pytest.mark.parametrize(
    ("contents", "verdict"),
    [([], "empty"), (["vehicle"], "vehicle"), (["animal", "person"], "person")],
)
def test_given_detections_replace_ours(observer, contents, verdict):
    detections = [Detection(content, BOX, 0.9) for content in contents]
    assert observer.observe(CAT.pixels, "leopard", detections) == Scene(verdict)


def test_a_given_box_is_kept_and_outlined(observer):
    scene = observer.observe(CAT.pixels, "leopard", [Detection("animal", BOX, 0.9)])
    (animal,) = scene.animals
    assert (animal.region.box, animal.is_target, animal.side) == (BOX, True, "right")
    assert (animal.region.mask == CAT.mask[BOX.slices(640, 480)]).mean() > 0.9


@pytest.mark.parametrize("box", [Box(0, 0, 0.1, 0.1), Box(1, 1, 0, 0)])
def test_a_box_with_no_animal_still_gets_a_mask(observer, box):
    assert observer.outline(CAT.pixels, box, "any").region.mask.any()


def test_a_coat_mostly_burnt_out_by_the_flash_is_not_called_another_species():
    frame = np.where(CAT.mask[..., None], np.uint8(255), CAT.pixels)
    feet = np.cumsum(CAT.mask).reshape(CAT.mask.shape) > 0.8 * CAT.mask.sum()
    frame[CAT.mask & feet] = 200
    assert is_species(frame, Region.from_frame_mask(CAT.mask, 1), profile("zebra")) == "unseen"


def test_species_are_named_as_people_write_them():
    assert profile(" Snow_Leopard ") is profile("snow-leopard") is SPECIES["snow leopard"]
    with pytest.raises(PardusError, match="choose from leopard"):
        profile("lion")


def test_refitted_heads_replace_the_shipped_ones(observer, tmp_path, monkeypatch):
    monkeypatch.setenv("PARDUS_HEADS", str(tmp_path))
    with pytest.raises(PardusError, match="holds no head"):
        Observer()
    shutil.copy(people.WEIGHTS, tmp_path / side.WEIGHTS.name)
    assert Observer().fingerprint != observer.fingerprint
    shutil.copy(default.WEIGHTS, tmp_path / side.WEIGHTS.name)
    with pytest.raises(PardusError, match=r"side\.safetensors is not a head"):
        Observer()


@pytest.mark.parametrize("species", ["jaguar", "any"])
@pytest.mark.parametrize("number", ["08", "09", "10"])
def test_the_person_on_the_card_is_withheld(observe, number, species):
    assert observe(f"cards/images/SDZG 2/EK0000{number}.JPG", species) == Scene("person")


@pytest.mark.parametrize(
    ("name", "content", "targets"),
    [
        ("cards/images/SDZG 1/EK000047.JPG", "animal", 1),
        ("cards/images/SDZG 1/EK000010.JPG", "empty", 0),
        ("cameras/images/animl-jaguar/RL 7_20051015_2313.jpg", "animal", 1),
        ("cameras/images/speciesnet/ocelot.jpg", "animal", 0),
        ("cameras/images/jura-lynx/8.2 G (38).jpg", "animal", 0),
        ("cameras/images/speciesnet/human.jpg", "person", 0),
        ("cameras/images/speciesnet/vehicle.jpg", "vehicle", 0),
    ],
)
def test_real_frames_get_their_verdict(observe, name, content, targets):
    scene = observe(name, "jaguar")
    assert (scene.content, sum(animal.is_target for animal in scene.animals)) == (content, targets)


def test_a_second_leopard_at_the_edge_is_its_own_sighting(observe, material):
    rows = (material / "data/leopards/labels.csv").read_text().splitlines()
    name = next(row.split(",")[0] for row in rows if row.endswith(",1"))
    assert [animal.is_target for animal in observe(f"leopards/images/{name}").animals] == [True] * 2
