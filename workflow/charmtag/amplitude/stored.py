"""The amplitude stage's intermediate files."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from charmtag.amplitude.fit import Fit
from charmtag.amplitude.likelihood import to_complex, to_real
from charmtag.amplitude.samples import Sample
from charmtag.arrays import Array
from charmtag.errors import FitError
from charmtag.formats.results import read_json, read_tables, write_json, write_tables


def write_samples(path: Path, samples: Mapping[str, Sample]) -> None:
    write_tables(path, {group: vars(sample) for group, sample in samples.items()})


def read_samples(path: Path) -> list[Sample]:
    tables = read_tables(path).values()
    return [Sample(**{**table, "purity": float(table["purity"])}) for table in tables]  # type: ignore[arg-type]


def write_overlaps(path: Path, parts: Array) -> None:
    write_tables(path, {"overlaps": {"parts": parts}})


def read_overlaps(path: Path) -> Array:
    return read_tables(path)["overlaps"]["parts"]


def write_fit(path: Path, fit: Fit, mc_covariance: Array) -> None:
    content = {"valid": fit.problem is None, **vars(fit), "couplings": to_real(fit.couplings)}
    write_json(path, content | {"mc_covariance": mc_covariance})


def read_valid_fit(path: Path) -> tuple[Fit, Array]:
    """Return the fit, and the covariance that its normalisation MC adds."""
    content = read_json(path)
    if not content["valid"]:
        raise FitError(
            f"{path}: the amplitude fit is not valid: {content['problem']}; check the model"
        )
    fit = Fit(
        couplings=to_complex(np.array(content["couplings"])),
        covariance=np.array(content["covariance"]),
        inverse_hessian=np.array(content["inverse_hessian"]),
        nll=content["nll"],
        problem=None,
        minima=content["minima"],
    )
    return fit, np.array(content["mc_covariance"])
