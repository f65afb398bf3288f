"""Randomness that depends only on what a sample is, never on order, shard or worker."""

import hashlib
import json
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np


def identity_hash(*identity: int | str) -> int:
    """A 128-bit number that is the same on every machine and in every release."""
    return int.from_bytes(hashlib.sha256(json.dumps(identity).encode()).digest()[:16])


def torch_seed(*identity: int | str) -> int:
    return identity_hash(*identity) % 2**63


def unit_hash(*identity: int | str) -> float:
    """A fixed draw from 0 to 1."""
    return identity_hash(*identity) / 2**128


def random_stream(seed: int, *identity: int | str) -> np.random.Generator:
    import numpy as np  # the Snakefile imports this module

    return np.random.default_rng(identity_hash(seed, *identity))
