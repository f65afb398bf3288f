"""Run the manual's commands and Python examples, on stand-ins for the reader's files. Needs `make demo`'s results."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from readers_files import lay_out
from workflow_runs import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# Installing, clusters and benchmarks have their own checks.
ELSEWHERE = re.compile(r"^(make|source|pip|python|dask|cd) |^snakemake.*(--profile|scheduler=)|^farfield init")
# These take the results of the page's own config, which is only planned here.
OWN_RESULTS = {
    "results/mine/": "results/demo/",
    "models/mine/": "models/crnn/",
    "--lat 55 --lon 3 --bearing 20 --date 2020-07-15 --range 20 --freq 800 --source-depth 5": "ramgeo.in",
}
BRIEF_FINETUNE = " finetune --paths 24 --epochs 2 "  # its defaults take minutes


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def commands(page):
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        if not ELSEWHERE.search(line) and not line.startswith("farfield retry"):
            for own, demo in OWN_RESULTS.items():
                line = line.replace(own, demo)
            yield line.replace("snakemake ", "snakemake --dry-run ").replace(" finetune ", BRIEF_FINETUNE)


def run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, f"{command[-1]}\n{done.stderr[-1500:]}"


@pytest.fixture(scope="module")
def folder(reference_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("the reader's folder")
    lay_out(folder, reference_data)
    run(["farfield", "init", "."], folder)
    (folder / "results").symlink_to((ROOT / "results/demo").resolve(strict=True).parent)
    (folder / "nets.py").write_text(blocks(ROOT / "docs/training.md", "python")[0])
    return folder


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run(page, folder):
    for config in ["{}", *blocks(page, "yaml")]:
        if not config.startswith(" "):  # not a fragment
            for name in ("my.yaml", "mine.yaml"):
                (folder / name).write_text(yaml.safe_dump({"run": "mine"} | yaml.safe_load(config)))
            if config != "{}":
                run(["farfield", "plan", "--configfile", "my.yaml"], folder)
    for command in commands(page):
        run(["bash", "-ec", command], folder)
    for code in blocks(page, "python"):
        run([sys.executable, "-c", code], folder)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "config/README.md", ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], (
                path,
                anchor,
            )
