"""The models that come with the package."""

from pathlib import Path


def shipped_or_own(shipped_name: str, model: str | Path | None) -> Path:
    """None and the word shipped mean the package's own."""
    if model is None or str(model).lower() == "shipped":
        return Path(__file__).parents[1] / "data" / shipped_name
    return Path(model).expanduser()
