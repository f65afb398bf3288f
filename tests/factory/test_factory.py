import threading
from pathlib import Path

import pytest

from farfield import InputError
from farfield.factory.config import ShardSize, Sites
from farfield.factory.fanout import fan_out
from farfield.factory.seeds import identity_hash
from farfield.factory.settings import Stage, checksum, read_settings, require_unchanged
from farfield.factory.shards import Shard, plan_shards
from farfield.factory.sites import freeze_sites, site_at
from farfield.factory.store import assemble


def test_identity_hash_never_changes():
    """Stored datasets and splits rest on it."""
    assert identity_hash(0, "site") == 0x28D93F193CAD376CB8F86022A862F7AD


def test_full_shards_survive_a_rise_in_either_count():
    size = ShardSize(sites=10, members=5)
    before, after = plan_shards(25, 5, size), plan_shards(45, 12, size)
    assert [shard in after for shard in before] == [True, True, False]
    assert sum(len(shard.sites) * len(shard.members) for shard in after) == 45 * 12
    assert [Shard.named(shard.name) for shard in after] == after


def test_assembly_refuses_a_gap(tmp_path):
    with pytest.raises(InputError, match="site 2, member 0 is in 0 shards"):
        assemble([Path("sites-00000-00001_members-0-0.nc")], 3, 1, "x", tmp_path / "dataset.nc")


def test_fan_out_keeps_order_runs_together_and_passes_errors_on():
    both_running = threading.Barrier(2, timeout=20)
    assert fan_out(lambda item: (item, both_running.wait())[0], list(range(12)), workers=2) == list(range(12))
    with pytest.raises(ZeroDivisionError):
        fan_out(lambda item: 1 / item, [1, 0, 2], workers=2)


def test_settings_replace_their_siblings_and_resist_edits(tmp_path):
    first, second = Stage(tmp_path, {"a": 1, "b": 2}), Stage(tmp_path, {"a": 2})
    assert first.path == Stage(tmp_path, {"b": 2, "a": 1}).path
    first.freeze()
    second.freeze()
    assert list(tmp_path.iterdir()) == [second.path]
    assert read_settings(second.path) == {"a": 2}
    before = {str(second.path): checksum(second.path)}
    second.path.write_text('{"a": 3}')
    with pytest.raises(InputError, match="does not match its hash"):
        read_settings(second.path)
    with pytest.raises(InputError, match="changed after"):
        require_unchanged(before)


def test_places_from_a_table_or_the_config(tmp_path):
    (tmp_path / "sites.csv").write_text("Station;Lat;Lon;Date\nI37NO;69,1;18,6;\n;-20;185;15 Jan 2022\n")
    listed = [
        {"name": "I37NO", "latitude": 69.1, "longitude": 18.6},
        {"latitude": -20, "longitude": 185, "date": "2022-01-15"},
    ]
    frozen, count = freeze_sites(Sites(places=str(tmp_path / "sites.csv")), list)
    assert (frozen, count) == freeze_sites(Sites(places=listed), list)
    assert site_at(frozen, 1).name == "20S 175W"
    with pytest.raises(InputError, match="one place"):
        freeze_sites(Sites(places=[listed[0], listed[0] | {"name": "Bardufoss"}]), list)
    with pytest.raises(InputError, match="listed twice"):
        freeze_sites(Sites(places=listed * 2), list)
