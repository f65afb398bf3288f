"""Write a command's result in the form that the file's suffix asks for."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any, TextIO

from farfield.files.atomic import atomic_path
from farfield.files.errors import InputError

if TYPE_CHECKING:
    import netCDF4
    import xarray as xr
    from matplotlib.figure import Figure

NETCDF_LOCK = RLock()  # the netCDF library is not thread-safe, even between files
_ROWS_PER_WRITE = 100_000


def check_output(target: Path, suffixes: Sequence[str], inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, a target that could not or must not be written."""
    if target.suffix.lower() not in suffixes:
        raise InputError(f"{target}: cannot tell the form from the suffix; end the name with {' or '.join(suffixes)}")
    if target.is_dir():
        raise InputError(f"{target}: is a folder; give a file name")
    if target.exists() and any(path.exists() and target.samefile(path) for path in inputs):
        raise InputError(f"{target}: is one of the inputs; write to another name")


def write_each(
    targets: Sequence[Path],
    result: xr.Dataset,
    table: xr.Dataset,
    columns: Sequence[str],
    remarks: Sequence[str],
    draw: Callable[[], Figure] | None = None,
) -> None:
    """The table's columns to a .csv, the result to a .nc and the drawing to a .png. With no target, print CSV."""
    if not targets:
        write_table(sys.stdout, table, columns, remarks)
    for target in targets:
        match target.suffix.lower():
            case ".csv":
                write_csv(target, table, columns, remarks)
            case ".nc":
                write_netcdf(target, result)
            case ".png" if draw:
                write_figure(target, draw())


def settings_remark(result: xr.Dataset) -> str:
    return f"settings: {result.config}".replace('"', "").replace(",", "")


def write_table(stream: TextIO, result: xr.Dataset, columns: Sequence[str], remarks: Iterable[str]) -> None:
    """One CSV row for each point of the named variables and coordinates, below `#` remarks."""
    import numpy as np
    import xarray as xr

    for remark in remarks:
        # A spreadsheet starts a new cell at a separator, and would run one that looks like a formula.
        stream.write("# " + re.sub(r'([,;][\s"]*)([=+@-])', r"\1'\2", " ".join(remark.split())) + "\n")
    stream.write(",".join(columns) + "\n")
    order = max((result[name].dims for name in columns), key=len)
    forms = ["%.3f" if name.endswith("_db") else "%.10g" for name in columns]

    def cells(column: xr.DataArray, form: str) -> xr.DataArray:
        """As text, but for numbers that stand in one row each. Those that repeat are so formatted only once."""
        if column.dtype.kind == "M":
            return column.copy(data=np.array(np.datetime_as_string(column.values, "s"), object))
        if (is_text := column.dtype.kind in "OU") or column.ndim < len(order):
            return column.copy(data=np.vectorize(_as_text if is_text else form.__mod__, [object])(column.values))
        return column

    spread = xr.broadcast(*(cells(result[name], form) for name, form in zip(columns, forms, strict=True)))
    arrays = [array.transpose(*order).values for array in spread]
    row = ",".join("%s" if array.dtype == object else form for array, form in zip(arrays, forms, strict=True)) + "\n"
    for first in range(0, arrays[0].size, _ROWS_PER_WRITE):
        block = np.stack([array.flat[first : first + _ROWS_PER_WRITE] for array in arrays], axis=1)
        stream.write(row * len(block) % tuple(block.ravel().tolist()))


def _as_text(name: str) -> str:
    """One cell, which a spreadsheet does not run."""
    name = re.sub(r"(^|;[\s\"]*)(?=[=+@-])", r"\1'", " ".join(name.split()))
    return '"' + name.replace('"', '""') + '"' if re.search('[,;"#]', name) else name


def write_csv(target: Path, result: xr.Dataset, columns: Sequence[str], remarks: Iterable[str]) -> None:
    with atomic_path(target) as partial, partial.open("w", encoding="utf-8") as stream:
        write_table(stream, result, columns, remarks)


def write_netcdf(target: Path, result: xr.Dataset) -> None:
    with atomic_path(target) as partial, netcdf_holding(partial, result):
        pass


@contextmanager
def netcdf_holding(path: Path, result: xr.Dataset, **replaced: xr.Variable | None) -> Iterator[netCDF4.Dataset]:
    """A new file, still open. `to_netcdf` would spend a third of a second on importing dask's scheduler.

    Variables are replaced, or with None left out, as they are written: changing a dataset takes milliseconds.
    """
    import netCDF4
    from xarray.backends import NetCDF4DataStore

    def encoder(variables: dict[str, xr.Variable], attributes: dict[str, Any]) -> tuple[dict, dict]:
        return {name: each for name, each in (variables | replaced).items() if each is not None}, attributes

    unfilled = {name: result.variables[name].encoding | {"_FillValue": None} for name in result.coords}
    with NETCDF_LOCK, netCDF4.Dataset(path, "w") as file:
        result.dump_to_store(NetCDF4DataStore(file, mode="w"), encoding=unfilled, encoder=encoder)
        yield file


def write_figure(target: Path, figure: Figure) -> None:
    with atomic_path(target) as partial:
        figure.savefig(partial, dpi=110)
