"""ROOT and RooFit. Loops are compiled, and compiling is not timed."""

from typing import Any

import numpy as np
import ROOT

from benchmarks.measuring import timed

Answer = dict[str, tuple[float, float]]
ROOT.RooMsgService.instance().setGlobalKillBelow(ROOT.RooFit.ERROR)
ROOT.gInterpreter.Declare("""
#pragma cling optimize(3)
void decays(double parent, double *masses, long count, double *momenta) {
    TGenPhaseSpace generator;
    TLorentzVector rest(0, 0, 0, parent);
    generator.SetDecay(rest, 4, masses);
    // Its own bound on the weights is far too high, and would reject most events.
    double highest = 0;
    for (int i = 0; i < 20000; ++i) highest = std::max(highest, generator.Generate());
    for (long i = 0; i < count; ++i) {
        while (generator.Generate() < highest * gRandom->Rndm()) {}
        for (int k = 0; k < 4; ++k) {
            const TLorentzVector &p = *generator.GetDecay(k);
            double *out = momenta + 16 * i + 4 * k;
            out[0] = p.E(), out[1] = p.Px(), out[2] = p.Py(), out[3] = p.Pz();
        }
    }
}
void densities(RooAbsPdf &pdf, RooArgList &axes, double *points, long count, double *values) {
    for (long i = 0; i < count; ++i) {
        for (auto *axis : axes) static_cast<RooRealVar *>(axis)->setVal(*points++);
        values[i] = pdf.getVal();
    }
}
""")


def phase_space(parent: float, masses: Any, count: int) -> tuple[float, Any]:
    momenta = np.ones((count, 4, 4))
    return timed(lambda: ROOT.decays(parent, masses, count, momenta.ravel()))[0], momenta


def density(centres: Any, points: Any) -> tuple[float, Any, Any]:
    """Return the time, the values, and each kernel's width."""
    axes = [ROOT.RooRealVar(f"x{k}", "", -10, 10) for k in range(centres.shape[1])]
    columns = {axis.GetName(): column.copy() for axis, column in zip(axes, centres.T, strict=True)}
    data, listed = ROOT.RooDataSet.from_numpy(columns, axes), ROOT.RooArgList(*axes)
    # Adaptive, with the default width and reach, and without a rotation.
    pdf, values = (
        ROOT.RooNDKeysPdf("keys", "", listed, data, "a", 1.0, 3.0, False),
        np.empty(len(points)),
    )
    time, _ = timed(lambda: ROOT.densities(pdf, listed, points.ravel(), len(points), values))
    widths = pdf.getWeights(0)
    return time, values, np.array([widths(row, len(axes)) for row in range(len(centres))])


def _over_a_parabola(signal: Any, x: Any, data: Any, shape: list[Any]) -> Answer:
    slopes = [ROOT.RooRealVar(f"c{k}", "", 0, -1, 1) for k in range(2)]
    return _fitted(signal, ROOT.RooChebychev("background", "", x, slopes), data, shape)


def _fitted(signal: Any, background: Any, data: Any, shape: list[Any], **options: bool) -> Answer:
    """Return the signal's yield and the `shape` parameters, and their errors."""
    size = data.sumEntries()
    yields = [ROOT.RooRealVar(name, "", size / 2, 0, 2 * size) for name in ("signal", "other")]
    model = ROOT.RooAddPdf("model", "", [signal, background], yields)
    if model.fitTo(data, Extended=True, PrintLevel=-1, Save=True, **options).status():
        raise SystemExit("RooFit did not converge")
    named = {"yield": yields[0]} | {parameter.GetName(): parameter for parameter in shape}
    return {name: (parameter.getVal(), parameter.getError()) for name, parameter in named.items()}


def unbinned(values: Any, limits: tuple[float, float], peak: float) -> tuple[float, Answer]:
    x = ROOT.RooRealVar("x", "", *limits)
    data = ROOT.RooDataSet.from_numpy({"x": values}, [x])

    def fitted() -> Answer:
        mean = ROOT.RooRealVar("mean", "", peak, peak - 0.01, peak + 0.01)
        width = ROOT.RooRealVar("sigma", "", 0.004, 0.001, 0.02)
        return _over_a_parabola(
            ROOT.RooGaussian("peak", "", x, mean, width), x, data, [mean, width]
        )

    return timed(fitted)


def crystal_ball(values: Any, limits: tuple[float, float], peak: float) -> tuple[float, Answer]:
    x = ROOT.RooRealVar("x", "", *limits)
    data = ROOT.RooDataSet.from_numpy({"x": values}, [x])

    def fitted() -> Answer:
        shape = [
            ROOT.RooRealVar("mean", "", peak, peak - 0.01, peak + 0.01),
            ROOT.RooRealVar("sigma", "", 0.004, 0.001, 0.02),
            ROOT.RooRealVar("alpha", "", 1.5, 0.5, 3),
            ROOT.RooRealVar("n", "", 4, 1.1, 10),
        ]
        slope = ROOT.RooRealVar("slope", "", -8, -30, 0)
        signal = ROOT.RooCBShape("peak", "", x, *shape)
        background = ROOT.RooExponential("background", "", x, slope)
        # Without the offset, rounding stops Minuit short of the minimum in the tail's parameters.
        return _fitted(signal, background, data, shape, Offset=True)

    return timed(fitted)


def binned(values: Any, mc: Any, limits: tuple[float, float], bins: int) -> tuple[float, Answer]:
    x = ROOT.RooRealVar("x", "", *limits)
    x.setBins(bins)
    x.setBins(1001, "cache")  # an even number would shift the convolution by half a bin
    data, shape = (
        ROOT.RooDataHist.from_numpy(np.histogram(sample, bins, limits)[0], [x], [bins], [limits])
        for sample in (values, mc)
    )

    def fitted() -> Answer:
        shift = ROOT.RooRealVar("shift", "", 0, -0.01, 0.01)
        width = ROOT.RooRealVar("sigma", "", 0.002, 0.0002, 0.01)
        template = ROOT.RooHistPdf("template", "", [x], shape, 2)
        gaussian = ROOT.RooGaussian("gaussian", "", x, shift, width)
        return _over_a_parabola(
            ROOT.RooFFTConvPdf("peak", "", x, template, gaussian), x, data, [shift]
        )

    return timed(fitted)
