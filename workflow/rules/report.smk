rule plot_selection:
    """N−1 plots, the scans of optimised cuts, sidebands, and the configured figures."""
    input:
        diagnosis="results/{analysis}/selected/diagnosis.json",
        optimised=optimised_cuts_of,
    output:
        plots=figures("selection"),
    log:
        "logs/{analysis}/plot_selection.log",
    localrule: True
    conda:
        environment
    threads: 1
    resources:
        **needs("plot_selection"),
    params:
        settings=settings(share.plot_selection),
        code=code("plot_selection"),
    shell:
        step("plot_selection", ["diagnosis", "optimised"], ["plots"])


rule plot_yields:
    """Each yield fit with its pulls."""
    input:
        fits=refusing(yield_fits),
        inclusive_mc=if_it_has(has_tag_background, "selected/inclusive_mc.npz"),
    output:
        plots=figures("yields"),
    log:
        "logs/{analysis}/plot_yields.log",
    localrule: True
    conda:
        environment
    threads: 1
    resources:
        **needs("plot_yields"),
    params:
        settings=settings(share.plot_yields),
        code=code("plot_yields"),
    shell:
        step("plot_yields", ["fits", "inclusive_mc"], ["plots"])


rule plot_amplitudes:
    """The amplitude fit in every mass, its matrices, and any Dalitz plot and scans."""
    input:
        results="results/{analysis}/amplitude/results.json",
        profiles=profiles_of,
    output:
        plots=figures("amplitude"),
    log:
        "logs/{analysis}/plot_amplitudes.log",
    localrule: True
    conda:
        environment
    threads: 1
    resources:
        **needs("plot_amplitudes"),
    params:
        settings=settings(share.plot_amplitudes),
        code=code("plot_amplitudes"),
    shell:
        step("plot_amplitudes", ["results", "profiles"], ["plots"])


rule plot_results:
    """A limit's likelihood, the Dalitz reweighting, and the pulls of toys."""
    input:
        summary="results/{analysis}/summary.json",
        branching=results_of("branching"),
        toys=toy_batches_of,
    output:
        plots=figures("results"),
    log:
        "logs/{analysis}/plot_results.log",
    localrule: True
    conda:
        environment
    threads: 1
    resources:
        **needs("plot_results"),
    params:
        settings=settings(share.plot_results),
        code=code("plot_results"),
    shell:
        step("plot_results", ["summary", "branching", "toys"], ["plots"])


REPORT = ["results/report/index.html"]


rule report:
    """One page with all results, tables and figures."""
    input:
        summaries=expand("results/{folder}/summary.json", folder=FOLDERS),
        sheets=expand("results/{folder}/tables.json", folder=FOLDERS),
        diagnoses=expand("results/{folder}/selected/diagnosis.json", folder=project.signals),
        fits=[path for folder in project.signals for path in yield_fits(folder)],
        plots=plots_of(project.signals),
    output:
        page=REPORT[0],
        figures=directory("results/report/figures"),
    log:
        "logs/report.log",
    localrule: True
    conda:
        environment
    threads: 1
    resources:
        **needs("report"),
    params:
        settings=settings(partial(share.report, project.analyses)),
        code=code("report"),
    shell:
        step("report", ["summaries", "sheets", "diagnoses", "fits"], ["page", "figures"])
