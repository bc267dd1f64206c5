from charmtag.steps.plot_amplitudes import PlotAmplitudes
from charmtag.steps.plot_results import PlotResults
from charmtag.steps.plot_selection import PlotSelection
from charmtag.steps.plot_yields import PlotYields
from charmtag.steps.report import Report


rule plot_selection:
    """N−1 plots, the scans of optimised cuts, sidebands, and the configured figures."""
    input:
        unpack(inputs(PlotSelection)),
    output:
        plots=figures(PlotSelection),
    log:
        "logs/{analysis}/plot_selection.log",
    localrule: True
    conda:
        environment
    threads: 1
    resources:
        **PlotSelection.NEEDS.resources(),
    params:
        **parameters(PlotSelection),
    shell:
        STEP


rule plot_yields:
    """Each yield fit with its pulls."""
    input:
        unpack(inputs(PlotYields)),
    output:
        plots=figures(PlotYields),
    log:
        "logs/{analysis}/plot_yields.log",
    localrule: True
    conda:
        environment
    threads: 1
    resources:
        **PlotYields.NEEDS.resources(),
    params:
        **parameters(PlotYields),
    shell:
        STEP


rule plot_amplitudes:
    """The amplitude fit in every mass, its matrices, and any Dalitz plot and scans."""
    input:
        unpack(inputs(PlotAmplitudes)),
    output:
        plots=figures(PlotAmplitudes),
    log:
        "logs/{analysis}/plot_amplitudes.log",
    localrule: True
    conda:
        environment
    threads: 1
    resources:
        **PlotAmplitudes.NEEDS.resources(),
    params:
        **parameters(PlotAmplitudes),
    shell:
        STEP


rule plot_results:
    """A limit's likelihood, the Dalitz reweighting, and the pulls of toys."""
    input:
        unpack(inputs(PlotResults)),
    output:
        plots=figures(PlotResults),
    log:
        "logs/{analysis}/plot_results.log",
    localrule: True
    conda:
        environment
    threads: 1
    resources:
        **PlotResults.NEEDS.resources(),
    params:
        **parameters(PlotResults),
    shell:
        STEP


rule report:
    """One page with all results, tables and figures."""
    input:
        unpack(inputs(Report)),
    output:
        **outputs(Report),
    log:
        "logs/report.log",
    localrule: True
    conda:
        environment
    threads: 1
    resources:
        **Report.NEEDS.resources(),
    params:
        **parameters(Report),
    shell:
        STEP
