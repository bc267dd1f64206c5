"""The style of figures, their panels alone, and what the plots of yield fits show."""

import csv
import re

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.image import imread
from scipy.stats import norm

import charmtag
from charmtag.core.binning import round_bins, round_edges
from charmtag.core.errors import InputError
from charmtag.exports.latex_figures import latex_figure
from charmtag.report.drawing import fonts
from charmtag.report.drawing.canvas import Canvas
from charmtag.report.drawing.figure_folder import FigureFolder
from charmtag.report.drawing.figure_index import read_captions
from charmtag.report.drawing.panels import Panel
from charmtag.report.drawing.style import save, styled_canvas
from charmtag.report.labels import Labels
from charmtag.report.plots.yield_fits import plot_yield_fits
from charmtag.report.settings import Figures
from charmtag.report.style_settings import PlotStyle
from charmtag.report.variable_labels import Term
from charmtag.results.blinding import Blinding
from charmtag.results.quantity import Quantity
from charmtag.settings.documents import load_settings
from charmtag.yields.blinded import blinded_fit
from charmtag.yields.model.fit import fit_spectrum
from charmtag.yields.recording import plots_of
from charmtag.yields.results import YieldFit
from charmtag.yields.settings import SpectrumSettings

RANGE, MEAN, SIGMA, SIGNAL, FLAT = (3.0, 3.19), 3.1, 0.002, 2000, 1900
WINDOW = (3.09, 3.11)
MASSES = np.append(
    norm.ppf((np.arange(SIGNAL) + 0.5) / SIGNAL, MEAN, SIGMA),
    RANGE[0] + np.ptp(RANGE) * (np.arange(FLAT) + 0.5) / FLAT,
)


@pytest.fixture(scope="module")
def fit():
    """Its peak is narrower than a bin, and lies on the edge between two."""
    axis = {"selection": "all", "variable": "mass", "range": RANGE}
    settings = SpectrumSettings(**axis, chebyshev=1, signal={"shape": "gaussian"})
    plots = plots_of(fit_spectrum(charmtag.spectrum(MASSES, RANGE)), settings, [WINDOW])
    numbers = {"signal_yield": Quantity(SIGNAL, 47), "purity": Quantity(0.91, 0.01)}
    return YieldFit(sample="data", valid=True, plots=plots, in_window=2200, **numbers)


def words_on(canvas):
    lines = (line for text in canvas.written for line in text.lines)
    return ["".join(piece.words for piece in line.pieces) for line in lines]


@pytest.fixture
def texts(monkeypatch):
    """The texts of each saved figure, by its name. Nothing is drawn, which saves time."""
    found = {}

    def save(canvas, path, **_):
        found[path.stem] = "\n".join(words_on(canvas))
        path.touch()

    monkeypatch.setattr(Canvas, "savefig", save)
    return found


def draw(folder, fit, origin="user", label="mass", **style):
    figures = FigureFolder(folder, origin, PlotStyle(**style))
    plot_yield_fits(figures, "fit", [fit], [Term(label, "GeV")], Labels("a decay"))


