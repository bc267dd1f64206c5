"""Files of decays for the commands: NumPy, text and ROOT."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from charmtag.core.arrays import Array, Table
from charmtag.core.atomic import atomic_path
from charmtag.core.errors import InputError, warn
from charmtag.core.spill import joined, picked
from charmtag.formats.digests import digests_of
from charmtag.formats.events.decoding import Decoded, Decoder, check_dalitz, unused_columns
from charmtag.formats.events.known_layouts import recognise
from charmtag.formats.events.layout import EventFiles, Layout
from charmtag.formats.file_lists import expand
from charmtag.formats.tables import File, Rows, open_file, place_of
from charmtag.physics import kinematics
from charmtag.physics.particles import Species
from charmtag.settings.documents import load_settings, validate
from charmtag.stats.weights import SWeights

_WRITTEN = (".npy", ".dat", ".root")


class Events:
    """A sample of decays, with conjugate decays already mirrored into the model's convention.

    `momenta` has the shape (events, daughters, 4), in GeV with the energy first. `weights` and
    `generator_density` have the shape (events,), or are one number for all. The generator density
    is relative to flat phase space. `source` names the sample in messages. If the weights are the
    `SWeights` of a yield fit, the errors of an amplitude fit include their uncertainty. The
    `charge` is negative for conjugate decays. Only a model with CP violation asks for it.
    """

    def __init__(
        self,
        momenta: Array,
        weights: Array | SWeights | float = 1.0,
        generator_density: Array | float = 1.0,
        source: str = "events",
        charge: Array | int = 1,
    ) -> None:
        self.momenta, self.source = np.asarray(momenta, dtype=float), source
        self.sweights = weights if isinstance(weights, SWeights) else None
        try:
            self.weights, self.generator_density, self.charge = (
                np.full(self.momenta.shape[:1], np.asarray(values), dtype=float)
                for values in (weights, generator_density, charge)
            )
        except ValueError:
            raise InputError(
                f"{source}: give one weight and one density for each event, and one charge"
            ) from None

    def take(self, rows: Array) -> "Events":
        is_mask = rows.dtype == bool and rows.shape == self.weights.shape
        momenta = picked(self.momenta, np.flatnonzero(rows)) if is_mask else self.momenta[rows]
        weights = self.weights if self.sweights is None else self.sweights
        density, charge = self.generator_density[rows], self.charge[rows]
        return Events(momenta, weights[rows], density, self.source, charge)

    def check(self, daughters: int) -> None:
        if self.momenta.shape[1:] != (daughters, 4):
            raise InputError(
                f"{self.source}: has the shape {self.momenta.shape}; "
                f"the model needs (events, {daughters}, 4)"
            )
        if not (np.isfinite(self.weights).all() and (self.generator_density > 0).all()):
            raise InputError(
                f"{self.source}: a weight is not finite or a generator density not positive; "
                "check them, or remove those events"
            )
        if not (np.abs(self.charge) > 0).all():
            raise InputError(f"{self.source}: a charge is 0 or NaN; give 1, or -1 for conjugates")
        if len(self.weights) and not self.weights.sum() > 0:
            raise InputError(f"{self.source}: the weights' sum is not positive; check them")


def check_suffix(path: Path) -> str:
    """Return the suffix of `path`, or raise InputError if `write_events` cannot write that kind."""
    if path.suffix.lower() not in _WRITTEN:
        raise InputError(f"{path}: unknown kind of event file; use one of {', '.join(_WRITTEN)}")
    return path.suffix.lower()


def read_events(
    source: Path, daughters: Sequence[Species], parent_mass: float, layout: Layout | None = None
) -> Events:
    """Read decays from a file, a pattern, a list of files, or a layout that names its `files`.

    `daughters` are in the model's order, and `parent_mass` is in GeV. Without a `layout`, the file
    must have one of the known layouts.
    """
    patterns, folder = [str(source)], Path()
    if names_files := source.suffix.lower() in (".yaml", ".yml"):
        layout = load_settings(EventFiles, source)
        patterns, folder = layout.files, source.parent
    try:
        paths = expand(patterns, folder)
    except ValueError as error:
        raise InputError(f"{source}: files: {error}" if names_files else str(error)) from None
    columns: dict[str, list[Array]] = {"weight": [], "generator_density": [], "charge": []}
    outside = 0

    def momenta_in_chunks() -> Iterator[Array]:
        nonlocal outside
        for chunk, place in _decoded(paths, daughters, parent_mass, layout):
            outside += chunk.outside
            for key, parts in columns.items():
                parts.append(chunk.columns[key])
            yield _as_written(chunk, place)

    momenta = joined(momenta_in_chunks(), np.empty((0, len(daughters), 4)))
    for note in check_dalitz(outside, len(momenta), str(source)):
        warn(note)
    weight, density, charge = (np.concatenate([[], *columns.pop(key)]) for key in [*columns])
    return Events(momenta, weight, density, str(source), charge)


def _decoded(
    paths: Sequence[Path], daughters: Sequence[Species], parent_mass: float, layout: Layout | None
) -> Iterator[tuple[Decoded, str]]:
    """Yield the chunks of all files, each with the name of its tree for messages."""
    masses, names = [one.mass for one in daughters], [one.name for one in daughters]
    digests, with_events = digests_of(paths) if len(paths) > 1 else {}, dict[str, Path]()
    for path in paths:
        with open_file(path) as file:
            rows, file_layout = _tree_and_layout(path, file, layout, names)
            place, is_empty = place_of(rows), True
            for note in unused_columns(file_layout, rows, place) if path == paths[0] else ():
                warn(note)
            for chunk in Decoder(file_layout, masses, parent_mass).chunks(rows, place):
                is_empty = False
                yield chunk, place
        if is_empty and len(paths) > 1:
            warn(f"{place}: empty, so it counts as 0")
        elif digests and (twin := with_events.setdefault(digests[str(path)], path)) != path:
            raise InputError(f"{path}: holds the same events as {twin}; list only one of them")


def _as_written(chunk: Decoded, place: str) -> Array:
    charge = chunk.columns["charge"]
    if np.isnan(charge).any() or not charge.all():
        raise InputError(
            f"{place}: charge is 0 or NaN for some events; map it to positive for the decay as "
            "written and negative for its conjugate, or drop them with cut"
        )
    return kinematics.mirror(chunk.momenta, charge) if (charge < 0).any() else chunk.momenta


def _tree_and_layout(
    path: Path, file: File, layout: Layout | None, daughters: Sequence[str]
) -> tuple[Rows, Layout]:
    """Return the tree to read and its layout.

    If `layout` lists no daughters, they come from the known layout that matches the file.
    """
    # One --layout serves both the data and the MC, and only one of them may need it. So a file that
    # lacks the layout's tree is read without the layout.
    unused = layout if layout and layout.tree and not file.has(layout.tree) else None
    layout = Layout() if unused or layout is None else layout
    if layout.daughter_count:
        return file.tree(layout.tree), layout
    trees = [file.tree(name) for name in ([layout.tree] if layout.tree else file.trees)]
    known = [(rows, keys) for rows in trees if (keys := recognise(rows, len(daughters), daughters))]
    if len(known) > 1:
        names = ", ".join(rows.name for rows, _ in known)
        raise InputError(f"{path}: each of {names} holds events; name one as a layout's tree")
    if known:
        rows, keys = known[0]
        if unused and rows.name:
            warn(
                f"{path}: has no tree '{unused.tree}', so '{rows.name}' is read without the layout"
            )
        given = layout.model_dump(exclude_unset=True, exclude={"files", "daughters"})
        return rows, validate(Layout, keys | given, path)
    if unused:
        file.tree(unused.tree)
    if len(trees) == 1 and not trees[0].branches:
        return trees[0], layout
    if file.remark:
        raise InputError(f"{path}: {file.remark}")
    raise InputError(
        f"{path}: no known layout for {len(daughters)} daughters; describe it with --layout FILE, "
        "which charmtag inspect proposes"
    )


def write_events(path: Path, momenta: Array, charges: Array | None = None) -> None:
    """Write momenta of shape (events, daughters, 4) in the format that the suffix names.

    With `charges`, the conjugate decays are mirrored back into what a detector would see.
    """
    suffix = check_suffix(path)
    if charges is not None and suffix != ".root":
        raise InputError(f"{path}: only a ROOT file holds each event's charge; name it .root")
    if suffix == ".root":
        from charmtag.formats.trees import write_root

        columns: Table = {} if charges is None else {"charge": charges}
        momenta = momenta if charges is None else kinematics.mirror(momenta, charges)
        for position in range(momenta.shape[1]):
            columns |= kinematics.as_columns(f"p{position + 1}", momenta[:, position])
        with write_root(path, compression="portable") as writer:
            writer.extend("events", columns)
        return
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        if suffix == ".npy":
            np.save(file, momenta)
        else:
            np.savetxt(file, momenta.reshape(-1, 4), fmt="%.15g")
