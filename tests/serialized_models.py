"""Invented files of the amplitude-serialization format."""

from charmtag.amplitude.spin.waves import couple
from charmtag.physics.descriptors import spin_text
from dalitz_decomposition import CYCLIC

MASSES = (2.5, 0.9, 0.3, 0.5)
FUNCTIONS = [
    {"name": "peak", "type": "BreitWigner", "mass": 1.1, "width": 0.2}
    | {"ma": 0.3, "mb": 0.5, "l": 1, "d": 1.5},
    {"name": "coupled", "type": "MultichannelBreitWigner", "mass": 1.5}
    | {
        "channels": [
            {"gsq": 0.2, "ma": m, "mb": 0.5, "l": n, "d": 2} for n, m in enumerate((0.9, 1.2))
        ]
    },
    {"name": "own", "type": "generic_function", "expression": "exp(-σ/4)/(1.6^2 - σ - 0.3im)"},
    {"name": "barrier", "type": "BlattWeisskopf", "l": 1, "radius": 1.5},
    {"name": "power", "type": "MomentumPower", "l": 2},
]


def serialized(spins):
    """Two chains for each pair of daughters, with all kinds of vertices and functions."""
    chains = []
    for k, (i, j) in CYCLIC.items():
        inner = abs(spins[i] - spins[j])
        outer = abs(inner + 1 - spins[k])
        orbital = couple(spins[0], outer)[0]
        ends = [spin_text(spins[n]) for n in (i, j, k)]
        helicities = [spin_text((inner + 1) % 1), ends[2]]
        vertices = [
            (
                {
                    "type": "ls",
                    "l": spin_text(orbital),
                    "s": spin_text(outer),
                    "formfactor": "power",
                },
                {"type": "ls", "l": "1", "s": spin_text(inner), "formfactor": "barrier"},
            ),
            (
                {"type": "helicity", "helicities": helicities, "formfactor": ""},
                {"type": "parity", "helicities": ends[:2], "parity_factor": "-", "formfactor": ""},
            ),
        ]
        for n, (top, low) in enumerate(vertices):
            shape = FUNCTIONS[(k + n - 1) % 3]["name"]
            chains.append(
                {
                    "name": f"R{k}",
                    "topology": [[i, j], k],
                    "weight": f"{k} - {n + 0.5}i",
                    "propagators": [{"spin": spin_text(inner + 1), "parametrization": shape}],
                    "vertices": [top | {"node": [[i, j], k]}, low | {"node": [i, j]}],
                }
            )
    parent, *daughters = (
        {"index": n, "name": "abcd"[n], "spin": spin_text(spin), "mass": MASSES[n]}
        for n, spin in enumerate(spins)
    )
    kinematics = {"initial_state": parent, "final_state": daughters}
    distribution = {
        "name": "model",
        "type": "HadronicUnpolarizedIntensity",
        "variables": [{"node": [3, 1], "mass_phi_costheta": ["m", "phi", "cos"]}],
        "decay_description": {"kinematics": kinematics, "chains": chains},
    }
    return {"distributions": [distribution], "functions": FUNCTIONS}
