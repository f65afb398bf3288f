"""The environment of `snakemake --sdm conda`."""

from pathlib import Path

import yaml

from farfield.factory.checksums import RECORDS
from farfield.files.atomic import write_text


def pinned_environment(checkout: str) -> str:
    """envs/environment.yaml with its pins written out: Snakemake copies that file alone, and knows it by its hash."""
    folder, target = Path(checkout).absolute(), (RECORDS / "environment.yaml").absolute()
    environment = yaml.safe_load((folder / "envs/environment.yaml").read_text(encoding="utf-8"))
    lines = (folder / "envs/requirements.txt").read_text(encoding="utf-8").splitlines()
    environment["dependencies"][-1]["pip"] = [*(line for line in lines if line[0] != "#"), f"-e {folder.as_uri()}"]
    text = yaml.safe_dump(environment)
    if not target.exists() or target.read_text(encoding="utf-8") != text:
        write_text(target, text)
    return str(target)
