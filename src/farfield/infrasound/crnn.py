"""The convolutional recurrent network of Janela Cameijo et al., from a slice and a frequency to ground TL."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from farfield.infrasound.config import CrnnConfig
from farfield.infrasound.smoothing import CAP_DB
from farfield.learning.batches import Batch
from farfield.learning.custom import custom_network


class Crnn(nn.Module):
    """A batch holds `c_ratio`[slice, height, profile], and for each example its `slice` and `frequency_hz`.

    The standardisation of inputs and outputs is part of the weights, and so is the mean curve of each training
    frequency, which is the baseline that scores are set against.
    """

    input_mean: Tensor
    input_sd: Tensor
    output_mean_db: Tensor
    output_sd_db: Tensor
    mean_curve_db: Tensor
    least_input_sd = 1e-3

    def __init__(self, config: CrnnConfig, heights: int, profiles: int, ranges: int, frequencies: int) -> None:
        super().__init__()
        self.register_buffer("input_mean", torch.zeros(heights, profiles))
        self.register_buffer("input_sd", torch.ones(heights, profiles))
        self.register_buffer("output_mean_db", torch.zeros(ranges))
        self.register_buffer("output_sd_db", torch.ones(ranges))
        self.register_buffer("mean_curve_db", torch.zeros(frequencies, ranges))

        self.custom = custom_network(config, (2, heights, profiles), (ranges,)) if config.custom else None
        if self.custom is None:
            self._add_layers(config, heights, profiles, ranges)

    def _add_layers(self, config: CrnnConfig, heights: int, profiles: int, ranges: int) -> None:
        self.convolutions = nn.Sequential()
        for before, after in pairwise([1, *config.filters]):
            # The paper pools after tanh. As tanh only rises, pooling first gives the same for a quarter of the work.
            pooling = nn.MaxPool2d(2, ceil_mode=True)
            self.convolutions.extend(
                [nn.Conv2d(before, after, 3, padding=1), pooling, nn.Tanh(), nn.Dropout(config.dropout)]
            )
            heights, profiles = -(-heights // 2), -(-profiles // 2)
        widths = [heights * config.filters[-1], *config.recurrent]
        self.recurrent = nn.ModuleList(nn.GRU(before, after, batch_first=True) for before, after in pairwise(widths))
        self.dense = nn.Sequential()
        for before, after in pairwise([widths[-1] + 1, *config.dense]):
            self.dense.extend([_batch_norm(before), nn.Linear(before, after), nn.ReLU(), nn.Dropout(config.dropout)])
        self.head = nn.Sequential(
            _batch_norm(profiles * config.dense[-1]), nn.Linear(profiles * config.dense[-1], ranges)
        )
        self._initialise()
        self.convolutions.to(memory_format=torch.channels_last)

    def forward(self, batch: Batch) -> Tensor:
        """Smoothed TL in dB as [example, range]."""
        return (self._standardised(batch) * self.output_sd_db + self.output_mean_db).clamp(max=CAP_DB)

    def loss(self, batch: Batch) -> Tensor:
        """RMSE of the standardised TL."""
        target = (batch["smoothed_tl_db"] - self.output_mean_db) / self.output_sd_db
        return nn.functional.mse_loss(self._standardised(batch), target).sqrt()

    def _standardised(self, batch: Batch) -> Tensor:
        image = ((batch["c_ratio"] - self.input_mean) / self.input_sd)[..., None].permute(0, 3, 1, 2)
        if self.custom is not None:
            image = image[batch["slice"]]
            return self.custom(
                torch.cat([image, batch["frequency_hz"][:, None, None, None].expand_as(image)], 1)
            ).float()
        sequence = self.convolutions(image).permute(0, 3, 2, 1).flatten(2)  # [slice, step in range, feature]
        for layer in self.recurrent:
            sequence = layer(sequence)[0]
        sequence = sequence[batch["slice"]]
        frequency = batch["frequency_hz"][:, None, None].expand(-1, sequence.shape[1], 1)
        steps = self.dense(torch.cat([sequence, frequency], dim=2).flatten(0, 1))
        return self.head(steps.reshape(len(sequence), -1)).float()

    def _initialise(self) -> None:
        """As Keras does: Glorot's uniform weights, orthogonal recurrent ones and zero biases."""
        for name, parameter in self.named_parameters():
            if "weight_hh" in name:
                nn.init.orthogonal_(parameter)
            elif parameter.ndim > 1:
                nn.init.xavier_uniform_(parameter)
            elif "bias" in name:
                nn.init.zeros_(parameter)


def _batch_norm(features: int) -> nn.BatchNorm1d:
    return nn.BatchNorm1d(features, eps=1e-3)
