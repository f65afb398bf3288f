import hashlib
import os
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from farfield import InputError
from farfield.factory.checksums import checksum, require_unchanged
from farfield.factory.config import ShardSize, Sites
from farfield.factory.fanout import fan_out
from farfield.factory.seeds import identity_hash
from farfield.factory.settings import Stage, read_settings
from farfield.factory.shards import Shard, missing_shards
from farfield.factory.sites import freeze_sites, site_at


def test_identity_hash_never_changes():
    """Stored datasets and splits rest on it."""
    assert identity_hash(0, "site") == 0x28D93F193CAD376CB8F86022A862F7AD


def cover(shards, sites, members):
    held = np.zeros((sites, members), int)
    for shard in shards:
        held[shard.sites.start : shard.sites.stop, shard.members.start : shard.members.stop] += 1
    return held


@given(st.lists(st.tuples(*[st.integers(1, 12)] * 4), min_size=1, max_size=4))
def test_whatever_the_counts_and_sizes_become_nothing_is_solved_twice(builds):
    finished = []
    for sites, members, *size in builds:
        missing = missing_shards(
            Shard(range(sites), range(members)), ShardSize(sites=size[0], members=size[1]), finished
        )
        assert all(len(shard.sites) <= size[0] and len(shard.members) <= size[1] for shard in missing)
        finished += [Shard.named(shard.name) for shard in missing]
        assert (cover(finished, sites, members) == 1).all()


def test_an_edit_anywhere_in_a_large_file_is_noticed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "weather").write_bytes(bytes(20_000_000))
    before, times = checksum(path), (path.stat().st_atime_ns, path.stat().st_mtime_ns)
    assert checksum(path) == before == hashlib.sha256(bytes(20_000_000)).hexdigest()
    with path.open("rb+") as file:
        file.seek(12_345_678)
        file.write(b"x")
    os.utime(path, ns=times)
    assert checksum(path) != before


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
