"""The root config. `python -m farfield.app.config` prints its JSON schema."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import Field, ValidationError

from farfield.factory.config import Name, Section
from farfield.files.errors import InputError
from farfield.infrasound.config import InfrasoundConfig


class Config(Section):
    run: Name = Field("demo", description="Results go to results/<run>/.")
    threads: int = Field(8, ge=1, description="The most cores that one job uses.")
    infrasound: InfrasoundConfig = InfrasoundConfig()


def validate_config(values: Mapping[str, Any]) -> Config:
    try:
        return Config.model_validate(dict(values))
    except ValidationError as errors:
        # Of the errors from a key that takes several forms, the deepest is about the form that was meant.
        error = max(errors.errors(), key=lambda error: len(error["loc"]))
        key = ".".join(str(part) for part in error["loc"] if "[" not in str(part))
        own = error["type"] in ("value_error", "missing")
        message = error["msg"].removeprefix("Value error, ") + ("" if own else f", not {error['input']!r}")
        raise InputError(f"config{': ' if key else ''}{key}: {message}") from None


if __name__ == "__main__":
    print(json.dumps(Config.model_json_schema(), indent=2))
