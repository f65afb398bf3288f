"""Make the embedded relief and ocean climatology from NOAA's files in Debian's ferret-datasets package.

python scripts/condense_ocean.py /usr/share/ferret-vis/data src/farfield/data
"""

import sys
from pathlib import Path

import netCDF4
import numpy as np

from farfield.ocean.cost import DEPTH_CELL_DEG, DEPTH_UNIT_M

LAND_M = 10
UNITS = {"lat": "degrees_north", "lon": "degrees_east", "depth": "m", "month": "1"}


def write(path, source, axes, variables, tile):
    """Each variable is (values, step, units). Tiles keep a window quick to read."""
    with netCDF4.Dataset(path, "w") as file:
        file.source = source
        for name, values in axes.items():
            file.createDimension(name, len(values))
            axis = file.createVariable(name, float, name, zlib=True)
            axis[:], axis.units = values, UNITS[name]
        chunks = [tile if name in ("lat", "lon") else len(values) for name, values in axes.items()]
        for name, (values, step, units) in variables.items():
            options = {"zlib": True, "complevel": 9, "shuffle": step != 1, "chunksizes": chunks, "fill_value": -32768}
            variable = file.createVariable(name, "i2", tuple(axes), **options)
            variable.setncatts({"units": units} | ({"scale_factor": np.float32(step)} if step != 1 else {}))
            variable[:] = np.ma.array(np.ma.filled(values, 0), mask=np.ma.getmaskarray(values))


def axes_of(file, variable):
    return [file[name][:] for name in file[variable].dimensions]


def write_typical_depths(target):
    """For the cost model, which reads no netCDF: the median of each coarse cell."""
    with netCDF4.Dataset(target / "relief.nc") as file:
        depth_m = np.maximum(-file["elevation"][:-1].filled(0), 0)
    side = 12 * DEPTH_CELL_DEG
    cells = np.roll(depth_m, 180 * 12, axis=1).reshape(180 // DEPTH_CELL_DEG, side, -1, side)
    np.ceil(np.median(cells, axis=(1, 3)) / DEPTH_UNIT_M).astype(np.uint8).tofile(target / "depths.bin")


def main(source, target):
    with netCDF4.Dataset(source / "etopo5.cdf") as file:
        depth_m = -file["ROSE"][:]
    # Steps of a third of √depth (3 m at 100 m, 21 m at 4000 m) are far inside ETOPO5's own errors.
    rounded_m = np.rint(np.rint(6 * np.sqrt(np.maximum(depth_m, 0))) ** 2 / 36)
    axes = {"lat": np.arange(2161) / 12 - 90, "lon": np.arange(4320) / 12}
    elevation = np.where(depth_m > 0, -rounded_m, LAND_M)
    write(target / "relief.nc", "ETOPO5 (NOAA, 1988)", axes, {"elevation": (elevation, 1, "m")}, 180)

    write_typical_depths(target)

    with netCDF4.Dataset(source / "levitus_climatology.cdf") as file:
        axes = dict(zip(("depth", "lat", "lon"), axes_of(file, "TEMP"), strict=True))
        annual = {"temperature": (file["TEMP"][:], 0.01, "degC"), "salinity": (file["SALT"][:], 0.01, "1")}
    write(target / "water_annual.nc", "Levitus annual climatology (NOAA)", axes, annual, 30)

    with netCDF4.Dataset(source / "ocean_atlas_subset.nc") as file:
        axes = dict(zip(("month", "depth", "lat", "lon"), axes_of(file, "TEMP"), strict=True))
        monthly = file["TEMP"][:]
    axes["month"] = np.arange(1, 13)
    taper = np.clip((1000 - axes["depth"]) / 500, 0, 1)[:, None, None]
    departure = {"temperature_departure": ((monthly - monthly.mean(axis=0)) * taper, 0.1, "degC")}
    write(target / "water_monthly.nc", "World Ocean Atlas monthly climatology (NOAA)", axes, departure, 10)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
