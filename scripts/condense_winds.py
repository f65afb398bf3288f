"""Condense a table of HWM14 winds into the embedded climatology.

    python scripts/condense_winds.py hwm14_winds.nc src/farfield/data/winds.npz

The table holds u and v in m/s on (month, hour, latitude, longitude, altitude in km). It is split into a daily mean and
the tides that follow the Sun, which are harmonics of local time. The result is continuous in time of day.
"""

import sys

import numpy as np
import xarray as xr

STEP_M_S = 0.25
HARMONICS = np.arange(1, 4)


def main(source: str, target: str) -> None:
    table = xr.open_dataset(source).transpose("month", "hour", "latitude", "longitude", "altitude")
    table = table.sel(altitude=(table.altitude <= 20) | (table.altitude % 2 == 0))
    wind = np.stack([table.u, table.v], axis=-2)
    mean = wind.mean(axis=1)

    local_time = np.radians(15 * table.hour.values[:, None] + table.longitude.values)
    phases = local_time[..., None] * HARMONICS
    basis = np.concatenate([np.cos(phases), np.sin(phases)], axis=-1)
    tides = 2 * np.einsum("mhyxcz,hxk->mykcz", wind - mean[:, None], basis) / local_time.size

    residual = wind - mean[:, None] - np.einsum("mykcz,hxk->mhyxcz", tides, basis)
    print(f"RMS left out: {residual.std():.2f} m/s")
    np.savez_compressed(
        target,
        altitude_km=table.altitude.values,
        latitude=table.latitude.values,
        longitude=table.longitude.values,
        step_m_s=STEP_M_S,
        mean=np.rint(mean / STEP_M_S).astype(np.int16),
        tides=np.rint(tides / STEP_M_S).astype(np.int16),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
