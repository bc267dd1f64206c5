from charmtag.steps.amplitude_results import QuoteAmplitudes
from charmtag.steps.amplitude_samples import AmplitudeSamples
from charmtag.steps.fit_amplitudes import FitAmplitudes
from charmtag.steps.overlaps import OverlapBatch, Overlaps
from charmtag.steps.profiles import ScanProfiles


rule amplitude_samples:
    """Data, normalisation MC and background density of each energy group."""
    input:
        unpack(inputs(AmplitudeSamples)),
    output:
        **outputs(AmplitudeSamples),
    log:
        "logs/{analysis}/amplitude_samples.log",
    conda:
        environment
    threads: 1
    resources:
        **AmplitudeSamples.NEEDS.resources(),
    params:
        **parameters(AmplitudeSamples),
    shell:
        STEP


rule overlaps:
    """Generator-level overlap integrals of the fit model."""
    input:
        unpack(inputs(Overlaps)),
    output:
        **outputs(Overlaps),
    log:
        "logs/{analysis}/overlaps.log",
    conda:
        environment
    threads: 1
    resources:
        **Overlaps.NEEDS.resources(),
    params:
        **parameters(Overlaps),
    shell:
        STEP


use rule overlaps as overlap_batch with:
    input:
        unpack(inputs(OverlapBatch)),
    output:
        **outputs(OverlapBatch),
    log:
        "logs/{analysis}/overlaps_{batch}.log",
    params:
        **parameters(OverlapBatch),


rule fit_amplitudes:
    """The couplings, from many starts."""
    input:
        unpack(inputs(FitAmplitudes)),
    output:
        **outputs(FitAmplitudes),
    log:
        "logs/{analysis}/fit_amplitudes.log",
    conda:
        environment
    threads: 1
    resources:
        **FitAmplitudes.NEEDS.resources(),
    params:
        **parameters(FitAmplitudes),
    shell:
        STEP


rule amplitude_results:
    """Fractions, matrices, goodness of fit, projections, and the fitted model as a model file."""
    input:
        unpack(inputs(QuoteAmplitudes)),
    output:
        **outputs(QuoteAmplitudes),
    log:
        "logs/{analysis}/amplitude_results.log",
    conda:
        environment
    threads: 1
    resources:
        **QuoteAmplitudes.NEEDS.resources(),
    params:
        **parameters(QuoteAmplitudes),
    shell:
        STEP


rule profiles:
    """MINOS intervals and likelihood scans, where the config asks for them."""
    input:
        unpack(inputs(ScanProfiles)),
    output:
        **outputs(ScanProfiles),
    log:
        "logs/{analysis}/profiles.log",
    conda:
        environment
    threads: 1
    resources:
        **ScanProfiles.NEEDS.resources(),
    params:
        **parameters(ScanProfiles),
    shell:
        STEP
