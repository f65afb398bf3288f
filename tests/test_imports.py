"""Imports point one way, and the light modules stay light."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import farfield

SOURCE = Path(farfield.__file__).parent
LAYERS = {
    "app": 3,
    "infrasound": 2,
    "ocean": 2,
    "footprint": 2,
    "casts": 2,
    "locate": 2,
    "pe": 1,
    "factory": 1,
    "learning": 1,
    "earth": 0,
    "files": 0,
}
WITHIN_A_LAYER = {("ocean", "casts"), ("locate", "infrasound"), ("learning", "factory"), ("earth", "files")}
NUMERICS = {"numpy", "numba", "scipy", "xarray", "dask", "netCDF4", "matplotlib"}
FRAMEWORKS = {"torch", "pytorch_lightning", "snakemake"}


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path}: use absolute imports"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_point_one_way():
    assert {path.parent.name for path in SOURCE.glob("*/__init__.py")} == set(LAYERS)
    for package, layer in LAYERS.items():
        for path in (SOURCE / package).rglob("*.py"):
            for module in imported_modules(path):
                top, other = [*module.split("."), None][:2]
                assert top != "snakemake", path
                if top == "farfield" and other in LAYERS and other != package:
                    assert LAYERS[other] < layer or (package, other) in WITHIN_A_LAYER, f"{path} imports {module}"


@pytest.mark.parametrize(
    ("statement", "forbidden"),
    [
        ("import farfield.app.cli", NUMERICS | FRAMEWORKS | {"pydantic"}),
        ("import farfield.app.plan, farfield.app.recovery", NUMERICS | FRAMEWORKS),
        ("import farfield.infrasound.cost, farfield.ocean.cost, farfield.footprint.cost", NUMERICS | FRAMEWORKS),
        ("from farfield.infrasound import climatology, read_atmosphere, transmission_loss", FRAMEWORKS),
        ("from farfield.ocean import build_environment, received_level_map, tl_ensemble, tl_pdf", FRAMEWORKS),
        ("from farfield.ocean.pipeline import SIMULATOR, build_examples", FRAMEWORKS | {"xarray", "matplotlib"}),
        ("from farfield.infrasound.pipeline import SIMULATOR", FRAMEWORKS | {"xarray", "matplotlib"}),
        ("from farfield.footprint import GeneratedWeather, compute_footprint, invert_fluxes, read_weather", FRAMEWORKS),
        ("from farfield.casts import clean, read_casts", FRAMEWORKS | {"numba", "xarray", "matplotlib"}),
        ("from farfield.locate import find_sources, read_detections", FRAMEWORKS | {"numba", "obspy", "xarray"}),
        ("from farfield.footprint.pipeline import SIMULATOR", FRAMEWORKS | {"xarray", "matplotlib"}),
    ],
)
def test_light_modules_stay_light(statement, forbidden):
    code = f"{statement}; import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not forbidden & set(loaded)
