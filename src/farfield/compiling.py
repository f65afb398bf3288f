"""numba's settings for kernels that span several files."""

import hashlib
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from numba import njit

_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": {"contract"}, "error_model": "numpy"}

inner = njit(**_OPTIONS)
inlined = njit(inline="always", **_OPTIONS)


def cached(*modules: str) -> Callable[[Callable[..., Any]], Any]:
    """Compile a kernel that calls the named modules, and keep it on disk.

    numba watches only the kernel's own file, so the others' hash goes into the name that it is kept under.
    """
    sources = (Path(str(spec.origin)).read_bytes() for name in (__name__, *modules) if (spec := find_spec(name)))
    digest = hashlib.sha256(b"".join(sources)).hexdigest()[:12]

    def decorate(function: Callable[..., Any]) -> Any:
        function.__qualname__ += f"_{digest}"
        return njit(cache=True, **_OPTIONS)(function)

    return decorate
