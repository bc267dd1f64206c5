"""Models of decays that none of the examples is, as the trees of their files."""

import numpy as np

import charmtag
from charmtag.settings.documents import overlay


def coupling(magnitude, phase, **keys):
    return {"magnitude": float(magnitude), "phase": float(phase), **keys}


def model_of(tree, **changes):
    return charmtag.load_model(overlay(tree, changes))


# The angles tell nothing about the phase between the two helicities.
LAMBDA_PI = {
    "decay": "Lambda_c+ -> p+ pi- pi+",
    "formalism": "helicity",
    "resonances": {"Lambda0": {"asymmetry": 0.75}},
    "reference": "plus",
    "amplitudes": {
        "plus": coupling(0.1**0.5, 0, chain="Lambda_c+[+1/2]{Lambda0{p+,pi-},pi+}"),
        "minus": coupling(0.9**0.5, 0, chain="Lambda_c+[-1/2]{Lambda0{p+,pi-},pi+}", fixed="phase"),
    },
}


def three_pions(knots):
    """Ds → πππ with a spline for the S wave, which starts as a broad resonance."""
    masses = np.linspace(0.28, 1.83, knots)
    values = 1 / (1.1**2 - masses**2 - 0.6j)
    terms = {f"knot{n}": coupling(abs(z), np.angle(z)) for n, z in enumerate(values, 1)}
    return {
        "decay": "D_s+ -> pi+ pi- pi+",
        "resonances": {
            "S": {"jp": "0+", "shape": "spline", "knots": masses.tolist(), "terms": terms},
            "rho": {"jp": "1-", "shape": "rho_omega", "mass": 0.775, "width": 0.149}
            | {"terms": {"omega": coupling(0.02, 1.0)}},
        },
        "reference": "f2",
        "amplitudes": {
            "f2": {"chain": "D_s+{f2(1270){pi+,pi-},pi+}", "fraction": 0.2, "phase": 0},
            "S": {"chain": "D_s+{S{pi+,pi-},pi+}", "fraction": 0.6, "phase": 1},
            "rho": {"chain": "D_s+{rho{pi+,pi-},pi+}", "fraction": 0.2, "phase": 2},
        },
    }


def _with_a1(decay, rho, bachelor, other):
    a1 = f"a1{{rho{{{rho}}},{bachelor}}}"
    waves = {"S": coupling(1, 0), "D": coupling(1.5, -1.0)}
    parent, _, *daughters = decay.split()
    return {
        "decay": decay,
        "resonances": {
            "rho": {"jp": "1-", "shape": "gounaris_sakurai", "mass": 0.775, "width": 0.149},
            "a1": {"jp": "1+", "shape": "constant_width", "mass": 1.2, "width": 0.4}
            | {"waves": waves, "floating": ["mass"]},
        },
        "reference": "a1",
        "amplitudes": {
            "a1": {"chain": f"{parent}{{{a1},{daughters[0]}}}", "fraction": 0.6, "phase": 0},
            "other": {"chain": f"{parent}{other}", "fraction": 0.4, "phase": 1.0},
        },
    }


# One a1, with its mass and its two waves, in two decays.
CHANNELS = {
    "d0": _with_a1("D0 -> K- pi+ pi+ pi-", "pi+,pi-", "pi+", "[S]{K*(892)~0{K-,pi+},rho{pi+,pi-}}"),
    "dp": _with_a1(
        "D+ -> K_S0 pi+ pi+ pi-", "pi+,pi-", "pi+", "{K1(1400)[S]{K*(892)-{K_S0,pi-},pi+},pi+}"
    ),
}

CP_VIOLATING = {
    "decay": "D+ -> K+ K- pi+",
    "formalism": "zemach",
    "reference": "Kst",
    "amplitudes": {
        "Kst": {"chain": "D+{K*(892)~0{K-,pi+},K+}", "fraction": 0.3, "phase": 0},
        "phi": {"chain": "D+{phi(1020){K+,K-},pi+}", "fraction": 0.3, "phase": 2}
        | {"cp_violation": {"magnitude": 0.1, "phase": -0.2}},
        "K0": {"chain": "D+{K0*(1430)~0{K-,pi+},K+}", "fraction": 0.4, "phase": 1}
        | {"cp_violation": True},
    },
}

P_K_PI = {
    "decay": "Lambda_c+ -> p+ K- pi+",
    "formalism": "helicity",
    "polarisation": {"y": 0.5, "floating": ["y"]},
    "reference": "Delta_P",
    "amplitudes": {
        name: {"chain": f"Lambda_c+{chain}", "fraction": fraction, "phase": phase}
        for name, chain, fraction, phase in [
            ("Delta_P", "[P]{Delta(1232)++{p+,pi+},K-}", 0.25, 0),
            ("Delta_D", "[D]{Delta(1232)++{p+,pi+},K-}", 0.1, 0.8),
            ("L_S", "[S]{Lambda(1600){p+,K-},pi+}", 0.1, -0.7),
            ("L_P", "[P]{Lambda(1600){p+,K-},pi+}", 0.15, 1.4),
            ("Kst_S", "[S]{K*(892)~0{K-,pi+},p+}", 0.2, 1.7),
            ("Kst_P", "[P,3/2]{K*(892)~0{K-,pi+},p+}", 0.2, -2.0),
        ]
    },
}

LAMBDA_PI_PI = {
    "decay": "Lambda_c+ -> p+ pi- pi+ pi0",
    "formalism": "helicity",
    "polarisation": {"y": -0.4, "floating": ["y"]},
    "resonances": {"Lambda0": {"asymmetry": 0.75}},
    "reference": "rho_S",
    "amplitudes": {
        name: {"chain": f"Lambda_c+{chain}", "fraction": fraction, "phase": phase}
        for name, chain, fraction, phase in [
            ("rho_S", "[S]{Lambda0{p+,pi-},rho(770)+{pi+,pi0}}", 0.4, 0),
            ("rho_P", "[P,3/2]{Lambda0{p+,pi-},rho(770)+{pi+,pi0}}", 0.2, 1.0),
            ("Sigma_P", "[P]{Sigma(1385)+{Lambda0{p+,pi-},pi+},pi0}", 0.25, -1.0),
            ("Sigma_D", "[D]{Sigma(1385)+{Lambda0{p+,pi-},pi+},pi0}", 0.15, 1.4),
        ]
    },
}
