"""The amplitude stage's files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from charmtag.amplitude.fitting.fit import Fit
from charmtag.amplitude.fitting.likelihood import to_complex, to_real
from charmtag.amplitude.fitting.result import Result
from charmtag.amplitude.lineshapes.base import keys_of_all_shapes
from charmtag.amplitude.lineshapes.custom import Custom
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.samples.sample import Sample
from charmtag.core.arrays import Array
from charmtag.core.errors import FitError
from charmtag.formats.results import (
    read_json,
    read_tables,
    sealed,
    write_json,
    write_tables,
    write_text,
)


def write_samples(path: Path, samples: Mapping[str, Sample]) -> None:
    write_tables(path, {group: vars(sample) for group, sample in samples.items()})


def read_samples(path: Path) -> list[Sample]:
    tables: Mapping[str, Any] = read_tables(path)
    return [Sample(**table | {"purity": float(table["purity"])}) for table in tables.values()]


def write_overlaps(path: Path, parts: Array) -> None:
    write_tables(path, {"overlaps": {"parts": parts}})


def read_overlaps(path: Path) -> Array:
    return read_tables(path)["overlaps"]["parts"]


def write_model(path: Path, model: Model, heading: str, is_blind: bool = False) -> None:
    if is_blind:
        write_text(path, "# The analysis is blind. This file gets its model once that is lifted.\n")
        return
    content: dict[str, Any] = {"format": model.format}
    content |= model.model_dump(mode="json", exclude_defaults=True)
    for name, resonance in model.resonances.items():
        if isinstance(resonance, Custom):  # in a model file, it would be relative to that file
            content["resonances"][name]["function"] = resonance.function
    write_text(path, f"# {heading}\n" + yaml.safe_dump(content, sort_keys=False))


def write_failure(path: Path, fit: Fit) -> None:
    write_json(path, {"valid": False, "problem": fit.problem, "minima": fit.minima})


def write_result(path: Path, result: Result, is_blind: bool = False) -> None:
    fit = vars(result.fit) | {"couplings": to_real(result.fit.couplings)}
    rest = {"mc_covariance": result.mc_covariance, "shape_slopes": result.shape_slopes}
    stated = result.stated.model_dump(mode="json")
    for name, keys in stated["resonances"].items():  # format 1 has every shape's keys, or null
        stated["resonances"][name] = dict.fromkeys(keys_of_all_shapes()) | keys
    content = {**fit, **rest, "parts": to_real(result.parts), "stated": stated}
    write_json(path, {"valid": True} | (sealed(content) if is_blind else content))


def read_result(path: Path) -> Result:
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
        parameters=np.array(content["parameters"]),
        minima=content["minima"],
    )
    parts = to_complex(np.array(content["parts"]))
    rest = (np.array(content[key]) for key in ("mc_covariance", "shape_slopes"))
    return Result(Model.model_validate(content["stated"]), fit, parts, *rest)
