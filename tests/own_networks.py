"""A researcher's own classes, as a config names them."""

import math
import time

import torch


class Dense(torch.nn.Module):
    def __init__(self, inputs, outputs, width=4, pause_s=0):
        super().__init__()
        self.pause_s = pause_s
        self.register_buffer("half_each", torch.tensor(0.5), persistent=False)
        self.layers = torch.nn.Sequential(
            torch.nn.Flatten(),
            torch.nn.Linear(math.prod(inputs), width),
            torch.nn.Tanh(),
            torch.nn.Linear(width, math.prod(outputs)),
            torch.nn.Unflatten(1, outputs),
        )

    def forward(self, x):
        time.sleep(self.pause_s * self.training)
        return self.layers(x) + self.half_each


class WrongShape(torch.nn.Flatten):
    def __init__(self, inputs, outputs):
        super().__init__()
