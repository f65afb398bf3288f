"""The typed config's building blocks, and the keys that every dataset has."""

from collections.abc import Mapping
from datetime import datetime
from difflib import get_close_matches
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, ValidationError, model_validator

from farfield.files.errors import InputError
from farfield.files.times import parse_time

NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_-]*"
Name = Annotated[str, StringConstraints(pattern=f"^{NAME_PATTERN}$", max_length=64)]
Time = Annotated[datetime, BeforeValidator(lambda value: parse_time(value, "it"))]
# Config files are merged key by key, so null is the way to drop an entry that an earlier file defined.
DropNulls = BeforeValidator(
    lambda entries: {k: v for k, v in entries.items() if v is not None} if isinstance(entries, dict) else entries
)


class Section(BaseModel):
    """A part of the config. Unknown keys are refused, with the nearest known one."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, validate_default=True)

    @model_validator(mode="before")
    @classmethod
    def _suggest_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                near = get_close_matches(str(key).lower(), cls.model_fields, n=1, cutoff=0.5)
                remedy = f"did you mean {near[0]!r}?" if near else f"use one of {', '.join(cls.model_fields)}"
                raise ValueError(f"unknown key {key!r}; {remedy}")
        return values

    @classmethod
    def checked(cls, values: Mapping[str, Any], name: str) -> Self:
        """Validate the user's values, with a one-line error."""
        try:
            return cls.model_validate(dict(values))
        except ValidationError as errors:
            # Of the errors from a key that takes several forms, the deepest is about the form that was meant.
            error = max(errors.errors(), key=lambda error: len(error["loc"]))
            key = ".".join(str(part) for part in error["loc"] if "[" not in str(part))
            own = error["type"] in ("value_error", "missing")
            message = error["msg"].removeprefix("Value error, ") + ("" if own else f", not {error['input']!r}")
            raise InputError(f"{name}{': ' if key else ''}{key}: {message}") from None


class Place(Section):
    latitude: float = Field(ge=-90, le=90)
    longitude: float = Field(ge=-180, le=360)
    name: str | None = Field(None, description="Places that share a name share a side of the split.")
    date: Time | None = Field(None, description="Replaces the dataset's date at this place.")


class Sites(Section):
    count: int = Field(80, ge=1, le=1_000_000, description="Sites spread over the globe, unless a key below is set.")
    grid_step_deg: float | None = Field(None, ge=0.5, le=90, description="A regular grid of latitude and longitude.")
    places: list[Place] | str | None = Field(None, description="A list of places, or the path of a table of them.")
    files: list[str] | str | None = Field(None, description="Paths or glob patterns. Each file is one site.")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        given = [key for key in ("grid_step_deg", "places", "files") if getattr(self, key) is not None]
        if len(given) > 1:
            raise ValueError(f"{' and '.join(given)} are both set; set one of them to null")
        if given and not getattr(self, given[0]):
            raise ValueError(f"{given[0]} is empty; list at least one")
        return self


class ShardSize(Section):
    sites: int = Field(20, ge=1, description="Sites in one job. Results do not depend on it.")
    members: int = Field(10, ge=1, description="Members in one job. Results do not depend on it.")


class DatasetConfig(Section):
    seed: int = Field(0, description="Every random draw comes from this, the site and the member.")
    sites: Sites = Sites()
    members: int = Field(3, ge=1, le=100_000, description="Random realisations at each site.")
    shard: ShardSize = ShardSize()
    max_failed_percent: float = Field(1, ge=0, le=50, description="More failed samples than this stop the build.")

    def stages(self) -> tuple[dict[str, dict[str, Any]], int]:
        """What `simulate` and any stage before it read, any keys of `assemble`'s own, and the number of sites."""
        raise NotImplementedError

    def recipe(self) -> dict[str, Any]:
        """What decides a sample's values, but for the sites, which are frozen apart."""
        apart = dict.fromkeys(("sites", "members", "shard", "max_failed_percent"), True)
        return self.model_dump(mode="json", exclude=apart | self.unused_keys())

    def unused_keys(self) -> dict[str, Any]:
        """Those that other keys leave without effect, so that changing them reruns nothing. As pydantic's `exclude`."""
        return {}
