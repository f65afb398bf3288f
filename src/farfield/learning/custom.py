"""A researcher's own network class. It is imported only if the user names it: a model file cannot ask for that."""

import sys
from functools import cache
from importlib import import_module
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from farfield.files.errors import InputError

if TYPE_CHECKING:
    from torch import nn

    from farfield.learning.config import NetworkConfig

_sources: dict[str, str] = {}


def use_network(name: str) -> None:
    """Let models be built with this class, named as `nets.py:Class` or `package.module:Class`."""
    source_file(name)
    source, _, kind = name.rpartition(":")
    _sources[kind] = source


def source_file(name: str) -> Path:
    source, _, kind = name.rpartition(":")
    if not source or not kind.isidentifier():
        raise InputError(f"the network is {name!r}; name a class, as nets.py:MyNet or package.module:MyNet")
    try:
        spec = None if source.endswith(".py") else find_spec(source)
    except ImportError, ValueError:
        spec = None
    path = Path(spec.origin if spec and spec.origin else source).expanduser()
    if not path.is_file():
        raise InputError(f"{source}: is neither a .py file nor an installed module; check the network's name")
    return path


def source_checksum(custom: str) -> str | None:
    """Of the file that the user named for this class, if any."""
    from farfield.factory.checksums import checksum

    kind = custom.rpartition(":")[2]
    return checksum(source_file(f"{_sources[kind]}:{kind}")) if kind in _sources else None


def custom_network(config: NetworkConfig, inputs: tuple[int, ...], outputs: tuple[int, ...]) -> nn.Module:
    """The shapes are those of one example."""
    import torch

    name = str(config.custom).rpartition(":")[2]
    if name not in _sources:
        raise InputError(f"this model is built on the class {config.custom}; if you trust it, name it with --network")
    source = _sources[name]
    if not (isinstance(kind := getattr(_imported(source), name, None), type) and issubclass(kind, torch.nn.Module)):
        raise InputError(f"{source}: has no torch.nn.Module named {name}; check the network's name")
    try:
        network = kind(inputs, outputs, **config.custom_options)
    except TypeError as error:
        raise InputError(f"{source}: {error}; it must take (inputs, outputs, **custom_options)") from None
    with torch.no_grad():
        shape = tuple(network.eval()(torch.zeros(2, *inputs)).shape[1:])
    if shape != outputs:
        raise InputError(f"{source}: {name} gives the shape {shape} for each example; make it give {outputs}")
    return network.train()


@cache
def _imported(source: str) -> ModuleType:
    if not source.endswith(".py"):
        return import_module(source)
    spec: Any = spec_from_file_location(f"custom_{Path(source).stem}", Path(source).expanduser())
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
