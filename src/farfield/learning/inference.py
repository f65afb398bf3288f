"""Run a trained network, with or without Monte Carlo dropout."""

import torch
from torch import nn

from farfield.learning.batches import Batch


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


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
