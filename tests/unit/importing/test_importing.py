"""Importing ntuples, apart from the whole runs in test_workflow.py."""

import numpy as np
import pytest
import uproot
from pydantic_core import to_jsonable_python

import charmtag
from charmtag.core.errors import InputError
from charmtag.formats.results import read_tables
from charmtag.pipeline.execution import execute
from charmtag.pipeline.job import USERS_FILES, Job
from helpers import two_peaks

COUNT = 5000
TRUE = {
    f"true{k + 1}": {axis: f"mc[{k}][{mu}]" for mu, axis in enumerate(("e", "px", "py", "pz"))}
    for k in range(3)
}


def imported(folder, events, charge="q", generated_with=None):
    with uproot.recreate(folder / "mine.root") as file:
        branches = {"mc": events, "evt": np.arange(COUNT), "q": np.resize([3, -3], COUNT)}
        file.mktree("T", {"mc": np.dtype(("f8", (3, 4))), "evt": "i8", "q": "i8"}).extend(branches)
    columns = {"run": -1, "event": "evt", "energy": 3.773, "mode": 7}
    source = {"tree": "T", "charge": charge, "columns": columns, "vectors": TRUE}
    sample = {
        "files": "*",
        "single_tags": source,
        "double_tags": source,
        "generated_counts": {3.773: {"a": 1}},
    }
    settings = {
        "sample": "signal_mc",
        "ntuples": sample,
        "generated_with": to_jsonable_python(generated_with),
        "first_file": 4,
        "momenta": "fit",
        "masses": [0.2, 0.3, 0.4],
        "parent_mass": 3.0,
        "digests": {},
        "side_files": {},
    }
    path = folder / "candidates.root"
    step = "import_modelled_ntuples" if generated_with else "import_ntuples"
    execute(Job(step, settings, {USERS_FILES: [folder / "mine.root"]}, {"candidates": [path]}))
    return uproot.open(path)["double_tags"].arrays(library="np")


def test_the_generating_model_gives_a_density_that_averages_to_one(tmp_path):
    model = two_peaks()
    events = charmtag.generate(model, COUNT, flat=True)
    table = imported(tmp_path, events, generated_with=model.model_dump())
    density = table["generator_density"]

    assert density.mean() == pytest.approx(1, abs=3.5 * density.std() / np.sqrt(COUNT))
    assert np.corrcoef(density, charmtag.intensity(model, events))[0, 1] == pytest.approx(1)
    assert (set(table["file"]), set(table["charge"])) == ({4}, {1, -1})


@pytest.mark.parametrize(
    ("charge", "message"),
    [
        ("evt", "charge is 0, not positive or negative in 1 rows"),
        ("mc[5][0]", "charge is not finite"),
    ],
)
def test_a_bad_value_names_its_file_and_leaves_no_output(tmp_path, charge, message):
    with pytest.raises(InputError, match=f"mine.root: tree 'T': single_tags: {message}"):
        imported(tmp_path, charmtag.generate(two_peaks(), COUNT, flat=True), charge)

    assert [path.name for path in tmp_path.iterdir()] == ["mine.root"]


def test_generated_counts_may_be_given_as_numbers(tmp_path):
    imported(tmp_path, charmtag.generate(two_peaks(), COUNT, flat=True))
    columns = ["file", "run", "event", "energy", "mode", "charge", "weight"]
    settings = {
        "selecting": [{"pairs": {"table": "double_tags"}}, {}, {"a": 7, "b": 8}, [3.773]],
        "hidden_table": None,
        "reading": {
            "sample": "signal_mc",
            "read": {"double_tags": columns},
            "kept": {"pairs": columns},
            "generated_counts": {"3.7731": {"a": 12_000}},
            "has_generated": False,
            "smearing": {},
            "seed": 1,
        },
    }
    outputs = {"selected": [tmp_path / "selected.npz"], "cut_flow": [tmp_path / "flow.json"]}
    execute(
        Job(
            "select",
            settings,
            {"candidates": [tmp_path / "candidates.root"], "optimised": []},
            outputs,
        )
    )

    np.testing.assert_equal(
        read_tables(outputs["selected"][0])["generated"],
        {"energy": [3.773, 3.773], "mode": [7, 8], "count": [12_000, 0]},
    )
