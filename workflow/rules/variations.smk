from charmtag.steps.combine_variation import CombineVariation
from charmtag.steps.import_ntuples import ImportVariedNtuples
from charmtag.steps.simulate import SimulateVariedSignal
from charmtag.steps.vary import Vary


rule vary:
    """The stages that one variation changes, and the shifts of its results."""
    input:
        unpack(inputs(Vary)),
    output:
        **outputs(Vary),
    log:
        "logs/{analysis}/variations/{variation}.log",
    group:
        group_of("variations")
    conda:
        environment
    threads: 1
    resources:
        **Vary.NEEDS.resources(),
    params:
        **parameters(Vary),
    shell:
        STEP


rule combine_variation:
    """One variation in all signals of an analysis that have it."""
    input:
        unpack(inputs(CombineVariation)),
    output:
        **outputs(CombineVariation),
    log:
        "logs/{analysis}/variations/{variation}.log",
    wildcard_constraints:
        analysis=any_of(project.combinations),
    localrule: True
    conda:
        environment
    threads: 1
    resources:
        **CombineVariation.NEEDS.resources(),
    params:
        **parameters(CombineVariation),
    shell:
        STEP


# A variation may have forced MC or ntuples of its own.
use rule simulate_signal as simulate_varied_signal with:
    input:
        unpack(inputs(SimulateVariedSignal)),
    output:
        **outputs(SimulateVariedSignal),
    log:
        "logs/{analysis}/variations/{variation}/simulate_{sample}_{chunk}.log",
    params:
        **parameters(SimulateVariedSignal),


use rule import_ntuples as import_varied_ntuples with:
    input:
        unpack(inputs(ImportVariedNtuples)),
    output:
        **outputs(ImportVariedNtuples),
    log:
        "logs/{analysis}/variations/{variation}/import_{sample}_{chunk}.log",
    params:
        **parameters(ImportVariedNtuples),
