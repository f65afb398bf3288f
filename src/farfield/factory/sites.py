"""Turn the config's sites into a fixed list, or into a rule that gives the site at any index."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from farfield.earth.places import PLACE_COLUMNS, grid_point, grid_shape, place_name, sequence_point
from farfield.factory.checksums import checksums_of, full_path
from farfield.factory.config import Place, Sites
from farfield.files.errors import InputError
from farfield.files.patterns import matching_files
from farfield.files.tables import read_table

_PLACE_COLUMNS = {
    **PLACE_COLUMNS,
    "name": ("site", "station", "code"),
    "date": ("time", "datetime"),
}


@dataclass(frozen=True)
class Site:
    """A place or a file. `name` is its identity, and `checksums` cover every file that it reads."""

    name: str
    latitude: float | None = None
    longitude: float | None = None
    date: str | None = None
    file: str | None = None
    checksums: dict[str, str] = field(default_factory=dict)


def freeze_sites(sites: Sites, files_read_for: Callable[[Path], list[Path]]) -> tuple[dict[str, Any], int]:
    """A description for the settings file, which holds no count, and the number of sites."""
    if sites.files is not None:
        listed = [_file_site(path, files_read_for) for path in matching_files(sites.files, "sites.files")]
    elif sites.places is not None:
        places = _read_places(Path(sites.places).expanduser()) if isinstance(sites.places, str) else sites.places
        listed = [_place_site(place) for place in places]
    elif sites.grid_step_deg is not None:
        rows, columns = grid_shape(sites.grid_step_deg)
        return {"grid_step_deg": sites.grid_step_deg}, rows * columns
    else:
        return {}, sites.count
    seen = set()
    names: dict[str, str] = {}
    for site in listed:
        if site.latitude is not None and site.longitude is not None:
            first = names.setdefault(place_name(site.latitude, site.longitude), site.name)
            if first != site.name:
                raise InputError(
                    f"sites: {first!r} and {site.name!r} are one place, which a split could divide; use one name"
                )
        if (site.name, site.date) in seen:
            raise InputError(f"sites: {site.name!r} is listed twice; remove or rename one")
        seen.add((site.name, site.date))
    return {"list": [asdict(site) for site in listed]}, len(listed)


def site_at(frozen: Mapping[str, Any], index: int) -> Site:
    if "list" in frozen:
        return Site(**frozen["list"][index])
    point = grid_point(index, frozen["grid_step_deg"]) if "grid_step_deg" in frozen else sequence_point(index)
    return Site(place_name(*point), *point)


def _file_site(path: Path, files_read_for: Callable[[Path], list[Path]]) -> Site:
    path = Path(full_path(path))
    return Site(f"{path.parent.name}/{path.name}", file=str(path), checksums=checksums_of(files_read_for(path)))


def _place_site(place: Place) -> Site:
    name = place.name or place_name(place.latitude, place.longitude)
    return Site(name, place.latitude, place.longitude, place.date.isoformat() if place.date else None)


def _read_places(path: Path) -> list[Place]:
    return [
        Place(
            latitude=row.number("latitude", -90, 90),
            longitude=row.number("longitude", -180, 360),
            name=row.text("name") or None,
            date=row.time("date") if row.text("date") else None,
        )
        for row in read_table(path, _PLACE_COLUMNS, optional=("name", "date"))
    ]
