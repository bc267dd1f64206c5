from charmtag.steps.diagnose import Diagnose
from charmtag.steps.optimise import OptimiseCuts
from charmtag.steps.select import Select


rule optimise:
    """The parameters of the cuts that are chosen on MC."""
    input:
        unpack(inputs(OptimiseCuts)),
    output:
        **outputs(OptimiseCuts),
    log:
        "logs/{analysis}/optimise.log",
    conda:
        environment
    threads: 1
    resources:
        **OptimiseCuts.NEEDS.resources(),
    params:
        **parameters(OptimiseCuts),
    shell:
        STEP


rule select:
    """Every selection of a sample, with its cut-flow."""
    input:
        unpack(inputs(Select)),
    output:
        **outputs(Select),
    log:
        "logs/{analysis}/select_{sample}.log",
    group:
        group_of("selections")
    conda:
        environment
    threads: 1
    resources:
        **Select.NEEDS.resources(),
    params:
        **parameters(Select),
    shell:
        STEP


rule diagnose:
    """Histograms of the data and the inclusive MC, and the true decays of the background."""
    input:
        unpack(inputs(Diagnose)),
    output:
        **outputs(Diagnose),
    log:
        "logs/{analysis}/diagnose.log",
    conda:
        environment
    threads: 1
    resources:
        **Diagnose.NEEDS.resources(),
    params:
        **parameters(Diagnose),
    shell:
        STEP
