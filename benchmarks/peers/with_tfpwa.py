"""TF-PWA's likelihood, minimiser and errors, with the amplitudes as columns."""

from typing import Any

import numpy as np
import tensorflow as tf
from tf_pwa import applications
from tf_pwa.amp import Variable
from tf_pwa.amp.amp import AbsPDF
from tf_pwa.model import FCN, Model

from benchmarks.measuring import timed

tf.config.threading.set_intra_op_parallelism_threads(1)
tf.config.threading.set_inter_op_parallelism_threads(1)


class _Columns(AbsPDF):
    def __init__(self, truth: Any) -> None:
        self.truth = truth
        super().__init__(use_tf_function=True)

    def init_params(self, name: str = "") -> None:
        start = [*self.truth.real[1:], *self.truth.imag[1:]]
        self.free = [Variable(f"p{k}", value=float(initial)) for k, initial in enumerate(start)]

    def pdf(self, data: dict[str, Any]) -> Any:
        real, imag = tf.split(tf.stack([variable() for variable in self.free]), 2)
        couplings = tf.concat([self.truth[:1], tf.complex(real, imag)], 0)
        total = tf.linalg.matvec(data["amplitudes"], couplings)
        return tf.math.real(total) ** 2 + tf.math.imag(total) ** 2


def fit(data: Any, mc: Any, weights: Any, truth: Any) -> tuple[float, tuple[Any, Any]]:
    def sample(columns: Any, weights: Any) -> dict[str, Any]:
        amplitudes = (columns[:, 0] + 1j * columns[:, 1]).T
        return {"amplitudes": tf.constant(amplitudes), "weight": tf.constant(weights)}

    def fitted() -> tuple[Any, Any]:
        model = Model(_Columns(truth))
        likelihood = FCN(model, sample(data, np.ones(data.shape[2])), sample(mc, weights))
        result = applications.fit(fcn=likelihood, method="BFGS")
        errors, _ = applications.cal_hesse_error(likelihood, result.params, save_npy=False)
        values = [float(result.params[name]) for name in likelihood.vm.trainable_vars]
        return np.array(values), np.array(errors)

    return timed(fitted)
