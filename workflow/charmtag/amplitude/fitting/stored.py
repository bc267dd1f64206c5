"""The amplitude stage's files. Their keys are spelled out here, since old files must stay valid."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from charmtag.amplitude.fitting.fit import Fit
from charmtag.amplitude.fitting.members import Member
from charmtag.amplitude.fitting.result import Result
from charmtag.amplitude.lineshapes.base import keys_of_all_shapes
from charmtag.amplitude.lineshapes.custom import Custom
from charmtag.amplitude.model.amplitude_model import amplitude_model
from charmtag.amplitude.model.coefficients import coupling_parameters, to_complex, to_real
from charmtag.amplitude.model.factors import Factors
from charmtag.amplitude.model.labels import given_labels
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.samples.resolution import MassResolution
from charmtag.amplitude.samples.sample import Sample
from charmtag.core.arrays import Array, Table
from charmtag.core.errors import FitError
from charmtag.formats.results import (
    read_json,
    read_tables,
    sealed,
    write_json,
    write_tables,
    write_text,
)
from charmtag.results.amplitude_fit import LocalMinimum
from charmtag.settings.documents import overlay


def write_samples(path: Path, samples: Mapping[str, Sample]) -> None:
    """Write one table for each energy group, or for each charge in it."""
    tables = {
        group: {
            "data": sample.data,
            "data_weights": sample.data_weights,
            "mc": sample.mc,
            "mc_weights": sample.mc_weights,
            "purity": np.array(sample.purity),
            "data_background": sample.data_background,
            "mc_background": sample.mc_background,
            "control": sample.control,
            "control_weights": sample.control_weights,
            **({} if sample.weight_modes is None else {"weight_modes": sample.weight_modes}),
            **({"charge": np.array(sample.charge)} if sample.charge else {}),
            **_resolution_columns(sample.resolution),
        }
        for group, sample in samples.items()
    }
    write_tables(path, tables)


def read_samples(path: Path) -> list[Sample]:
    return [
        Sample(
            data=table["data"],
            data_weights=table["data_weights"],
            mc=table["mc"],
            mc_weights=table["mc_weights"],
            purity=float(table["purity"]),
            data_background=table["data_background"],
            mc_background=table["mc_background"],
            control=table["control"],
            control_weights=table["control_weights"],
            weight_modes=table.get("weight_modes"),
            resolution=_resolution_from(table),
            charge=int(table.get("charge", 0)),
        )
        for table in read_tables(path).values()
    ]


def _resolution_columns(resolution: MassResolution | None) -> Table:
    if resolution is None:
        return {}
    return {
        "resolution_daughters": np.array(resolution.daughters),
        "resolution_centres": resolution.centres,
        "resolution_offsets": resolution.offsets,
        "resolution_shares": resolution.shares,
    }


def _resolution_from(table: Table) -> MassResolution | None:
    if "resolution_daughters" not in table:
        return None
    return MassResolution(
        tuple(table["resolution_daughters"].tolist()),
        table["resolution_centres"],
        table["resolution_offsets"],
        table["resolution_shares"],
    )


def write_overlaps(path: Path, parts: Array) -> None:
    write_tables(path, {"overlaps": {"parts": parts}})


def read_overlaps(path: Path) -> Array:
    return read_tables(path)["overlaps"]["parts"]


def write_model(path: Path, model: Model, heading: str, is_blind: bool = False) -> None:
    """Write a model file, with the `heading` as a comment. A blind one holds only a comment."""
    if is_blind:
        write_text(path, "# The analysis is blind. This file gets its model once that is lifted.\n")
        return
    content: dict[str, Any] = {"format": model.format}
    content |= overlay(model.model_dump(mode="json", exclude_defaults=True), given_labels(model))
    for name, resonance in model.resonances.items():
        if isinstance(resonance, Custom):  # in a model file, it would be relative to that file
            content["resonances"][name]["function"] = resonance.function
    write_text(path, f"# {heading}\n" + yaml.safe_dump(content, sort_keys=False))


def write_failure(path: Path, fit: Fit) -> None:
    write_json(path, {"valid": False, "problem": fit.problem, "minima": fit.minima})


def _plain_order(model: Model) -> list[str]:
    """Files without `names` have the couplings' real and imaginary parts, and the lineshapes'."""
    return [*coupling_parameters(model.amplitudes), *model.free_parameters]


def write_result(path: Path, result: Result, is_blind: bool = False) -> None:
    fit, stated = result.fit, result.stated.model_dump(mode="json")
    # Sorted, since the shapes are listed in the order in which a process happened to import them.
    unused = dict.fromkeys(sorted(keys_of_all_shapes()))
    for name, keys in stated["resonances"].items():  # format 1 has every shape's keys, or null
        stated["resonances"][name] = unused | keys
    is_plain = set(fit.parameters) == set(names := _plain_order(result.stated))
    rows = fit.parameters.positions(names if is_plain else fit.parameters)
    content = {
        "couplings": to_real(result.couplings),
        "covariance": fit.covariance[np.ix_(rows, rows)],
        "inverse_hessian": fit.inverse_hessian[np.ix_(rows, rows)],
        "nll": fit.nll,
        "problem": None,
        "parameters": [fit.named_values[name] for name in result.stated.free_parameters],
        "minima": fit.minima,
        "mc_covariance": result.mc_covariance[np.ix_(rows, rows)],
        "shape_slopes": result.shape_slopes,
        "parts": to_real(result.parts),
        "stated": stated,
    } | ({} if is_plain else {"names": list(fit.parameters), "values": fit.values})
    write_json(path, {"valid": True} | (sealed(content) if is_blind else content))


def read_partners(fits: Sequence[Path], samples: Sequence[Path]) -> list[Member]:
    """Return the other decays of a fit, at their fitted values."""
    pairs = zip(fits, samples, strict=True)
    return [read_result(fit).member(read_samples(path), str(fit)) for fit, path in pairs]


def read_result(path: Path) -> Result:
    """Read what `write_result` wrote. For what `write_failure` wrote, raise FitError."""
    content = read_json(path)
    if not content["valid"]:
        raise FitError(
            f"{path}: the amplitude fit is not valid: {content['problem']}; check the model"
        )
    stated = Model.model_validate(content["stated"])
    names = content.get("names", _plain_order(stated))
    values = content.get("values", [*content["couplings"], *content["parameters"]])
    any_couplings = Factors(stated).values([(name,) for name in stated.amplitudes])
    fitted = amplitude_model(stated, any_couplings).at(dict(zip(names, values, strict=True)))
    parameters = fitted.parameters
    rows = np.argsort(parameters.positions(names))
    covariance, inverse_hessian, mc_covariance = (
        np.array(content[key])[np.ix_(rows, rows)]
        for key in ("covariance", "inverse_hessian", "mc_covariance")
    )
    nll, minima = content["nll"], [*map(LocalMinimum.model_validate, content["minima"])]
    fit = Fit(parameters, parameters.start, covariance, inverse_hessian, nll, None, minima)
    parts, shape_slopes = to_complex(np.array(content["parts"])), np.array(content["shape_slopes"])
    return Result(stated, fitted, fit, parts, mc_covariance, shape_slopes)
