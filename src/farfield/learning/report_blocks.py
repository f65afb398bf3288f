"""What a part hands to the report. All text is plain, and is escaped when the page is written."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    warning: bool = False


@dataclass(frozen=True)
class Table:
    caption: str
    columns: list[str]
    rows: list[list[str | int | float | None]]
    decimals: int = 1


@dataclass(frozen=True)
class Picture:
    path: Path
    caption: str


NO_HELD_OUT_SITE = "No site fell among those held out, so nothing here shows how it does at a new one: add sites."

Block = Heading | Paragraph | Table | Picture
