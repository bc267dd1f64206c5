"""Independent random streams, named after what they are for."""

import hashlib
import json

import numpy as np


def stream(seed: int, *labels: str | int | float) -> np.random.Generator:
    """Return the generator for `labels`, whatever other streams exist and in any order."""
    digest = hashlib.sha256(json.dumps([seed, *labels]).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest, "little"))
