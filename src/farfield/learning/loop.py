"""The one training loop. A network brings its own `loss(batch)`, and may ask for Adam's `amsgrad` variant."""

import logging
import math
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pytorch_lightning as lightning
import torch
from pytorch_lightning.callbacks import EarlyStopping
from pytorch_lightning.plugins.environments import LightningEnvironment

from farfield.files.errors import InputError
from farfield.learning.batches import Batch, Examples
from farfield.learning.config import TrainingConfig

_WARM_UP_SHARE = 0.08
_ADAM_EPSILON = 1e-7  # Keras's, which the papers used


class Learner(lightning.LightningModule):
    """Trains a network with Adam, and remembers the weights of its best epoch."""

    def __init__(self, network: Any, config: TrainingConfig, steps_per_epoch: int) -> None:
        super().__init__()
        self.network, self.config, self.steps_per_epoch = network, config, steps_per_epoch
        self.history: list[dict[str, float]] = []
        self.best_weights: dict[str, torch.Tensor] = {}

    def training_step(self, batch: Batch) -> torch.Tensor:
        return self._loss("training_loss", batch)

    def validation_step(self, batch: Batch) -> torch.Tensor:
        return self._loss("validation_loss", batch)

    def _loss(self, name: str, batch: Batch) -> torch.Tensor:
        loss = self.network.loss(batch)
        self.log(name, loss, on_step=False, on_epoch=True, batch_size=len(batch["sample"]))
        return loss

    def on_train_epoch_end(self) -> None:
        losses = {name: float(self.trainer.callback_metrics[name]) for name in ("training_loss", "validation_loss")}
        if not all(map(math.isfinite, losses.values())):
            raise InputError(f"training diverged in epoch {self.current_epoch + 1}; lower training.learning_rate")
        if all(losses["validation_loss"] < epoch["validation_loss"] for epoch in self.history):
            self.best_weights = {name: value.to("cpu", copy=True) for name, value in self.network.state_dict().items()}
        self.history.append(losses | {"learning_rate": self.trainer.optimizers[0].param_groups[0]["lr"]})
        print(f"epoch {len(self.history)}:", *(f"{name} {loss:.4f}" for name, loss in losses.items()), file=sys.stderr)

    def configure_optimizers(self) -> Any:
        rate, amsgrad = self.config.learning_rate, getattr(self.network, "amsgrad", False)
        optimizer = torch.optim.Adam(self.parameters(), rate, eps=_ADAM_EPSILON, amsgrad=amsgrad, fused=True)
        if self.config.schedule == "plateau":
            # torch's patience is the number of bad epochs that it lets pass.
            plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(
                optimizer, factor=0.1, patience=self.config.plateau_epochs - 1, threshold=0, eps=0
            )
            return {"optimizer": optimizer, "lr_scheduler": {"scheduler": plateau, "monitor": "validation_loss"}}
        steps = self.steps_per_epoch * self.config.max_epochs

        def share_of_rate(step: int) -> float:
            return min(1, (step + 1) / (_WARM_UP_SHARE * steps)) * (1 + math.cos(math.pi * step / steps)) / 2

        cosine = torch.optim.lr_scheduler.LambdaLR(optimizer, share_of_rate)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": cosine, "interval": "step"}}


class _Epochs:
    """Batches that Lightning can iterate over again and again."""

    def __init__(self, examples: Examples, config: TrainingConfig, random: np.random.Generator | None) -> None:
        self._examples, self._config, self._random = examples, config, random

    def __iter__(self) -> Iterator[Batch]:
        return self._examples.batches(self._config.batch_size, self._random, self._config.share_inputs)


def fit(
    network: Any, training: Examples, validation: Examples, config: TrainingConfig, seed: int
) -> list[dict[str, float]]:
    """Train in place, on a GPU if there is one, ending with the best epoch's weights. Returns each epoch's losses."""
    logging.getLogger("pytorch_lightning").setLevel(logging.WARNING)
    learner = Learner(network, config, max(1, len(training) // config.batch_size))
    trainer = lightning.Trainer(
        max_epochs=config.max_epochs,
        devices=1,
        callbacks=[EarlyStopping("validation_loss", patience=config.early_stopping_epochs)],
        plugins=[LightningEnvironment()],  # or Lightning would take a Slurm job for one rank of many
        logger=False,
        enable_checkpointing=False,
        enable_model_summary=False,
        enable_progress_bar=False,
        num_sanity_val_steps=0,
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*LeafSpec.*")  # Lightning's own use of a name that torch is retiring
        trainer.fit(learner, _Epochs(training, config, np.random.default_rng(seed)), _Epochs(validation, config, None))
    network.load_state_dict(learner.best_weights)
    return learner.history
