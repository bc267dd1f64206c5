from charmtag.steps.fit_yields import FitYields


rule fit_yields:
    """The fits of the single tags, of the signal, or for the purities."""
    input:
        unpack(inputs(FitYields)),
    output:
        **outputs(FitYields),
    log:
        "logs/{analysis}/fit_{kind}.log",
    group:
        group_of("yields")
    conda:
        environment
    threads: 1
    resources:
        **FitYields.NEEDS.resources(),
    params:
        **parameters(FitYields),
    shell:
        STEP
