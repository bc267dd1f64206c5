rule fit_yields:
    """The fits of the single tags, of the signal, or for the purities."""
    input:
        unpack(inputs_of("fit_yields")),
    output:
        fits="results/{analysis}/yields/{kind}.json",
    log:
        "logs/{analysis}/fit_{kind}.log",
    group:
        group_of("yields", in_each_signal=True)
    conda:
        environment
    threads: 1
    resources:
        **needs("fit_yields"),
    params:
        settings=settings(share.fit_yields),
        code=code("fit_yields"),
    shell:
        step("fit_yields", [*SAMPLES], ["fits"])


rule plot_yields:
    """Each yield fit with its pulls."""
    input:
        fits="results/{analysis}/yields/{kind}.json",
    output:
        plots=directory("results/{analysis}/plots/{kind}"),
    log:
        "logs/{analysis}/plot_{kind}.log",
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
        step("plot_yields", ["fits"], ["plots"])
