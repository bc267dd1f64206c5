from charmtag.steps.bin_shares import BinShares
from charmtag.steps.binned import MeasureInBins
from charmtag.steps.plot_binned import PlotBinned


rule bin_shares:
    """Each bin's share of the generated decays."""
    input:
        unpack(inputs(BinShares)),
    output:
        **outputs(BinShares),
    log:
        "logs/{analysis}/bin_shares/{binning}.log",
    wildcard_constraints:
        binning=r"[\w-]+",
    conda:
        environment
    threads: 1
    resources:
        **BinShares.NEEDS.resources(),
    params:
        **parameters(BinShares),
    shell:
        STEP


rule binned:
    """The yields in the bins of a variable, and the partial rates."""
    input:
        unpack(inputs(MeasureInBins)),
    output:
        **outputs(MeasureInBins),
    log:
        "logs/{analysis}/binned/{binning}.log",
    wildcard_constraints:
        binning=r"[\w-]+",
    conda:
        environment
    threads: 1
    resources:
        **MeasureInBins.NEEDS.resources(),
    params:
        **parameters(MeasureInBins),
    shell:
        STEP


rule plot_binned:
    """The fit in each bin."""
    input:
        unpack(inputs(PlotBinned)),
    output:
        plots=figures(PlotBinned),
    log:
        "logs/{analysis}/plot_binned.log",
    localrule: True
    conda:
        environment
    threads: 1
    resources:
        **PlotBinned.NEEDS.resources(),
    params:
        **parameters(PlotBinned),
    shell:
        STEP
