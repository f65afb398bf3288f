import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import G2S_COLUMNS, header_text, jet_table, rows_text, write_profile

from farfield import InputError
from farfield.infrasound import read_atmosphere, transmission_loss

TABLE = jet_table()
Z, T, U, V, RHO, P = TABLE.T
CLEAN = header_text() + rows_text(TABLE)
FIELDS = "# Fields = [ Z(km), T(K), U(m/s), V(m/s), R(g/cm3), P(mbar) ]\n"
SWAPPED = TABLE[:, [0, 1, 3, 2, 4, 5]]


def described(**columns):
    """A file from tag=(unit, values)."""
    header = header_text([(tag, unit) for tag, (unit, _) in columns.items()])
    return header + rows_text(np.column_stack([values for _, values in columns.values()]))


def altered(row, column, value):
    table = TABLE.copy()
    table[row, column] = value
    return table


def read(tmp_path, text, **options):
    (tmp_path / "air.met").write_bytes(text.encode())
    return read_atmosphere(tmp_path / "air.met", **options)


AIR = {"Z": ("km", Z), "T": ("K", T), "RHO": ("g/cm3", RHO), "P": ("mbar", P)}
SAME_AIR = {
    "tagged": CLEAN,
    "fields line": FIELDS + rows_text(TABLE),
    "fields in another order": FIELDS.replace("U(m/s), V", "V(m/s), U") + rows_text(SWAPPED),
    "spreadsheet header": "z [km],t [K],v [m/s],u [m/s],rho [g/cm3],p [hPa]\n" + rows_text(SWAPPED, ","),
    "bare": rows_text(TABLE),
    "bare below names": "# z T u v rho p\n" + rows_text(TABLE),
    "title": "Profile at (35.5, -90.1)\n\n" + rows_text(TABLE),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
    "lower case": CLEAN.lower(),
    "spaces in tags": header_text().replace(",", "") + rows_text(TABLE, "\t"),
    "decimal commas": header_text() + rows_text(TABLE, ";").replace(".", ","),
    "fortran": header_text() + rows_text(TABLE).replace("e", "D"),
    "other order and units": described(
        P=("Pa", P * 100),
        V=("km/s", V / 1000),
        W=("furlongs", Z * np.nan),
        T=("deg C", T - 273.15),
        Z=("METERS", Z * 1000),
        RHO=("kg/m3", RHO * 1000),
        U=("mps", U),
    ),
    "fahrenheit without density": described(
        Z=AIR["Z"], T=("F", T * 1.8 - 459.67), P=AIR["P"], U=("m/s", U), V=("m/s", V)
    ),
    "speed and direction": described(**AIR, WS=("m/s", np.hypot(U, V)), WD=("deg", np.degrees(np.arctan2(U, V)))),
}


@pytest.mark.parametrize("form", SAME_AIR)
def test_every_form_gives_the_same_air(tmp_path, form):
    path = read(tmp_path, SAME_AIR[form]).slice(60, 100)
    assert path.air.altitude_m == pytest.approx(Z * 1000)
    assert path.air.density_kg_m3[0] == pytest.approx(RHO * 1000, rel=1e-6, abs=0)
    assert path.effective_speed_m_s[0] == pytest.approx(np.sqrt(1.4 * 287 * T) + U * np.sqrt(0.75) + V / 2)


def test_separate_header_and_overrides(tmp_path):
    (tmp_path / "header").write_text(
        "#% 0, Z0, m, 150\n" + header_text().replace("3, U", "3, v").replace("4, V", "4, u")
    )
    air = read(tmp_path, rows_text(SWAPPED), header=tmp_path / "header")
    assert air.air.ground_m == 150
    assert air.wind_east_m_s[0] == pytest.approx(U)
    fixed = read(tmp_path, described(**AIR, U=("m/s", U), V=("m/s", V), CEFF=("m/s", 300 + Z)))
    assert fixed.slice(90, 100).effective_speed_m_s[0] == pytest.approx(300 + Z)


