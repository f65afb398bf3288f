"""Index waveform files, so that any stretch of a sensor's record can be read without the rest."""

import io
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import obspy

from farfield.files.errors import InputError

_RECORD_START = re.compile(rb"[\d \0]{6}[DRQM][ \0]")
_BLOCK_BYTES, _LEAST_RECORD_BYTES = 2**18, 128
_SAC_HEADER_BYTES, _SAC_VERSION_AT = 632, 304
_SLIP_SAMPLES = 0.1  # pieces that join more loosely than this are aligned apart


@dataclass(frozen=True)
class Piece:
    """`read(first, stop)` gives some of its samples."""

    start_s: float
    rate_hz: float
    samples: int
    read: Callable[[int, int], np.ndarray]

    @property
    def end_s(self) -> float:
        return self.start_s + self.samples / self.rate_hz


@dataclass
class Record:
    """One channel. Its pieces are each without a gap, and `header` is SAC's, if it has one."""

    code: str
    source: str
    header: dict[str, Any] = field(default_factory=dict)
    pieces: list[Piece] = field(default_factory=list)


def waveform_format(path: Path) -> str | None:
    with path.open("rb") as file:
        head = file.read(_SAC_HEADER_BYTES)
    if _RECORD_START.match(head):
        return "MSEED"
    return "SAC" if head[_SAC_VERSION_AT : _SAC_VERSION_AT + 4].strip(b"\0") in (b"\6", b"\7") else None


def index_files(paths: Iterable[Path]) -> list[Record]:
    return _gathered(each for path in paths for each in _pieces_of(path))


def index_stream(stream: obspy.Stream) -> list[Record]:
    def piece(trace: obspy.Trace) -> Piece:
        return _piece(trace, lambda first, stop: np.ma.filled(trace.data[first:stop].astype(float), np.nan))

    return _gathered((trace, "the stream", piece(trace)) for trace in stream)


def _piece(trace: obspy.Trace, read: Callable[[int, int], np.ndarray]) -> Piece:
    return Piece(trace.stats.starttime.timestamp, trace.stats.sampling_rate, trace.stats.npts, read)


def _gathered(found: Iterable[tuple[obspy.Trace, str, Piece]]) -> list[Record]:
    """SAC files often share a code, or have none, so their positions also tell them apart."""
    records: dict[tuple, Record] = {}
    pieces = defaultdict(list)
    for trace, source, piece in found:
        header = dict(trace.stats.get("sac") or {})
        key = trace.id if trace.stats.station else f".{Path(source).stem}..", header.get("stla"), header.get("stlo")
        if piece.samples and piece.rate_hz > 0:
            records.setdefault(key, Record(key[0], source, header))
            pieces[key].append(piece)
    for key, record in records.items():
        record.pieces = [*_joined(sorted(pieces[key], key=lambda piece: piece.start_s))]
    return sorted(records.values(), key=lambda record: record.code)


def _joined(pieces: list[Piece]) -> Iterator[Piece]:
    run, samples = [pieces[0]], pieces[0].samples
    for piece in [*pieces[1:], None]:
        first = run[0]
        if (
            piece
            and piece.rate_hz == first.rate_hz
            and abs((piece.start_s - first.start_s) * first.rate_hz - samples) < _SLIP_SAMPLES
        ):
            run.append(piece)
            samples += piece.samples
            continue
        yield Piece(
            first.start_s, first.rate_hz, samples, partial(_read_run, run, np.cumsum([0, *(p.samples for p in run)]))
        )
        run, samples = ([piece], piece.samples) if piece else ([], 0)


def _read_run(run: list[Piece], edges: np.ndarray, first: int, stop: int) -> np.ndarray:
    touched = range(np.searchsorted(edges, first, side="right") - 1, np.searchsorted(edges, stop))
    return np.concatenate([run[n].read(max(first - edges[n], 0), min(stop, edges[n + 1]) - edges[n]) for n in touched])


def _pieces_of(path: Path) -> Iterator[tuple[obspy.Trace, str, Piece]]:
    """obspy is always told the format. Left to guess, it would also load a pickle, which can run code."""
    try:
        form = waveform_format(path)
        if form is None:
            raise InputError(f"{path}: is neither SAC nor miniSEED; convert it, or leave it out")
        with path.open("rb") as file:
            if form == "SAC":
                trace = _traces(path, file, format=form, headonly=True)[0]
                file.seek(_SAC_VERSION_AT)
                yield trace, str(path), _piece(trace, partial(_read_sac, path, "<f4" if file.read(1)[0] else ">f4"))
                return
            for block in _blocks(file):
                traces = _block_traces(path, block, headonly=True)
                for number, trace in enumerate(traces):
                    yield trace, str(path), _piece(trace, partial(_read_miniseed, path, block, number))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None


def _traces(path: Path, file: Any, **options: Any) -> obspy.Stream:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sample spacing read from SAC")
            return obspy.read(file, check_compression=False, **options)
    except Exception as error:  # obspy raises plain ones
        raise InputError(f"{path}: is damaged ({str(error).splitlines()[0]}); fetch it again") from None


def _read_sac(path: Path, dtype: str, first: int, stop: int) -> np.ndarray:
    return np.fromfile(path, dtype, stop - first, offset=_SAC_HEADER_BYTES + 4 * first).astype(float)


def _blocks(file: io.BufferedReader) -> Iterator[range]:
    """Of bytes, each holding whole records."""
    first, size = 0, file.seek(0, io.SEEK_END)
    while first < size:
        stop = first + _BLOCK_BYTES
        while stop < size and file.seek(stop) and not _RECORD_START.match(file.read(8)):
            stop += _LEAST_RECORD_BYTES
        yield range(first, min(stop, size))
        first = stop


def _block_traces(path: Path, block: range, headonly: bool) -> obspy.Stream:
    data = np.fromfile(path, np.int8, len(block), offset=block.start)
    return _traces(path, io.BytesIO(data.tobytes()), format="MSEED", headonly=headonly)


def _read_miniseed(path: Path, block: range, number: int, first: int, stop: int) -> np.ndarray:
    return _block_traces(path, block, headonly=False)[number].data[first:stop].astype(float)
