"""Run a trained network, with or without Monte Carlo dropout."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from farfield.files.errors import InputError
from farfield.learning.batches import Batch
from farfield.learning.model_file import Card, read_weights


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


class _NoInitialValues(TorchFunctionMode):
    """Even on the meta device, drawing them imports sympy, which takes most of a second."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__module__", None) == "torch.nn.init":
            return kwargs["tensor"]
        return func(*args, **kwargs or {})


def restored[Network: nn.Module](
    path: Path, build: Callable[[Mapping[str, torch.Tensor]], Network], card: Card
) -> Network:
    """The network that `build` makes for a model file's weights, holding them, on the best device."""
    try:
        weights, custom = read_weights(path), bool(card["network"].get("custom"))
        # The file's weights replace ours, which then need neither memory nor values. A user's class may hold more.
        with torch.device("cpu" if custom else "meta"), nullcontext() if custom else _NoInitialValues():
            network = build(weights)
        network.load_state_dict(weights, assign=True)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except IndexError, KeyError, RuntimeError, TypeError, ValueError:
        raise InputError(f"{path}: its weights do not match its card; train it again") from None
    layout = torch.preserve_format if custom else torch.channels_last
    return network.to(best_device(), memory_format=layout)  # type: ignore[call-overload]


@torch.inference_mode()
def predict(network: nn.Module, batch: Batch, dropout_passes: int = 0) -> torch.Tensor:
    """The prediction; or, with `dropout_passes`, that many random ones along a new first axis."""
    device = next(network.parameters()).device
    batch = {name: value.to(device) for name, value in batch.items()}
    network.eval()
    if not dropout_passes:
        return network(batch).cpu()
    # Dropout alone: batch normalisation must keep the statistics of training.
    for module in network.modules():
        if isinstance(module, nn.Dropout):
            module.train()
    passes = torch.stack([network(batch) for _ in range(dropout_passes)]).cpu()
    network.eval()
    return passes


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
