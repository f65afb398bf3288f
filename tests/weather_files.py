"""One analytic atmosphere, written as ARL, ERA5 and WRF files."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import xarray as xr
from pyproj import Proj

START = datetime(2021, 6, 1)
GRAVITY, GAS, LAPSE = 9.80616, 287.04, 0.0085
PRESSURES_HPA = np.array([1000, 985, 970, 950, 925, 900, 850, 800, 700, 600, 500, 400, 300.0])
SIGMAS = np.array([0.995, 0.985, 0.97, 0.95, 0.925, 0.9, 0.85, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3])


def pressure_pa(altitude_m):
    return 101_500 * (1 - LAPSE * altitude_m / 300) ** (GRAVITY / (GAS * LAPSE))


def altitude_m(pressure):
    return 300 / LAPSE * (1 - (pressure / 101_500) ** (GAS * LAPSE / GRAVITY))


@dataclass
class Air:
    """Winds are east + i north. They strengthen and veer with height, and change with place and time."""

    hill_m: float = 0.0
    heat_flux: float = 150.0
    change: float = 1.0
    speed: float = 4.0

    def terrain(self, latitude, longitude):
        return self.hill_m * (1 + np.sin(np.radians(60 * longitude))) + 0 * latitude

    def wind(self, latitude, longitude, height_m, hour):
        turn = 0.1 * hour + 0.5 * np.sin(np.radians(20 * longitude)) - height_m.clip(0, 3000) / 3000
        return self.speed * (1 + self.change * height_m.clip(0, 3000) / 2000) * np.exp(1j * (0.5 + self.change * turn))

    def fields(self, latitude, longitude, hour, level_pa):
        """`level_pa` turns the surface pressure into those of the levels."""
        terrain, flat = self.terrain(latitude, longitude), np.ones(np.shape(latitude))
        pressure = level_pa(pressure_pa(terrain))
        altitude = altitude_m(pressure)
        return {
            "terrain": terrain,
            "surface_pressure": pressure_pa(terrain),
            "wind10": self.wind(latitude, longitude, 10 * flat, hour),
            "t2": 300 - LAPSE * (terrain + 2),
            "depth": (900 + 30 * hour * self.change) * flat,
            "heat_flux": self.heat_flux * flat,
            "friction": 0.35 * flat,
            "pressure": pressure,
            "altitude": altitude,
            "temperature": 300 - LAPSE * altitude,
            "wind": self.wind(latitude, longitude, altitude - terrain, hour),
        }


def on_pressures(surface_pa):
    return 100 * PRESSURES_HPA[:, None, None] + 0 * surface_pa


def on_sigmas(surface_pa):
    return 5000 + SIGMAS[:, None, None] * (surface_pa - 5000)


@dataclass
class Nodes:
    """`x_axis` is the direction of the grid's rows, as east + i north. `reals` describe it to ARL."""

    latitude: np.ndarray
    longitude: np.ndarray
    x_axis: np.ndarray
    reals: list


def degree_nodes(south=37.0, west=-104.0, step=0.25, rows=25, columns=33):
    latitude, longitude = np.meshgrid(south + step * np.arange(rows), west + step * np.arange(columns), indexing="ij")
    reals = [latitude.max(), longitude.max() % 360, step, step, 0, 0, 0, 1, 1, south, west % 360]
    return Nodes(latitude, longitude, np.ones(latitude.shape, complex), reals)


