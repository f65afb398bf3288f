"""numba's settings, and how compiled kernels are kept on disk."""

import hashlib
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from numba import njit
from numba.core.caching import IndexDataCacheFile

_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": {"contract"}, "error_model": "numpy"}

inner = njit(**_OPTIONS)
inlined = njit(inline="always", **_OPTIONS)


class _FilesByKey(IndexDataCacheFile):
    """A file for each signature, processor and source.

    numba numbers its files in a shared index, so jobs that compile at once can be handed each other's machine code.
    """

    def _name(self, key: Any) -> str:
        digest = hashlib.sha256(repr((key, self._source_stamp, self._version)).encode()).hexdigest()
        return self._data_name(int(digest[:15], 16))

    def save(self, key: Any, data: Any) -> None:
        self._save_data(self._name(key), data)

    def load(self, key: Any) -> Any:
        try:
            return self._load_data(self._name(key))
        except OSError:
            return None


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function that releases the GIL, and keep it on disk."""

    def decorate(function: Callable[..., Any]) -> Any:
        compiled = njit(cache=True, **{"nogil": True} | options)(function)
        if hasattr(compiled, "_cache"):  # not under NUMBA_DISABLE_JIT
            compiled._cache._cache_file.__class__ = _FilesByKey
        return compiled

    return decorate


def cached(*modules: str) -> Callable[[Callable[..., Any]], Any]:
    """Compile a kernel that calls the named modules, and keep it on disk.

    numba watches only the kernel's own file, so the others' hash goes into the name that it is kept under.
    """
    sources = (Path(str(spec.origin)).read_bytes() for name in (__name__, *modules) if (spec := find_spec(name)))
    digest = hashlib.sha256(b"".join(sources)).hexdigest()[:12]

    def decorate(function: Callable[..., Any]) -> Any:
        function.__qualname__ += f"_{digest}"
        return kernel(**_OPTIONS)(function)

    return decorate