def numbers(folder, series, *columns):
    with (folder / "panels/fit_data_1.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if series in (row["series"], row["y_axis"])]
    return np.array([[float(row[column] or "nan") for row in rows] for column in columns])


def test_bins_are_round_and_cover_the_range():
    assert [round_bins(*limits, 48) for limits in [(1.9, 2.03), (-0.15, 0.25), (0, 137)]] == [
        *(52, 40, 50)
    ]
    edges = round_edges(-0.0731, 0.0412, 40)

    assert np.diff(edges) == pytest.approx(0.0025)
    assert edges[[0, -1]].tolist() == [-0.075, 0.0425]


def test_a_panel_alone_has_a_columns_width_and_the_numbers_of_a_gaussian(tmp_path, fit):
    draw(tmp_path, fit, panels=("yields",))
    x, y = numbers(tmp_path, "fit", "x", "y")
    low, high, counts = numbers(tmp_path, "data", "x_low", "x_high", "y")
    between = np.linspace(*RANGE, 2001)
    expected = 0.005 * (SIGNAL * norm.pdf(between, MEAN, SIGMA) + FLAT / np.ptp(RANGE))

    assert imread(tmp_path / "panels/fit_data_1.png").shape[1] == int(3.375 * 300)
    assert high - low == pytest.approx(0.005)
    assert counts.tolist() == np.histogram(MASSES, 38, RANGE)[0].tolist()
    assert np.interp(between, x, y) == pytest.approx(expected, rel=0.02)
    assert y.max() > 1.9 * counts.max()


def test_a_blind_fit_has_no_smooth_curves_and_no_numbers_under_its_peak(tmp_path, fit, texts):
    blind = blinded_fit(fit, Blinding("a phrase", "mine", False), ["signal"], with_purity=True)
    draw(tmp_path, blind, panels=("yields",), logarithmic=True)

    assert "smooth" not in blind.plots[0].as_json()
    assert not any("N =" in text or "purity" in text for text in texts.values())
    assert not numbers(tmp_path, "signal", "y").size
    for series in ("data", "fit", "Pull"):
        x, y = numbers(tmp_path, series, "x", "y")
        assert np.isnan(y[(x > WINDOW[0]) & (x < WINDOW[1])]).all()
        assert np.isfinite(y[x < 3.08]).all()


def test_only_a_signal_region_with_a_window_shows_a_signal_and_a_purity(tmp_path, fit, texts):
    regions = {"centre": fit, "side": fit}
    draw(tmp_path, fit.replace(regions=regions, purity=Quantity(0.8, 0.01)), panels=("yields",))
    centre, side = texts["fit_data_1"], texts["fit_data_2"]
    draw(tmp_path, fit.replace(plots=[fit.plots[0].replace(window=None)]))

    assert "signal" in centre and "purity 80.0" in centre and "peaking" not in centre
    assert "signal" not in side and "purity" not in side and "peaking background" in side
    assert "purity" not in texts["fit_data"]


@pytest.mark.parametrize("origin", ["user", "toy"])
def test_only_the_users_data_carry_the_collaborations_name(tmp_path, fit, texts, origin):
    draw(tmp_path, fit, origin, collaboration="Belle III", panels=("yields",))

    assert "Fit “fit” to" in texts["fit_data"] and "Fit “fit” to" not in texts["fit_data_1"]
    for text in (*texts.values(), (tmp_path / "panels/fit_data_1.csv").read_text()):
        assert ("Belle III" in text, "toy" in text) == (origin == "user", origin == "toy")


def style_in(folder, keys, rc=""):
    (folder / "paper.rc").write_text(rc, "utf-16")  # as Windows may save it
    (folder / "figures.yaml").write_text(f"style: {{{keys}}}")
    return load_settings(Figures, folder / "figures.yaml").style.for_plots()


def test_a_matplotlibrc_reaches_the_picture_and_its_lines_are_the_settings(tmp_path, fit):
    green = 'axes.prop_cycle: cycler(color=["#00ff00", "k"])  # the fit comes first'
    first, commented, edited = (
        style_in(tmp_path, "matplotlibrc: paper.rc", rc) for rc in ("", "# nothing", green)
    )
    before = dict(mpl.rcParams)
    draw(tmp_path, fit, rc=edited.rc)

    assert first == commented != edited
    assert (imread(tmp_path / "fit_data.png")[..., :3] == [0, 1, 0]).all(axis=-1).sum() > 300
    assert dict(mpl.rcParams) == before


@pytest.mark.parametrize(
    ("keys", "rc", "message"),
    [
        ("mplhep: ATLSA", "", "style.mplhep: .*did you mean 'ATLAS'"),
        ("mplhep: CMSTex", "", "without Tex"),
        ("matplotlibrc: none.rc", "", "style.matplotlibrc: .*none.rc: No such file"),
        ("matplotlibrc: paper.rc", "\nfont.sise: 9", "paper.rc:2: .*did you mean 'font.size'"),
        ("matplotlibrc: paper.rc", "font.size: big", "paper.rc:1: font.size"),
        ("matplotlibrc: paper.rc", "text.usetex: True", "remove text.usetex"),
        ("panels: [yield]", "", "style.panels.*'yields'"),
    ],
)
def test_a_wrong_style_is_refused(tmp_path, keys, rc, message):
    with pytest.raises(InputError, match=message):
        style_in(tmp_path, keys, rc)


def test_letters_come_from_any_font_that_has_them():
    with styled_canvas(PlotStyle(rc=(("font.family", "cmr10"),))):
        plain, formula = (fonts.font_for("Жук", 10, "normal", is_math) for is_math in (False, True))

    assert plain.get_family() == ["cmr10", *formula.get_family()]
    assert len(plain.get_family()) == 2


def test_a_label_that_is_no_formula_is_shown_as_written_with_one_warning(capsys):
    with styled_canvas(PlotStyle()) as canvas:
        for words in (r"$\nonsense$ {x}", r"$\nonsense$ {x}", r"$M_1$ for 5 \$"):
            canvas.write(0, 0, words)

    assert words_on(canvas) == [r"$\nonsense$ {x}", r"$\nonsense$ {x}", "$M_1$ for 5 $"]
    assert [piece.is_math for piece in canvas.written[2].lines[0].pieces] == [True, False]
    assert capsys.readouterr().err.count("shown as written") == 1


def test_a_text_lies_where_matplotlib_puts_it_and_shrinks_into_its_room(tmp_path):
    words = r"Mass $M(K^- \pi^+)$ of 12 pairs (GeV)"
    with styled_canvas(PlotStyle()) as canvas:
        canvas.set_size_inches(4, 1.5)
        canvas.write(3.8, 1.2, words, ha="right")
        canvas.text(3.8, 0.7, words, ha="right", transform=canvas.inches)
        canvas.write(3.8, 0.2, words, ha="right", room=1.5)
        save(canvas, tmp_path / "texts")
    thirds = np.split(imread(tmp_path / "texts.png")[..., 0] < 0.7, 3)
    ours, theirs, shrunk = (np.flatnonzero(ink.any(axis=0))[[0, -1]] for ink in thirds)

    assert ours == pytest.approx(theirs, abs=4)
    assert shrunk == pytest.approx([230, 380], abs=3)


def test_large_counts_get_a_power_of_ten():
    with styled_canvas(PlotStyle()) as canvas:
        Panel(canvas, (1, 1, 2, 1), (0, 1), (0, 250_000)).frame(None, "Candidates")

    assert {"100", "200", r"×$\mathdefault{10^{3}}$"} < {*words_on(canvas)}


def test_a_cell_has_its_colour_and_its_place(tmp_path):
    with styled_canvas(PlotStyle()) as canvas:
        canvas.set_size_inches(0.3, 0.2)
        values = np.array([[0, 1], [0.5, np.nan], [0.25, 0]])
        panel = Panel(canvas, (0, 0, 0.3, 0.2), (0, 3), (0, 2))
        panel.cells(range(4), range(3), values, Normalize(0, 1), "gray_r")
        save(canvas, tmp_path / "cells")
    darkness = 1 - imread(tmp_path / "cells.png")[15::-10, 5::10, 0].T

    assert darkness == pytest.approx(np.nan_to_num(values), abs=0.01)


@pytest.mark.parametrize(("panels", "pages"), [(1, 1), (12, 1), (13, 2), (40, 4)])
def test_the_note_shows_every_row_of_panels_once_and_in_legible_letters(
    tmp_path, texts, panels, pages
):
    with FigureFolder(tmp_path, "user").figure("many", "yields", "title", "", panels):
        pass
    (figure,) = read_captions(tmp_path)
    latex, heading = latex_figure(figure), figure.size[1] - figure.rows * figure.row_height
    graphics = re.findall(r"width=([\d.]+)in(?:,trim=0 ([\d.]+)in 0 ([\d.]+)in)?", latex)
    heights = [
        figure.size[1] - float(below or 0) - float(above or 0) for _, below, above in graphics
    ]

    assert latex.count("notefigure") == pages
    assert sum(heights) == pytest.approx(figure.size[1] + (pages - 1) * heading, abs=0.02)
    assert all(10 * float(width) / figure.size[0] > 6.8 for width, *_ in graphics)


def test_letters_that_no_font_has_give_one_warning(tmp_path, fit, monkeypatch, capsys, caplog):
    monkeypatch.setattr(fonts, "_family_with", lambda letters: None)
    monkeypatch.setattr(fonts._warn_of_boxes, "has_warned", False)
    draw(tmp_path, fit, label="质量 $m$", collaboration="初步")
    (line,) = capsys.readouterr().err.splitlines()

    assert "no installed font" in line and not caplog.records


def test_python_draws_a_narrow_peak_on_a_logarithmic_scale_and_shows_a_table():
    result = charmtag.fit_yields(MASSES, RANGE, signal=None, **{"<b>": "gaussian"})
    axes = Figure().subplots()
    result.plot(axes, log=True, unit="GeV")
    top = next(line for line in axes.lines if line.get_label() == "<b>").get_ydata().max()

    assert (axes.get_yscale(), axes.get_ylabel()) == ("log", "Events / 5 MeV")
    assert top == pytest.approx(0.005 * SIGNAL * norm.pdf(0, 0, SIGMA), rel=0.01)
    assert "<td>&lt;b&gt;.mean</td><td>3.1000" in result._repr_html_()
    assert "3900 events" in repr(result)
