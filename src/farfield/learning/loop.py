"""The one training loop. A network brings its own `loss(batch)`, and may ask for Adam's `amsgrad` variant or Muon."""

import logging
import math
import os
import sys
import time
import warnings
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pytorch_lightning as lightning
import torch
from pytorch_lightning.plugins.environments import LightningEnvironment

from farfield.factory.seeds import torch_seed
from farfield.files.errors import InputError
from farfield.learning.batches import Batch, Examples
from farfield.learning.checkpoints import Checkpoint
from farfield.learning.config import TrainingConfig
from farfield.learning.curves import Curves
from farfield.learning.loader import Loader
from farfield.learning.muon import MuonAdam

_WARM_UP_SHARE = 0.08
_ADAM_EPSILON = 1e-7  # Keras's, which the papers used
_LOSSES = ("training_loss", "validation_loss")


@dataclass(frozen=True)
class Setup:
    """How a training runs, as against what it learns. `devices` are GPUs, or processes where there is no GPU.

    By default a GPU gets bf16 and threads that load ahead. A CPU gets neither, as it has no time to spare for them.
    """

    devices: int = 1
    checkpoint: Checkpoint | None = None
    curves: Path | None = None
    bf16: bool | None = None
    loader_threads: int | None = None


class Learner(lightning.LightningModule):
    """Trains a network with Adam until validation stalls, and remembers the weights of its best epoch."""

    def __init__(self, network: Any, config: TrainingConfig, examples: int, seed: int, setup: Setup) -> None:
        super().__init__()
        self.network, self.config, self.examples, self.seed, self.setup_ = network, config, examples, seed, setup
        self.resumed = setup.checkpoint.load() if setup.checkpoint else {}
        self.epochs: list[dict[str, float]] = self.resumed.get("epochs", [])
        self.best_weights: dict[str, torch.Tensor] = self.resumed.get("best_weights", {})
        self.loaders: list[Loader] = []
        self.curves: Curves | None = None
        if self.resumed:
            network.load_state_dict(self.resumed.pop("weights"))

    def training_step(self, batch: Batch) -> torch.Tensor:
        return self._loss("training_loss", batch)

    def validation_step(self, batch: Batch) -> torch.Tensor:
        return self._loss("validation_loss", batch)

    def _loss(self, name: str, batch: Batch) -> torch.Tensor:
        loss = self.network.loss(batch)
        weight = len(batch["sample"]) * self.setup_.devices  # Lightning averages the processes' counts as integers
        self.log(name, loss, on_step=False, on_epoch=True, batch_size=weight, sync_dist=True)
        return loss

    def on_train_epoch_start(self) -> None:
        """Checkpoints are made here, as the schedule has not yet taken its last step at an epoch's end."""
        checkpoint, resumed, self.resumed = self.setup_.checkpoint, self.resumed, {}
        if self.global_rank:
            torch.manual_seed(torch_seed(self.seed, self.global_rank, len(self.epochs)))
        elif resumed:
            print(f"going on from the checkpoint of epoch {len(self.epochs)}", file=sys.stderr)
            torch.set_rng_state(resumed["random"])
            if self.on_gpu and resumed["gpu_random"] is not None:
                torch.cuda.set_rng_state(resumed["gpu_random"])
        elif checkpoint and self.epochs and checkpoint.due():
            state = {"epochs": self.epochs, "weights": self.network.state_dict(), "best_weights": self.best_weights}
            state |= {"optimizer": self.adam.state_dict(), "schedule": self.schedule.state_dict()}
            gpu_random = torch.cuda.get_rng_state() if self.on_gpu else None
            checkpoint.save(state | {"random": torch.get_rng_state(), "gpu_random": gpu_random})
        self.started_s = time.perf_counter(), sum(loader.waited_s for loader in self.loaders)

    def on_train_epoch_end(self) -> None:
        losses = {name: float(self.trainer.callback_metrics[name]) for name in _LOSSES}
        if not all(map(math.isfinite, losses.values())):
            raise InputError(f"training diverged in epoch {len(self.epochs) + 1}; lower training.learning_rate")
        took_s = time.perf_counter() - self.started_s[0]
        idle = (sum(loader.waited_s for loader in self.loaders) - self.started_s[1]) / took_s
        speed = {"examples_per_s": self.examples / took_s, "waiting_for_data_percent": 100 * idle}
        self.epochs.append(losses | {"learning_rate": self.adam.param_groups[0]["lr"]} | speed)
        stalled = len(self.epochs) - 1 - int(np.argmin([epoch["validation_loss"] for epoch in self.epochs]))
        if not stalled:
            self.best_weights = {name: value.to("cpu", copy=True) for name, value in self.network.state_dict().items()}
        self.trainer.should_stop = stalled >= self.config.early_stopping_epochs
        if self.curves is not None:
            self.curves.update(self.epochs)
        if not self.global_rank:
            print(f"epoch {len(self.epochs)}:", *(f"{name} {losses[name]:.4f}" for name in losses), file=sys.stderr)

    def configure_optimizers(self) -> Any:
        rate, amsgrad = self.config.learning_rate, getattr(self.network, "amsgrad", False)
        if hasattr(self.network, "matrices"):
            self.adam: torch.optim.Adam = MuonAdam(self.network, rate, self.trainer.precision != "32-true")
        else:
            self.adam = torch.optim.Adam(self.parameters(), rate, eps=_ADAM_EPSILON, amsgrad=amsgrad, fused=True)
        steps = max(1, self.examples // self.config.batch_size) * self.config.max_epochs

        def share_of_rate(step: int) -> float:
            return min(1, (step + 1) / (_WARM_UP_SHARE * steps)) * (1 + math.cos(math.pi * step / steps)) / 2

        if self.config.schedule == "plateau":
            # torch's patience is the number of bad epochs that it lets pass.
            self.schedule: Any = torch.optim.lr_scheduler.ReduceLROnPlateau(
                self.adam, factor=0.1, patience=self.config.plateau_epochs - 1, threshold=0, eps=0
            )
            when = {"monitor": "validation_loss"}
        else:
            self.schedule, when = torch.optim.lr_scheduler.LambdaLR(self.adam, share_of_rate), {"interval": "step"}
        if self.resumed:
            self.adam.load_state_dict(self.resumed.pop("optimizer"))
            self.schedule.load_state_dict(self.resumed.pop("schedule"))
        return {"optimizer": self.adam, "lr_scheduler": {"scheduler": self.schedule} | when}


def fit(
    network: Any,
    training: Examples,
    validation: Examples,
    config: TrainingConfig,
    seed: int,
    setup: Setup | None = None,
) -> list[dict[str, float]]:
    """Train in place, on a GPU if there is one, ending with the best epoch's weights. Returns each epoch's losses.

    For several devices Lightning runs the whole command again in other processes, and those end here.
    """
    setup, on_gpu = setup or Setup(), torch.cuda.is_available()
    if config.batch_size < 2 * setup.devices:
        raise InputError(
            f"training.batch_size is too small to divide among {setup.devices} gpus; raise it, or use fewer"
        )
    learner = Learner(network, config, len(training), seed, setup)
    trainer = _trainer(config.max_epochs - len(learner.epochs), setup, on_gpu, config.cpu_bf16)
    share = trainer.global_rank, setup.devices
    threads = max(torch.get_num_threads() - 1, 1) * on_gpu if setup.loader_threads is None else setup.loader_threads
    with ExitStack() as stack, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*LeafSpec.*")  # Lightning's own use of a name that torch is retiring
        for examples, random in ((training, np.random.default_rng(seed)), (validation, None)):
            loader = Loader(examples, config, random, len(learner.epochs), share, threads, on_gpu)
            learner.loaders.append(stack.enter_context(closing(loader)))
        if setup.curves is not None and trainer.is_global_zero:
            learner.curves = stack.enter_context(closing(Curves(setup.curves, learner.epochs)))
        trainer.fit(learner, learner.loaders[0], learner.loaders[1])
    if setup.devices > 1:
        torch.distributed.destroy_process_group()
    if not trainer.is_global_zero:
        sys.exit(0)
    network.load_state_dict(learner.best_weights)
    network.to(trainer.strategy.root_device)  # Lightning leaves it on the CPU
    return [{name: epoch[name] for name in (*_LOSSES, "learning_rate")} for epoch in learner.epochs]


def _trainer(epochs: int, setup: Setup, on_gpu: bool, cpu_bf16: bool) -> lightning.Trainer:
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", ".*`srun` command is available.*")
    if on_gpu and setup.devices > torch.cuda.device_count():
        raise InputError(f"gpus is {setup.devices}, but this machine has {torch.cuda.device_count()}; lower it")
    if sys.platform == "linux":
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")  # the processes share one machine
    suited = torch.cuda.is_bf16_supported(including_emulation=False) if on_gpu else cpu_bf16
    bf16 = suited if setup.bf16 is None else setup.bf16
    return lightning.Trainer(
        max_epochs=epochs,
        accelerator="cuda" if on_gpu else "cpu",
        devices=setup.devices,
        strategy="ddp" if setup.devices > 1 else "auto",
        precision="bf16-mixed" if bf16 else "32-true",
        benchmark=on_gpu,
        plugins=[LightningEnvironment()],  # or Lightning would take a Slurm job for one rank of many
        logger=False,
        enable_checkpointing=False,
        enable_model_summary=False,
        enable_progress_bar=False,
        num_sanity_val_steps=0,
    )
