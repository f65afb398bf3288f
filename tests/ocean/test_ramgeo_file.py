import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ocean_cases import CASES

from farfield import InputError, ocean

CLEAN = (CASES / "awkward/ramgeo.in").read_text()


def read(folder, text):
    (folder / "ramgeo.in").write_bytes(text.encode())
    return ocean.read_ramgeo(folder / "ramgeo.in")


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN.replace("\n", "\n\n") + "\x1a",
        CLEAN.replace(" ", "\t").rstrip(),
        CLEAN.replace(".0 ", ".0, ").replace("-1 -1", "-1,-1,"),
        CLEAN.replace("3000.0 20.0", "3.0D+03 .2e2")
        .replace("75.0 41.3", "7.5+1 +413E-1")
        .replace("500.0 2.0", "500. 2"),
        CLEAN.replace("-1 -1", "2*-1"),
        CLEAN.replace("41.3 23.7", "41.3\n  23.7"),
        CLEAN.replace("    z ", "/ z ").replace("    start", "!start"),
        CLEAN.replace("-1 -1\n", "-1 -1 end of 1 block\n! a remark\n"),
        CLEAN.replace("600.0 163.0", "600,163").replace("20.0 10 ", "20.0 10.0 7 8 "),
    ],
)
def test_the_ways_that_people_write_it_mean_the_same(tmp_path, saved):
    assert saved != CLEAN
    first, second = (ocean.transmission_loss(read(tmp_path, text), field=True) for text in (CLEAN, saved))
    assert first.equals(second)


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("75.0 41.3 23.7 ", "75.0 41.3 ", "line 2: zr is 'freq'"),
        ("75.0 41.3 23.7", "75,0 41,3 23,7", "line 2: .* decimal commas"),
        ("0.0 1.9 ", "0 1,9 ", "line 46: .* decimal commas"),
        ("8 1 0.0", "11 1 0.0", "line 5: np is 11; give a whole number from 1 to 10"),
        ("8 1 0.0", "1 2 0.0", "line 5: ns is 2"),
        ("20.0 10", "20.0 2.5", "line 3: ndr is 2.5"),
        ("20.0 10", "nan 10", "line 3: dr is 'nan'"),
        ("1400.0 61.0", "400.0 61.0", "line 8: range 400 follows 600"),
        ("150.0 1490.0\n-1 -1", "150.0 1490.0", "line 16: depth 0 follows 150 in the water speed block"),
        ("0.0 1530.0", "0.0 1.53", "line 11: water speed is 1.53"),
        ("3.0 1.4", "3.0 1400", "line 21: density is 1400; .* g/cm³"),
        ("2000.0 ", "700.0 ", "line 40: profiles at 700 m follow later ones"),
        ("0.0 1.3    z density\n", "", "the density block is empty"),
    ],
)
def test_mistakes_name_their_line(tmp_path, old, new, named):
    with pytest.raises(InputError, match=named):
        read(tmp_path, CLEAN.replace(old, new))


def test_a_file_cut_anywhere_but_after_a_profile_set_is_refused(tmp_path):
    lines, whole_sets = CLEAN.splitlines(), []
    for count in range(len(lines)):
        try:
            whole_sets.append(len(read(tmp_path, "\n".join(lines[:count])).sets))
        except InputError as error:
            assert f"line {max(count, 1)}: the file ends before" in str(error)
    assert whole_sets == [1, 2]


@given(st.data())
def test_an_altered_file_is_solved_or_refused(tmp_path_factory, data):
    lines = [line.split() for line in CLEAN.splitlines()]
    for _ in range(data.draw(st.integers(1, 3))):
        line = lines[data.draw(st.integers(1, len(lines) - 1))]
        line[data.draw(st.integers(0, len(line) - 1))] = data.draw(
            st.sampled_from(["0", "-1", "1", "3", "499", "1e9", "x", ""])
        )
    with contextlib.suppress(InputError):
        deck = read(tmp_path_factory.getbasetemp(), "\n".join(map(" ".join, lines)))
        assert np.isfinite(ocean.transmission_loss(deck).tl_db).all()
