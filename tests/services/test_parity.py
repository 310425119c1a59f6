import pytest

import pardus
from benchmarks.parity import agreement, groups, through_services

pytestmark = pytest.mark.stack


def test_shuffled_leopards_sent_twice_get_the_flanks_that_identify_gives(stack, material, tmp_path):
    photos = material / "data" / "leopards" / "images"
    pardus.identify(photos, tmp_path)
    local = (tmp_path / "sightings.csv").read_bytes()
    served = through_services(stack, photos, "leopard", seed=0)
    assert served.splitlines()[0] == local.splitlines()[0]
    assert 1 < len(set(groups(local).values())) < 17
    assert agreement(groups(local), groups(served)) == (pytest.approx(1), True)
