"""The environment of `snakemake --sdm conda`."""

import json
from importlib.metadata import distribution

import yaml

from farfield.app.workflow_folder import workflow_root
from farfield.factory.checksums import RECORDS
from farfield.files.atomic import write_text
from farfield.files.errors import InputError


def pinned_environment() -> str:
    """envs/environment.yaml with its pins written out: Snakemake copies that file alone, and knows it by its hash."""
    folder, target = workflow_root(), (RECORDS / "environment.yaml").absolute()
    environment = yaml.safe_load((folder / "envs/environment.yaml").read_text(encoding="utf-8"))
    lines = (folder / "envs/requirements.txt").read_text(encoding="utf-8").splitlines()
    environment["dependencies"][-1]["pip"] = [*(line for line in lines if line[0] != "#"), _requirement()]
    text = yaml.safe_dump(environment)
    if not target.exists() or target.read_text(encoding="utf-8") != text:
        write_text(target, text)
    return str(target)


def _requirement() -> str:
    """Farfield, from where this copy was installed. Its name alone would fetch whatever an index has under it."""
    origin = json.loads(distribution("farfield").read_text("direct_url.json") or "{}")
    if "url" not in origin:
        raise InputError("--sdm conda: Farfield's origin is unknown; install it from a git URL, a wheel or a clone")
    if "vcs_info" in origin:
        return f"{origin['vcs_info']['vcs']}+{origin['url']}@{origin['vcs_info']['commit_id']}"
    return "-e " * origin.get("dir_info", {}).get("editable", False) + origin["url"]
