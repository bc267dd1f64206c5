"""Writes NAME.json from NAME.yaml and the events NAME.dat, with TF-PWA 0.2.2 and without charmtag.

For each event it holds Σ conj(A_i) A_j over all spins, for each pair of amplitudes. Their couplings
are left out. The tests do not need TF-PWA.

    .peers/tfpwa/bin/python tests/reference/tfpwa/write_values.py
"""

import json
import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import yaml
from tf_pwa.config_loader import ConfigLoader


def numbers(keys):
    spin, parity = Fraction(keys["jp"][:-1]), int(keys["jp"][-1] + "1")
    sizes = {key: keys[key] for key in ("mass", "width") if key in keys}
    return {"J": float(spin) if spin % 1 else int(spin), "P": parity, **sizes}


def configuration(model):
    """Each amplitude gets its own copies of the resonances, and so becomes one decay chain."""
    parent, _, *finals = model["decay"].split()
    given = {name: numbers(keys) for name, keys in model["particles"].items()}
    particles = {"$top": {parent: given[parent]}, "$finals": {n: given[n] for n in finals}}
    decays = {parent: []}

    def read(tokens, suffix):
        name = tokens.pop(0)
        if name in finals:
            return name
        options = {"barrier_factor_norm": True, "p_break": name == parent}
        if tokens[0].startswith("["):
            letter, *spin = tokens.pop(0)[1:-1].split(",")
            orbital = "SPDFG".index(letter)
            total = [[orbital, float(Fraction(spin[0]))]] if spin else None
            options |= {"ls_list": total} if total else {"l_list": [orbital]}
        daughters = [(tokens.pop(0), read(tokens, suffix))[1] for _ in range(2)]
        tokens.pop(0)
        if name != parent:
            particles[name + suffix] = numbers(model["resonances"][name])
            name += suffix
        decays.setdefault(name, []).append([*daughters, options])
        return name

    for number, amplitude in enumerate(model["amplitudes"].values()):
        read(re.findall(r"\[.*?\]|[{},]|[^{},\[]+", amplitude["chain"]), f"_{number}")
    return {"data": {"dat_order": finals, "r_boost": True}, "decay": decays, "particle": particles}


def products(path):
    config = ConfigLoader(configuration(yaml.safe_load(path.read_text())))
    group = config.get_amplitude().decay_group
    couplings = [name for name in config.get_params() if re.search(r"(total|g_ls)_0[ri]$", name)]
    config.set_params({name: float(name.endswith("r")) for name in couplings})
    events = np.loadtxt(path.with_suffix(".dat")).reshape(-1, len(group.outs), 4)
    data, columns = config.data.cal_angle(list(events.transpose(1, 0, 2))), {}
    for position, chain in enumerate(group.chains):
        group.set_used_chains([position])
        number = int(str(chain.inner[0]).rpartition("_")[2])
        columns[number] = np.reshape(group.get_amp3(data), (len(events), -1))
    values = np.array([columns[number] for number in sorted(columns)])
    return np.einsum("ies,jes->eij", values.conj(), values)


if __name__ == "__main__":
    for path in Path(__file__).parent.glob("*.yaml"):
        found = products(path)
        # The real parts stand on and above the diagonal, and the imaginary parts below it.
        packed = np.triu(found.real) + np.tril(found.imag, -1)
        rounded = np.vectorize(lambda x: float(f"{x:.9g}"))(packed)
        path.with_suffix(".json").write_text(json.dumps(rounded.tolist()) + "\n")
