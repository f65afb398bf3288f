"""What every stored result says about itself."""

import json
from collections.abc import Mapping
from typing import Any

import farfield
from farfield.files.errors import InputError

FORMAT_VERSION = 3


def provenance(title: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Global attributes for a netCDF file."""
    return {
        "Conventions": "CF-1.11",
        "title": title,
        "format_version": FORMAT_VERSION,
        "farfield_version": farfield.__version__,
        "config": json.dumps(settings, sort_keys=True, default=lambda number: number.item()),
    }


def require_readable(name: object, format_version: int) -> None:
    if format_version > FORMAT_VERSION:
        raise InputError(f"{name}: has format version {format_version}, from a later release; upgrade Farfield")
