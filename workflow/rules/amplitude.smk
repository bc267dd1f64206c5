rule amplitude_samples:
    """Data, normalisation MC and background density of each energy group."""
    input:
        **SELECTED,
        purity="results/{analysis}/yields/purity.json",
    output:
        samples="results/{analysis}/amplitude/samples.npz",
    log:
        "logs/{analysis}/amplitude_samples.log",
    params:
        settings=settings(share.amplitude_samples),
        code=code("amplitude_samples"),
    shell:
        step("amplitude_samples", [*SAMPLES, "purity"], ["samples"])


rule overlaps:
    """Generator-level overlap integrals of the fit model, or of the toy data's truth."""
    output:
        overlaps="results/{analysis}/amplitude/overlaps_{model,fit|truth}.npz",
    log:
        "logs/{analysis}/overlaps_{model}.log",
    params:
        settings=settings(share.overlaps),
        code=code("overlaps"),
    shell:
        step("overlaps", [], ["overlaps"])


rule fit_amplitudes:
    """The couplings, from many starts."""
    input:
        samples="results/{analysis}/amplitude/samples.npz",
        overlaps="results/{analysis}/amplitude/overlaps_fit.npz",
    output:
        fit="results/{analysis}/amplitude/fit.json",
    log:
        "logs/{analysis}/fit_amplitudes.log",
    params:
        settings=settings(share.fit_amplitudes),
        code=code("fit_amplitudes"),
    shell:
        step("fit_amplitudes", ["samples", "overlaps"], ["fit"])


rule amplitude_results:
    """Fractions, goodness of fit, projections, and the fitted model as a model file."""
    input:
        fit="results/{analysis}/amplitude/fit.json",
        samples="results/{analysis}/amplitude/samples.npz",
        overlaps="results/{analysis}/amplitude/overlaps_fit.npz",
        truth=truth_overlaps_of,
    output:
        results="results/{analysis}/amplitude/results.json",
        model="results/{analysis}/fitted_model.yaml",
    log:
        "logs/{analysis}/amplitude_results.log",
    params:
        settings=settings(share.amplitude_results),
        code=code("amplitude_results"),
    shell:
        step("amplitude_results", ["fit", "samples", "overlaps", "truth"], ["results", "model"])


rule plot_projections:
    """The amplitude fit in every mass."""
    input:
        results="results/{analysis}/amplitude/results.json",
    output:
        plot="results/{analysis}/plots/projections.png",
    log:
        "logs/{analysis}/plot_projections.log",
    params:
        settings=settings(share.plot_projections),
        code=code("plot_projections"),
    shell:
        step("plot_projections", ["results"], ["plot"])
