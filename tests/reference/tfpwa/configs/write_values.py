"""Writes NAME.json for each configuration, with TF-PWA 0.2.2 and without charmtag.

It holds random parameters, as final_params.json would, and some flat events with their intensities.

    .peers/tfpwa/bin/python tests/reference/tfpwa/configs/write_values.py
"""

import json
import os
from pathlib import Path

import numpy as np
import tensorflow as tf
from tf_pwa.config_loader import ConfigLoader
from tf_pwa.phasespace import PhaseSpaceGenerator

EVENTS = 12


def values(path):
    tf.keras.utils.set_random_seed(1)
    config = ConfigLoader(path.name)
    amplitude = config.get_amplitude()
    free = amplitude.vm.trainable_vars
    shapes = [name for name in free if name.endswith(("mass", "width"))]
    config.set_params({name: 1.01 * config.get_params()[name] for name in shapes})
    masses = {str(one): float(one.get_mass()) for one in amplitude.decay_group.outs}
    order = [masses[name] for name in config.config["data"]["dat_order"]]
    momenta = PhaseSpaceGenerator(float(amplitude.decay_group.top.get_mass()), order).generate(
        EVENTS
    )
    return {
        "value": {name: float(value) for name, value in config.get_params().items()},
        "free": list(free),
        "events": np.transpose(momenta, (1, 0, 2)).tolist(),
        "intensity": np.array(amplitude(config.data.cal_angle(momenta))).tolist(),
    }


if __name__ == "__main__":
    os.chdir(Path(__file__).parent)
    for path in sorted(set(Path().glob("*.yml")) - {Path("resonances.yml")}):
        path.with_suffix(".json").write_text(json.dumps(values(path)) + "\n")
