"""Where the workflow's files are, and `farfield init`, which starts a folder to run them in."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from farfield.files.atomic import write_text
from farfield.files.errors import InputError

_SNAKEFILE = """# The rules are the installed package's, so they follow its upgrades. Add your own below.
from farfield.app.workflow_folder import workflow_root


include: workflow_root() / "Snakefile"


rule everything:
    default_target: True
    input:
        rules.all.input,
"""


def workflow_root() -> Path:
    """The folder of the Snakefile: inside an installed package, or the clone that it runs from."""
    package = Path(__file__).resolve().parents[1]
    return package / "workflow_files" if (package / "workflow_files").is_dir() else package.parents[1]


def init(folder: Annotated[Path, Argument(help="A new folder, or one that lacks these files.")]) -> None:
    """Lay out a folder in which `snakemake -c all` runs: a Snakefile, the configs and the Slurm profile."""
    root, texts = workflow_root(), {folder / "Snakefile": _SNAKEFILE}
    for path in sorted((*root.glob("config/*.yaml"), root / "config/schema.json", root / "slurm/config.yaml")):
        texts[folder / path.relative_to(root)] = path.read_text(encoding="utf-8")
    for target, text in texts.items():
        if target.exists() and target.read_bytes() != text.encode():
            raise InputError(f"{target}: exists and differs, and would be lost; move it, or give another folder")
    for target, text in texts.items():
        write_text(target, text)
    print(f"In {folder}, `snakemake -c all` now runs the demo, and `farfield plan` says what that costs.")
