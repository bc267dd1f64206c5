"""TF-PWA with its own helicity amplitudes, in the fastest way that we found to run it."""

from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import yaml
from tf_pwa.applications import fit as fit_likelihood
from tf_pwa.config_loader import ConfigLoader

from benchmarks.measuring import once

tf.config.threading.set_intra_op_parallelism_threads(1)
tf.config.threading.set_inter_op_parallelism_threads(1)

_STEP = 5e-4  # that of its own "3-point" errors


def _errors(likelihood: Any, values: Any) -> Any:
    """Take differences of its gradient. Its `get_params_error` would pass over the MC again."""
    rows = [
        np.subtract(likelihood.nll_grad(values + step)[1], likelihood.nll_grad(values - step)[1])
        for step in _STEP * np.eye(len(values))
    ]
    return np.sqrt(np.linalg.inv(np.array(rows) / (2 * _STEP)).diagonal())


def _fitted(path: Path, start: dict[str, float], *samples: Any) -> dict[str, tuple[float, float]]:
    keys = yaml.safe_load(path.read_text())
    # Its other caches, cached_amp and cached_shape, still sum over the MC at every step.
    keys["data"]["cached_int"] = True
    config = ConfigLoader(keys)
    config.set_params(start)
    data, mc = ([config.data.cal_angle(list(sample.transpose(1, 0, 2)))] for sample in samples)
    likelihood = config.get_fcn([data, mc, None, None])
    result = fit_likelihood(fcn=likelihood, method="BFGS")
    names = config.vm.trainable_vars
    values = np.array([float(result.params[name]) for name in names])
    errors = _errors(likelihood, values)
    return dict(zip(names, zip(values.tolist(), errors.tolist(), strict=True), strict=True))


def _warm_up() -> None:
    """Let TensorFlow load what it needs to trace and differentiate a function."""
    variable = tf.Variable(1.0)
    with tf.GradientTape() as tape:
        square = tf.function(lambda: variable**2)()
    tape.gradient(square, variable)


def fit(
    config: Path, start: dict[str, float], data: Path, mc: Path
) -> tuple[float, dict[str, tuple[float, float]]]:
    _warm_up()
    samples = np.load(data), np.load(mc)
    return once(lambda: _fitted(config, start, *samples))
