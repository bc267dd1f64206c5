"""The interpreter against NumPy, and its threads."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import charmtag
from charmtag.amplitude.model.basis import part_basis
from charmtag.amplitude.sampling.phase_space import Sampler
from charmtag.amplitude.spin.formulas import Formulas
from charmtag.amplitude.spin.tensors import vectors
from charmtag.compute.symbols import TraceError
from charmtag.compute.tracing import Trace
from charmtag.core.threads import THREADS
from helpers import reference_model, two_peaks

OPERATIONS = [
    lambda a, b: a + b,
    lambda a, b: a - b,
    lambda a, b: a * b,
    lambda a, b: a * b - 3 * a,
    lambda a, b: a / (1 + b**2),
    lambda a, b: np.float64(2) - a / 4,
    lambda a, b: 3 / (2 + np.abs(-a)),
    lambda a, b: np.sqrt(np.maximum(-2 * a, 0.5)),
    lambda a, b: 0 * a + 7,
    lambda a, b: np.where((a > b + 0.1) | ~(a <= 0.3) & (b >= 0.1), a, -2 * b),
    lambda a, b: np.maximum(a, b) - np.minimum(b, 0.2),
    lambda a, b: np.abs(np.exp(1j * a) / (b + 2j) ** 2) + (2 + a * a) ** -1.5,
    lambda a, b: np.interp(a, [-0.5, 0, 0.3, 2], [1, -1, 4, 0]),
]


@given(st.lists(st.tuples(st.sampled_from(OPERATIONS), st.integers(0, 99), st.integers(0, 99))))
def test_any_formula_gives_what_numpy_gives(steps):
    def formula(values):
        for operation, a, b in steps[:12]:
            values.append(operation(values[a % len(values)], values[b % len(values)]))
        return values[::-2]

    trace, inputs = Trace(), np.random.default_rng(1).uniform(-1, 1, (300, 3))
    program = trace.program(formula(trace.inputs(3)))
    found = program(inputs)
    program.expect(10**9)

    np.testing.assert_allclose(found.T, formula([*inputs.T]), rtol=1e-9, atol=1e-12)
    np.testing.assert_array_equal(program(inputs), found)


def test_machine_code_gives_the_bits_of_the_interpreter(rng):
    model, trace = reference_model("ds_kkpipi0"), Trace()
    formulas = Formulas(model, vectors(trace.inputs(16)))
    values = [value for chain in model.chains for value in formulas.chain(chain)]
    program = trace.program([part for value in values for part in (value.real, value.imag)])
    events = Sampler(model).draw(1000, rng).reshape(-1, 16)
    events[7] = np.nan
    interpreted = program(events)

    program.expect(10**9)

    assert len(program._instructions.code) < len(program.code) / 50
    np.testing.assert_array_equal(program(events), interpreted)


@pytest.mark.parametrize(("count", "groups"), [(0, 1), (1, 2), (257, 1), (40_000, 2)])
def test_sums_inside_a_program_are_those_of_its_outputs(rng, count, groups):
    trace, inputs, weights = Trace(), rng.normal(size=(count, 2)), rng.normal(size=count)
    x, y = trace.inputs(2)
    program = trace.program([np.sin(k * x) * y + k for k in range(10)])
    outputs, mixing = program(inputs), rng.normal(size=(10, 3))
    grouped = outputs.reshape(count, groups, 10 // groups)

    assert program(inputs, mixing) == pytest.approx(outputs @ mixing)
    assert program.summed_products(inputs, weights, groups) == pytest.approx(
        np.einsum("e,egi,egj->ij", weights, grouped, grouped)
    )


@pytest.mark.parametrize(
    ("function", "points"),
    [
        (np.log, np.append(np.geomspace(1e-300, 1e300, 9999), np.linspace(0.5, 2, 9999))),
        (np.arctan, np.sinh(np.linspace(-30, 30, 99_999))),
        (np.tan, np.linspace(-1.56, 1.56, 9999)),
        (np.tan, np.array([2.0, -4.0, 100.0, 12345.6])),
        (np.exp, np.append(np.linspace(-700, 700, 9999), [-np.inf, np.inf])),
        (np.sin, np.linspace(-1000, 1000, 9999)),
        (lambda x: 2 + np.cos(x), np.linspace(-1000, 1000, 9999)),
    ],
)
def test_elementary_functions_have_double_precision(function, points):
    trace = Trace()
    program = trace.program([function(*trace.inputs(1))])

    np.testing.assert_allclose(program(points[:, None])[:, 0], function(points), rtol=3e-14)
    assert np.isnan(program(np.array([[np.nan]])))


@pytest.mark.parametrize(
    "function",
    [
        *(np.sqrt, np.log, np.exp, np.angle, np.conj),
        lambda z: (1 + 2j) / z - z**3 + z**0.5,
        lambda z: np.where(z.real < z.imag, z, 1j),
        lambda z: np.interp(z.real, [-1, 0, 1], [1j, 2, 3 - 1j]),
    ],
)
def test_complex_formulas_give_what_numpy_gives(function, rng):
    on_the_axes = [[-2, 0], [2, 0], [0, 1], [0, -1], [-1, 1e-12], [-1, -1e-12]]
    points, trace = np.vstack([rng.normal(0, 2, (999, 2)), on_the_axes]), Trace()
    x, y = trace.inputs(2)
    value = function(x + 1j * y)
    found = trace.program([value.real, value.imag])(points) @ [1, 1j]

    np.testing.assert_allclose(found, function(points @ [1, 1j]), rtol=1e-13)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        (lambda x: 1 if x > 2 else 0, "use np.where"),
        (lambda x: x == 2, "not compared with =="),
        (lambda x: x != 2, "not compared with =="),
        (lambda x: max(x, 1), "use np.where"),
        (math.sqrt, "use NumPy's functions"),
        (np.sinh, "np.sinh cannot be traced"),
        (np.mean, "np.mean cannot be traced"),
        (lambda x: np.sin(1j * x), "only sqrt, exp and log of complex"),
        (lambda x: x * np.ones(3), "cannot be combined with a ndarray"),
        (lambda x: np.where(x, 1, 2), "needs a comparison"),
        (lambda x: np.interp(x, [1, 0], [0, 1]), "needs rising points"),
    ],
)
def test_what_cannot_be_traced_is_refused(formula, message):
    with pytest.raises(TraceError, match=message):
        formula(*Trace().inputs(1))


@pytest.mark.parametrize("name", ["ds_kkpipi0", "ds_kskpipi", "tensor"])
def test_a_models_program_equals_its_formulas_on_arrays(name, rng):
    model = reference_model(name)
    events = Sampler(model).draw(5000, rng)
    formulas = Formulas(model, events.transpose(1, 2, 0))
    expected = [
        np.broadcast_to(amplitude.real + 1j * amplitude.imag, 5000)
        for (amplitude,) in map(formulas.chain, model.chains)
    ]

    np.testing.assert_allclose(part_basis(model)(events)[:, 0].T, expected, rtol=1e-5, atol=1e-9)


def test_no_result_depends_on_the_number_of_threads(monkeypatch):
    def results(threads):
        monkeypatch.setenv(THREADS, threads)
        data, flat = (
            charmtag.generate(two_peaks(), 9000, flat=is_flat) for is_flat in (False, True)
        )
        options = {"background": flat[:600], "purity": 0.99, "floating": ["R.mass"], "starts": 0}
        return charmtag.fit(two_peaks(), data, flat, **options).summary

    assert results("1") == results("3")
    with pytest.raises(charmtag.InputError, match="CHARMTAG_THREADS: 'all' is no number"):
        results("all")
