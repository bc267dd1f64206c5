from charmtag.steps.fit_yields import FitYields
from charmtag.steps.named_fit import FitByName
from charmtag.steps.sweights import WriteSWeights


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


rule named_fit:
    """A fit that the config names, perhaps of several categories at once."""
    input:
        unpack(inputs(FitByName)),
    output:
        **outputs(FitByName),
    log:
        "logs/{analysis}/fit_{fit}.log",
    conda:
        environment
    threads: 1
    resources:
        **FitByName.NEEDS.resources(),
    params:
        **parameters(FitByName),
    shell:
        STEP


rule sweights:
    """The data with the sWeights of a named fit."""
    input:
        unpack(inputs(WriteSWeights)),
    output:
        **outputs(WriteSWeights),
    log:
        "logs/{analysis}/sweights_{fit}.log",
    conda:
        environment
    threads: 1
    resources:
        **WriteSWeights.NEEDS.resources(),
    params:
        **parameters(WriteSWeights),
    shell:
        STEP