def test_ground_altitude(tmp_path):
    stated = FIELDS + "# Ground Height = 1.5\n"
    assert read(tmp_path, stated + "#% 0, Z0, km, 0.2\n" + rows_text(TABLE)).air.ground_m == 200
    raised, cut = read(tmp_path, stated + rows_text(TABLE)), read(tmp_path, FIELDS + rows_text(TABLE[3:]))
    assert raised.air.ground_m == cut.air.ground_m == 1500
    assert (
        abs(transmission_loss(raised, 90, 0.3, 500).tl_db - transmission_loss(cut, 90, 0.3, 500).tl_db).median() < 0.1
    )


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (header_text(G2S_COLUMNS[:3]) + rows_text(TABLE), "no column P or RHO"),
        (described(**AIR, U=("m/s", U)), "no column V"),
        (CLEAN.replace("#% 1, Z, km\n", ""), "no altitude column"),
        (CLEAN.replace("U, m/s", "U, knots"), "line 3: unknown unit 'knots' for U"),
        (CLEAN.replace("4, V", "4, U"), "described twice"),
        (header_text() + rows_text(TABLE[:, :5]), "P in column 6, but rows have 5"),
        (header_text() + rows_text(TABLE[::-1]), "line 8: the height Z does not rise"),
        (rows_text(altered(9, 0, Z[8])), "line 10: the height Z does not rise"),
        (header_text() + rows_text(altered(9, 2, np.nan)), "line 16: U is NaN"),
        (rows_text(altered(9, 1, np.nan)), "line 10: T is NaN"),
        (header_text() + rows_text(altered(9, 3, -9999)), "V is -9999"),
        (CLEAN.replace("g/cm3", "kg/m3"), "times what RHO and T give"),
        (described(Z=AIR["Z"], T=AIR["T"], P=("Pa", P), U=("m/s", U), V=("m/s", V)), "pressure at the lowest level"),
        (CLEAN[:-17], "5 values where line 7 has 6"),
        (CLEAN.replace("0.000000000e+00", "n/a", 1), "line 7: .* is not a row of numbers"),
        (header_text() + rows_text(altered(100, 2, -20)), "line 107: U leaps to -20"),
        (header_text() + rows_text(altered([100, 101], 3, -99)), "line 107: V leaps to -99"),
        (header_text() + rows_text(TABLE[(Z < 20) | (Z > 60)]), "no levels from 19.5 to 60.5 km"),
        (rows_text(altered(100, 2, -20)), "line 101: U leaps to -20"),
        (CLEAN + "end of file\n", "not a row of numbers"),
        (rows_text(TABLE[:, [0, 1, 2, 3, 5, 4]]), "do not fit G2S"),
        (rows_text(TABLE * [1, 1, 1e-3, 1e-3, 1, 1]), "do not fit G2S"),
        (rows_text(TABLE * [1000, 1, 1, 1, 1, 1]), "do not fit G2S"),
        (rows_text(TABLE * [0.3, 1, 1, 1, 1, 1]), "do not fit G2S"),
        ("z T v u rho p\n" + rows_text(SWAPPED), "no unit"),
        (header_text() + rows_text(TABLE[40:]), "starts at 20 km"),
        ("", "0 rows"),
        ("\0\0\0", "not UTF-8 text"),
    ],
    ids=lambda value: value if len(value) < 45 else "file",
)
def test_bad_files_get_one_line_that_names_the_cause(tmp_path, text, named):
    with pytest.raises(InputError, match=named) as error:
        read(tmp_path, text)
    assert "air.met" in str(error.value)
    assert "\n" not in str(error.value)


@given(st.integers(0, 1500), st.integers(0, 40), st.text('0123456789.,;#%-eE \n"Zx(', max_size=6), st.booleans())
def test_a_damaged_file_is_solved_or_refused_cleanly(tmp_path_factory, at, length, insert, bare):
    text = rows_text(TABLE) if bare else CLEAN
    try:
        air = read(tmp_path_factory.getbasetemp(), text[:at] + insert + text[at + length :])
        assert np.isfinite(transmission_loss(air, 90, 0.2, 50).tl_db).all()
    except InputError as error:
        assert "\n" not in str(error)


def test_summary_paths_are_relative_to_it_and_the_nearest_profile_holds(tmp_path):
    (tmp_path / "my profiles").mkdir()
    write_profile(tmp_path / "my profiles/0 a.met")
    write_profile(tmp_path / "my profiles/b", jet_table(top_km=125, jet_m_s=-70)[::2])
    (tmp_path / "summary.dat").write_text("range file\n600 my profiles/b  # far\n\n0.0\tmy profiles/0 a.met\n")
    air = read_atmosphere(tmp_path / "summary.dat")
    assert air.air.start_km.tolist() == [0, 300]
    assert air.wind_east_m_s[:, np.searchsorted(air.air.altitude_m, 55e3)] == pytest.approx([70, -70], abs=0.1)
    first = read_atmosphere(tmp_path / "my profiles/0 a.met")
    change = abs(transmission_loss(air, 90, 0.2, 900).tl_db - transmission_loss(first, 90, 0.2, 900).tl_db)
    assert change[:295].median() < 0.1
    assert change[500:].median() > 5


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("0 a.met\n100 gone.met\n", r"line 2: .*gone\.met is not a file"),
        ("0 gone\n100 a.met\n", "line 1: .*gone is not a file"),
        ("0 a.met\n0 a.met\n", "listed twice"),
        ("0 a.met\na.met\n", "line 2: expected"),
        ("0 a.met\n1,000 a.met\n", "thousands"),
    ],
)
def test_bad_summaries(tmp_path, text, named):
    write_profile(tmp_path / "a.met")
    (tmp_path / "summary.dat").write_text(text)
    with pytest.raises(InputError, match=named):
        read_atmosphere(tmp_path / "summary.dat")


def test_real_files(reference_data):
    folder = reference_data / "infrasound/atmospheres"
    assert read_atmosphere(folder / "stochprop/g2s_2011010118_noheader.dat").air.ground_m == 165
    tagged = read_atmosphere(folder / "ncpaprop/NCPA_canonical_profile_trimmed.dat")
    split = read_atmosphere(folder / "ncpaprop/profile_noheader.dat", folder / "ncpaprop/sampleheader.dat")
    assert np.array_equal(tagged.slice(90, 1).effective_speed_m_s, split.slice(90, 1).effective_speed_m_s)
    for name in ("g2sprofile.sample", "profile_noheader.dat"):
        with pytest.raises(InputError, match="do not fit G2S"):
            read_atmosphere(folder / "ncpaprop" / name)


def test_real_g2s_rows_are_recognised_without_any_header(reference_data, tmp_path):
    files = sorted((reference_data / "infrasound/atmospheres").glob("**/*.met"))
    assert len(files) == 19
    for path in files:
        bare = read(tmp_path, "".join(line for line in path.read_text().splitlines(True) if not line.startswith("#")))
        assert np.array_equal(bare.wind_east_m_s, read_atmosphere(path).wind_east_m_s)
