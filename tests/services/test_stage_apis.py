from contextlib import ExitStack
from itertools import combinations

import cv2
import numpy as np
import pytest

from pardus.client import StageClient
from pardus.photos.decoding import decode_mask, encode_jpeg
from pardus.v1 import common_pb2 as common
from pardus.v1.stages_pb2 import ClusterRequest, Description
from pardus_services.runtime.queue import STAGES
from tests.services.samples import refusal, sample

pytestmark = pytest.mark.stack


@pytest.fixture(scope="module")
def stages(stack, survey):
    with ExitStack() as clients:
        token = stack.token(survey, "read")
        yield [clients.enter_context(StageClient(stack.address(f"{s}-1"), token)) for s in STAGES]


def test_the_stages_chain_by_direct_calls_and_store_nothing(stack, survey, stages):
    segmentation, features, scoring, clustering = stages
    blobs = set(stack.backends.store.keys(f"{survey}/"))
    (animal,) = segmentation.segment(survey, sample(1, 0)[0], segmenter="default").animals
    cutouts = {
        stack.client.photo(s.photo).paths[0]: stack.client.cutout(s.name)
        for s in stack.client.sightings(survey)
    }
    chosen = [animal.cutout, *(cutouts[path] for path in sorted(cutouts)[1:])]
    coats = [features.describe(survey, cutout) for cutout in chosen]
    pairs = [
        (i, j, scoring.compare(survey, coats[i], coats[j]).probability)
        for i, j in combinations(range(4), 2)
    ]
    assert clustering.cluster(survey, 4, pairs) == [0, 0, 1, 1]
    assert features.describe(survey, common.Cutout(chip=animal.cutout.chip)).usable
    assert set(stack.backends.store.keys(f"{survey}/")) == blobs


def test_the_spots_of_a_close_up_are_found_where_they_are(survey, stages):
    coat = np.full((160, 240, 3), 200, np.uint8)
    centres = [(x, y) for x in range(30, 240, 45) for y in range(30, 160, 50)]
    for centre in centres:
        cv2.circle(coat, centre, 9, (30, 30, 30), -1)
    found = stages[0].spots(survey, encode_jpeg(coat), segmenter="none")
    assert found.whole_picture and decode_mask(found.mask).shape == (160, 240)
    assert sorted((round(spot.x), round(spot.y)) for spot in found.spots) == centres
    assert "1 to 12" in refusal(stages[0].spots, survey, encode_jpeg(coat), experiment=13)[1]


@pytest.mark.parametrize("method", [ClusterRequest.METHOD_SCORES, ClusterRequest.METHOD_PAPER])
def test_another_matchers_scores_are_grouped(survey, stages, method):
    scores = [
        (i, j, 90 + i + j if i // 4 == j // 4 else 1 + (i + j) % 3)
        for i in range(12)
        for j in range(12)
        if i != j
    ]
    labels = stages[3].cluster(survey, 12, scores, method=method)
    assert [labels.index(label) for label in labels] == [0] * 4 + [4] * 4 + [8] * 4


def test_bad_requests_are_refused_with_the_cause(survey, stages):
    segmentation, features, scoring, clustering = stages
    photo = sample(None, 0)[0]
    coat = features.describe(survey, common.Cutout(chip=photo))
    for cause, call, *arguments in [
        ("JPEG", segmentation.segment, b"text"),
        ("JPEG", features.describe, common.Cutout(chip=b"text")),
        ("size", features.describe, common.Cutout(chip=photo, mask=sample(1, 0)[0])),
        ("another method", scoring.compare, coat, Description(fingerprint="old", data=coat.data)),
        ("", scoring.compare, coat, Description(fingerprint=coat.fingerprint, data=b"text")),
        ("size", clustering.cluster, 10**9, []),
        ("outside", clustering.cluster, 2, [(0, 2, 0.5)]),
        ("from 0 to 1", clustering.cluster, 2, [(0, 1, float("nan"))]),
        ("both ends", clustering.cluster, 2, [(1, 1, 0.5)]),
        ("twice", clustering.cluster, 2, [(0, 1, 0.5), (1, 0, 0.5)]),
    ]:
        code, message = refusal(call, survey, *arguments)
        assert code == "INVALID_ARGUMENT" and cause in message
    assert "unknown segmenter" in refusal(segmentation.segment, survey, photo, segmenter="../x")[1]
