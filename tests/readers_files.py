"""Stand-ins for the files that the manual's examples name."""

import shutil
from datetime import datetime, timedelta

import model_weather
import numpy as np
import pandas as pd
import xarray as xr
from ocean_cases import CASES
from weather_files import START, Air, conic_nodes, write_arl

from farfield import footprint

COPIES = {
    "my_g2s.met": "infrasound/atmospheres/infraga/G2S_example.met",
    "today.met": "infrasound/atmospheres/infraga/G2S_example.met",
    "my_profiles/a.met": "infrasound/atmospheres/infraga/G2S_example.met",
    "my_profiles/b.met": "locate/rays/ToyAtmo.met",
    "drop.edf": "casts/edf/C3_00010.EDF",
    "cruise/T5_00386.EDF": "casts/edf/T5_00003.EDF",
    "cruise/sta0860.cnv": "casts/cnv/sta0860.cnv",
    "gdas1.feb10.w2": "footprint/met_real/gdas1_caribbean_20100211.arl",
    "gdas/february.arl": "footprint/met_real/gdas1_caribbean_20100211.arl",
    "GEBCO_2024.nc": "ocean/global/etopo5_5min.nc",
    "GlobSed-v3.nc": "ocean/global/globsed_5min.nc",
}
TABLES = {
    "stations.csv": "code,latitude,longitude\nI26DE,48.85,13.71\nI48TN,35.8,9.32\nI43RU,56.7,37.2\n",
    "floor.csv": "range_km,depth_m\n0,80\n10,120\n",
    "ctd.csv": "depth_m,sound_speed_m_s\n0,1510\n40,1495\n130,1490\n",
    "regions.csv": "name,west,east,south,north\nisland,-59.7,-59.4,13,13.4\n",
}


def lay_out(folder, data):
    for name, source in COPIES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copyfile(data / source, folder / name)
    for name, text in TABLES.items():
        (folder / name).write_text(text)
    deep = (CASES / "deep_100hz/ramgeo.in").read_text()
    (folder / "ramgeo.in").write_text(deep.replace("100000.0 15.0", "40000.0 15.0"))  # as far as the demo's models go
    for name in ("waveforms", "blast"):
        for array in ("N300", "N340", "W220", "W240"):
            shutil.copytree(data / "locate/hrr5" / array, folder / name / array, copy_function=shutil.copyfile)
    _weather(folder)
    _water(folder, xr.load_dataset(data / "ocean/global/levitus_annual_1deg.nc"))
    times = [datetime(2010, 2, 12, hour) for hour in (12, 15, 18, 21)]
    towers = {"time": times, "latitude": 13.17, "longitude": -59.43, "height_m": 30, "co2_ppm": 412, "background": 410}
    pd.DataFrame(towers).to_csv(folder / "towers.csv", index=False)
    weather, receptors = footprint.read_weather(folder / "gdas"), footprint.read_receptors(folder / "towers.csv")
    for each in footprint.compute_footprints(weather, receptors, (-60, -55.5, 12.5, 14, 0.02)):
        footprint.write_footprint(folder / f"footprints/{each.receptor}_foot.nc", each)
    axes = {"lat": np.arange(10.05, 16, 0.1), "lon": np.arange(-62.95, -54, 0.1)}
    xr.DataArray(np.ones((60, 90)), axes, name="flux", attrs={"units": "umol m-2 s-1"}).to_netcdf(folder / "prior.nc")


def _weather(folder):
    era5 = model_weather.era5_pressure_levels()
    era5.isel(valid_time=[1]).to_netcdf(folder / "era5.nc")
    era5.drop_vars("sp").to_netcdf(folder / "era5_levels.nc")
    era5[["sp"]].to_netcdf(folder / "era5_surface.nc")
    (folder / "hrrr").mkdir()
    first = (datetime(2020, 7, 15, 8) - START) // timedelta(hours=1)
    nodes = conic_nodes(meridian=-97.5, middle=(40.8, -111.9))
    write_arl(folder / "hrrr/20200715_08-21_hrrr", Air(change=0), nodes, range(first, first + 14), "sigma")


def _water(folder, levitus):
    for name, variable in (("t00", "temperature"), ("t02", "temperature"), ("s00", "salinity")):
        field = levitus[variable].expand_dims(time=[372.5]).rename(f"{name[0]}_an")
        field.time.attrs["units"] = "months since 1955-01-01"
        field.to_netcdf(folder / f"woa23_decav_{name}_01.nc")
