"""Makes roofit_yields.json. Run it with a Python that has ROOT, on the events that the tests use:

python -c "from unit.yields.test_model import save_events; save_events('events.npz')"
python roofit_yields.py events.npz > roofit_yields.json
"""

import json
import sys


def main():
    import numpy as np
    import ROOT

    ROOT.RooMsgService.instance().setGlobalKillBelow(ROOT.RooFit.FATAL)
    events, space = np.load(sys.argv[1]), ROOT.RooWorkspace()
    x = space.factory("x[1.9, 2.03]")

    def data(name):
        return ROOT.RooDataSet.from_numpy({"x": events[name]}, [x])

    def fitted(model, dataset, names):
        minimiser = ROOT.RooMinimizer(nll := model.createNLL(dataset, Extended=True, Offset=True))
        minimiser.setPrintLevel(-1)
        minimiser.setEps(1e-3)
        statuses = [minimiser.migrad(), minimiser.hesse(), minimiser.minos()]
        assert not any(statuses), (nll, statuses)
        found = {ours: space.var(theirs) for ours, theirs in names.items()}
        return {
            name: [v.getVal(), v.getError(), v.getAsymErrorLo(), v.getAsymErrorHi()]
            for name, v in found.items()
        }

    tailed = space.factory(
        "SUM::tailed(ns[3000, 0, 1e4] * CBShape(x, m[1.968, 1.96, 1.98], s[0.005, 0.001, 0.02], "
        "a[1.2, 0.5, 3], 3), nb[3000, 0, 1e4] * Exponential(x, c[-10, -50, 50]))"
    )
    names = {"signal.yield": "ns", "signal.mean": "m", "signal.sigma": "s", "signal.alpha": "a"}
    results = {"crystal_ball": fitted(tailed, data("tailed"), names | {"background.slope": "c"})}

    space.factory("bf[0.01, 0, 0.03]")
    space.factory("mass[1.968, 1.96, 1.98]")
    for tag, factor in (("a", "30000"), ("b", "eff[8000, 4000, 12000]")):
        space.factory(
            f"SUM::model_{tag}(prod::n_{tag}(bf, {factor}) * Gaussian(x, mass, "
            f"s_{tag}[0.005, 0.001, 0.02]), "
            f"b_{tag}[500, 0, 1e4] * Chebychev(x, {{c_{tag}[0, -1, 1]}}))"
        )
    space.factory("PROD::constrained_b(model_b, Gaussian(eff, 8000, 400))")
    both = space.factory("SIMUL::both(tag[a, b], a=model_a, b=constrained_b)")
    joined = ROOT.RooDataSet(
        "joined", "", [x], Index=space.cat("tag"), Import={tag: data(tag) for tag in "ab"}
    )
    names = {"branching": "bf", "mass": "mass", "a.signal.sigma": "s_a", "b.signal.factor": "eff"}
    results["simultaneous"] = fitted(both, joined, names | {"b.background.c1": "c_b"})
    print(json.dumps({"root": ROOT.__version__, **results}, indent=1))


if __name__ == "__main__":
    main()