def conic_nodes(cone=38.5, meridian=-130.0, step_km=20.0, rows=36, columns=36, middle=(40.0, -100.0)):
    """Far from its own meridian, so that the grid is well turned. A cone of 90 is polar, and of 0 Mercator."""
    kind = {90: "stere +lat_0=90", 0: "merc"}.get(cone, f"lcc +lat_1={cone} +lat_0={cone}")
    project = Proj(f"+proj={kind} +lon_0={meridian} +R=6371200")
    x, y = project(middle[1], middle[0])
    east, north = np.meshgrid(np.arange(columns) - columns // 2, np.arange(rows) - rows // 2)
    longitude, latitude = project(x + 1000 * step_km * east, y + 1000 * step_km * north, inverse=True)
    x_axis = np.exp(-1j * np.sin(np.radians(cone)) * np.radians(longitude - meridian))
    return Nodes(
        latitude, longitude, x_axis, [90, 0, cone, meridian, step_km, 0, cone, columns // 2 + 1, rows // 2 + 1, *middle]
    )


def _packed(values):
    """The label's exponent, precision and first value, and the bytes."""
    steps = np.concatenate([np.diff(values, axis=1).ravel(), np.diff(values[:, 0])])
    exponent = int(np.floor(np.log2(1.02 * abs(steps).max()))) + 1 if abs(steps).max() > 1e-9 else 0
    counts = np.rint((values - values[0, 0]) * 2.0 ** (7 - exponent)).astype(int)
    data = np.column_stack([np.diff(counts[:, 0], prepend=0), np.diff(counts, axis=1)]) + 127
    return f"{exponent:4d}{2.0**exponent / 254:14.7E}{values[0, 0]:14.7E}", data.astype(np.uint8).tobytes()


def write_arl(path, air, nodes, hours, vertical="pressure", without=(), checksums=True):
    rows, columns = nodes.latitude.shape
    flag, levels, level_pa = {
        "pressure": (2, PRESSURES_HPA, on_pressures),
        "sigma": (1, SIGMAS, on_sigmas),
        "own": (5, SIGMAS, on_sigmas),
        "hybrid": (4, SIGMAS + 5, lambda surface_pa: 500 + SIGMAS[:, None, None] * surface_pa),
    }[vertical]
    grid_id = "99" if max(rows, columns) < 1000 else chr(64 + columns // 1000) + chr(64 + rows // 1000)
    with path.open("wb") as file:
        for hour in hours:
            f = air.fields(nodes.latitude, nodes.longitude, hour, level_pa)
            low, wind = f["wind10"] / nodes.x_axis, f["wind"] / nodes.x_axis
            surface = {"PRSS": f["surface_pressure"] / 100, "SHGT": f["terrain"], "T02M": f["t2"], "U10M": low.real}
            surface |= {"V10M": low.imag, "PBLH": f["depth"], "SHTF": f["heat_flux"], "USTR": f["friction"]}
            upper = {"UWND": wind.real, "VWND": wind.imag, "TEMP": f["temperature"], "SPHU": 0 * wind.real}
            upper |= {"WWND": 0 * wind.real}
            if vertical == "own":  # as HRRR has them: pressures, and a residual to add to the vertical motion
                upper |= {"PRES": f["pressure"] / 100, "WWND": 0 * wind.real + 0.01, "DIFW": 0 * wind.real - 0.01}
            upper |= {"HGTS": f["altitude"]} if vertical == "pressure" else {}
            stack = [surface, *({name: values[k] for name, values in upper.items()} for k in range(len(levels)))]
            stack = [{name: values for name, values in level.items() if name not in without} for level in stack]
            stack = [{name: _packed(values) for name, values in level.items()} for level in stack]
            listing = "".join(
                f"{value:6.4f}"[:6]
                + f"{len(level):2d}"
                + "".join(f"{name}{((sum(data) - 1) % 255 + 1) * checksums:3d} " for name, (_, data) in level.items())
                for value, level in zip([1, *levels], stack, strict=True)
            )
            reals = "".join(f"{value:.6f}"[:7] for value in [*nodes.reals, 50 * (vertical == "sigma")])
            sizes = f"{columns % 1000:3d}{rows % 1000:3d}{len(stack):3d}{flag:2d}{108 + len(listing):4d}"
            body, time = f"TEST  0 0{reals}{sizes}{listing}", START + timedelta(hours=hour)
            stamp = f"{time.year % 100:2d}{time.month:2d}{time.day:2d}{time.hour:2d} 0"
            for first in range(0, len(body), rows * columns):
                label = f"{stamp} 0{grid_id}INDX   0{0:14.7E}{0:14.7E}"
                file.write((label + body[first : first + rows * columns].ljust(rows * columns)).encode())
            for number, level in enumerate(stack):
                for name, (numbers, data) in level.items():
                    file.write(f"{stamp}{number:2d}{grid_id}{name}{numbers}".encode() + data)
    return path


def era5_datasets(air, nodes, hours):
    """Single levels and pressure levels, as the Climate Data Store gives them: north first, heat flux downward."""
    steps = [air.fields(nodes.latitude, nodes.longitude, hour, on_pressures) for hour in hours]
    f = {name: np.stack([step[name] for step in steps]) for name in steps[0]}
    axes = {"valid_time": [START + timedelta(hours=hour) for hour in hours]}
    axes |= {"latitude": nodes.latitude[:, 0], "longitude": nodes.longitude[0]}
    single = {"z": GRAVITY * f["terrain"], "sp": f["surface_pressure"], "u10": f["wind10"].real, "t2m": f["t2"]}
    single |= {"v10": f["wind10"].imag, "blh": f["depth"], "ishf": -f["heat_flux"], "zust": f["friction"]}
    upper = {"u": f["wind"].real, "v": f["wind"].imag, "w": 0 * f["pressure"], "t": f["temperature"]}
    upper["z"] = GRAVITY * f["altitude"]
    levels = {"pressure_level": ("pressure_level", PRESSURES_HPA, {"units": "hPa"})}
    deep = ("valid_time", "pressure_level", "latitude", "longitude")
    return [
        xr.Dataset({name: (dims, values) for name, values in group.items()}, axes | more).sortby("latitude", False)
        for group, dims, more in ((single, tuple(axes), {}), (upper, deep, levels))
    ]


def write_era5(folder, air, nodes, hours):
    paths = [folder / "single.nc", folder / "levels.nc"]
    for dataset, path in zip(era5_datasets(air, nodes, hours), paths, strict=True):
        dataset.to_netcdf(path)
    return paths


def write_wrf(path, air, nodes, hours):
    """On `conic_nodes`. Staggered values average to the given ones."""

    def staggered(values, axis):
        values = np.moveaxis(values, axis, 0)
        edges = [1.5 * values[0] - 0.5 * values[1]]
        for middle in values:
            edges.append(2 * middle - edges[-1])
        return np.moveaxis(edges, 0, axis)

    steps = [air.fields(nodes.latitude, nodes.longitude, hour, on_sigmas) for hour in hours]
    f = {name: np.stack([step[name] for step in steps]) for name in steps[0]}
    low, wind, zero = f["wind10"] / nodes.x_axis, f["wind"] / nodes.x_axis, 0 * f["pressure"]
    flat, deep = ("Time", "south_north", "west_east"), ["Time", "bottom_top", "south_north", "west_east"]
    surface = {"HGT": f["terrain"], "PSFC": f["surface_pressure"], "U10": low.real, "V10": low.imag, "T2": f["t2"]}
    surface |= {"PBLH": f["depth"], "HFX": f["heat_flux"], "UST": f["friction"]}
    surface |= {"XLAT": nodes.latitude + 0 * f["t2"], "XLONG": nodes.longitude + 0 * f["t2"]}
    variables = {name: (flat, values) for name, values in surface.items()}
    theta = f["temperature"] * (1e5 / f["pressure"]) ** (2 / 7)
    variables |= {"T": (deep, theta - 300), "P": (deep, zero + 100), "PB": (deep, f["pressure"] - 100)}
    edges = {"U": (wind.real, 3), "V": (wind.imag, 2), "W": (zero, 1), "PH": (zero, 1)}
    for name, (values, axis) in (edges | {"PHB": (GRAVITY * f["altitude"], 1)}).items():
        variables[name] = ([each + "_stag" * (i == axis) for i, each in enumerate(deep)], staggered(values, axis))
    variables["Times"] = ("Time", np.array([f"{START + timedelta(hours=h):%Y-%m-%d_%H:%M:%S}" for h in hours], "S19"))
    _, _, cone, meridian, step_km, *_ = nodes.reals
    about = {"MAP_PROJ": 1, "TRUELAT1": cone, "TRUELAT2": cone, "STAND_LON": meridian, "DX": 1000 * step_km}
    xr.Dataset(variables, attrs=about).to_netcdf(path)
    return path
