"""Small atmospheres, made on the spot."""

import numpy as np

from farfield.infrasound.atmosphere import Air, ProfileSeries

G2S_COLUMNS = [("Z", "km"), ("T", "degK"), ("U", "m/s"), ("V", "m/s"), ("RHO", "g/cm3"), ("P", "mbar")]
UNIFORM_SPEED_M_S = 340.0


def jet_table(top_km=130, jet_m_s=70.0):
    """A hydrostatic atmosphere with a stratospheric jet, in G2S's columns and units."""
    z = np.arange(0, top_km + 0.1, 0.5)
    temperature = np.interp(z, [0, 12, 20, 48, 85, 100, 130], [288, 215, 215, 270, 185, 200, 480])
    pressure = 1013.25 * np.exp(-np.cumsum(np.diff(z, prepend=0) * 9650 / (287 * temperature)))
    east = jet_m_s * np.exp(-(((z - 55) / 15) ** 2))
    return np.column_stack([z, temperature, east, 0.2 * east, pressure / (2870 * temperature), pressure])


def header_text(columns=G2S_COLUMNS):
    return "".join(f"#% {index}, {tag}, {unit}\n" for index, (tag, unit) in enumerate(columns, start=1))


def rows_text(table, separator=" "):
    return "".join(separator.join(f"{value:.9e}" for value in row) + "\n" for row in table)


def write_profile(path, table=None, columns=G2S_COLUMNS):
    path.write_text(header_text(columns) + rows_text(jet_table() if table is None else table))
    return path


def still_air(scale_height_m=np.inf):
    """One sound speed everywhere."""
    altitude_m = np.linspace(0, 130e3, 1301)
    density = 1.2 * np.exp(-altitude_m / scale_height_m)[None]
    same = np.ones_like(density)
    pressure = density * UNIFORM_SPEED_M_S**2 / 1.4
    air = Air(np.zeros(1), altitude_m, 0.0, 288 * same, density, pressure, UNIFORM_SPEED_M_S * same)
    return ProfileSeries("still air", air, 0 * same, 0 * same)
