import numpy as np
import pytest
from scipy import stats

from charmtag.core.errors import InputError
from charmtag.core.seeds import normal_by_key
from charmtag.physics.kinematics import as_columns, on_shell
from charmtag.selection.corrections import corrected_weights
from charmtag.selection.cuts import Selector
from charmtag.selection.sample import SampleSelection
from charmtag.selection.settings import Correction, Cut, Selection


def candidates(**columns):
    size = len(next(iter(columns.values())))
    same = {
        "file": 0,
        "run": 1,
        "event": 0,
        "energy": 4.178,
        "mode": 1,
        "charge": 1,
        "weight": 1.0,
        "tag_candidate": 0,
    }
    table = {key: np.full(size, value) for key, value in same.items()} | {"row": np.arange(size)}
    return table | {key: np.array(values) for key, values in columns.items()}


def selector(**cuts):
    return Selector(
        {name: Cut(**cut) for name, cut in cuts.items()}, {"a": 1, "b": 2}, [4.178, 4.226]
    )


def kept(table, earlier=None, **cuts):
    return selector(**cuts).select(table, list(cuts), earlier or {})[0]["row"].tolist()


def test_a_cut_leaves_other_modes_alone_and_nan_meets_no_condition():
    table = candidates(x=[1, 5, np.nan, 5], mode=[1, 1, 1, 2])

    assert kept(table, cut={"keep": "x < 2", "modes": ["a"]}) == [0, 3]
    assert kept(table, cut={"reject": "x > 2", "modes": ["a"]}) == [0, 2, 3]


def test_windows_depend_on_the_mode_or_the_energy():
    table = candidates(x=[1, 1, 3, 3], mode=[1, 2, 1, 2], energy=[4.2263, 4.178, 4.178, 4.2263])

    assert kept(table, cut={"variable": "x", "by_mode": {"a": [0, 1], "b": [2, 4]}}) == [0, 3]
    assert kept(table, cut={"variable": "x", "by_energy": {4.178: [0, 2], 4.226: [2, 4]}}) == [1, 3]


def test_an_earlier_cut_changes_the_best_candidate():
    table = candidates(rank=[3, 1, 2, np.nan], charge=[1, 1, -1, -1])

    assert kept(table, best={"best": "rank"}) == [1]
    assert kept(table, cut={"keep": "rank != 1"}, best={"best": "rank"}) == [2]
    assert kept(table, best={"best": "rank", "per": ["charge"]}) == [1, 2]


def test_events_are_keyed_on_file_run_and_event():
    index = np.repeat(np.arange(1000), 2)
    table = candidates(
        event=index % 29, run=-(index // 29 % 5), file=index // 145, weight=[0.5] * 2000
    )
    _, flow = selector(best={"best": "row"}).select(table, ["best"], {})

    assert flow["all"].tolist() == [2000, 500]
    assert flow["best"].tolist() == [1000, 500]


def test_double_tags_can_be_a_subset_of_the_chosen_single_tags():
    chosen = candidates(tag_candidate=[1], event=[7])
    table = candidates(tag_candidate=[0, 1, 1, 1], event=[7, 7, 8, 7], charge=[1, 1, 1, -1])

    assert kept(table, {"tags": chosen}, link={"among": "tags"}) == [1]


def sample_selection(table):
    selection = SampleSelection(
        selector(gev={"keep": "x < 3"}),
        {"tags": Selection(table="single_tags", cuts=["gev"])},
        {"tags": list(table)},
    )
    selection.add({"single_tags": table})
    return selection.tables("data")


def test_the_cut_that_leaves_nothing_is_named():
    with pytest.raises(InputError, match="no candidate of data is left at 'gev'"):
        sample_selection(candidates(x=[1968.0]))


def test_an_unknown_energy_or_mode_is_reported(capsys):
    tables = sample_selection(candidates(x=[1, 1, 1], energy=[4.178, 4.19, 4.178], mode=[1, 1, 3]))

    assert tables["tags"]["row"].tolist() == [0]
    assert (
        "2 candidates of data have an energy or mode that is not configured"
        in capsys.readouterr().err
    )


def test_corrections_multiply_over_particles():
    table = candidates(weight=[2.0, 2.0]) | as_columns(
        "k", on_shell(np.array([[0.1, 0, 1], [0.5, 0, 0]]), 0.5)
    )
    corrections = {"slow": Correction(particles=["k", "k"], ratio="where(pt < 0.2, 0.9, 1)")}

    assert corrected_weights(table, corrections) == pytest.approx([1.62, 2])

    corrections["whole"] = Correction(ratio="where(k_pz > 0, 1, 0.5)")
    assert corrected_weights(table, corrections) == pytest.approx([1.62, 1])


def test_smearing_is_normal_and_the_same_for_an_events_candidates(rng):
    run, event = np.repeat([-7, -8], 20_000), np.tile(np.arange(10_000).repeat(2), 2)
    first, second = normal_by_key([run, event], rng).reshape(-1, 2).T

    assert (first == second).all()
    assert stats.kstest(first, "norm").pvalue > 0.001
    for lag in (1, 10_000):
        assert stats.pearsonr(first[lag:], first[:-lag]).pvalue > 0.001
