from charmtag.pipeline.export_slices import summary_with_setup


rule branching:
    """Efficiencies, and the branching fraction."""
    input:
        unpack(inputs_of("branching")),
    output:
        results="results/{analysis}/branching.json",
    log:
        "logs/{analysis}/branching.log",
    conda:
        environment
    threads: 1
    resources:
        **needs("branching"),
    params:
        settings=settings(share.branching),
        code=code("branching"),
    shell:
        step("branching", [*SAMPLES, "single_tags", "signal_fit", "fit"], ["results"])


COLLECTED = {
    "branching": results_of("branching"),
    "yields": results_of("yields"),
    "amplitudes": with_amplitude_fit("amplitude/results.json"),
    "purity": if_it_has(lambda own: own.yields.purity, "yields/purity.json"),
    "building": with_amplitude_fit(*(f"model_building/{task}.json" for task in BUILDING)),
    "pulls": studies_of,
    "yield_toys": yield_batches_of,
    "profiles": profiles_of,
    "variations": variations_of,
    "optimised": optimised_cuts_of,
    "cut_flows": for_each_sample("selected/{}_cut_flow.json"),
    "decay_table": lambda w: [decay_table_of(w)] if project.signals[w.analysis].is_toy else [],
}


rule summary:
    """All results of a signal with their systematic uncertainties, for programs and for people."""
    input:
        **COLLECTED,
    output:
        summary="results/{analysis}/summary.json",
        tables="results/{analysis}/tables.md",
        sheets="results/{analysis}/tables.json",
        shifts="results/{analysis}/shifts.json",
    log:
        "logs/{analysis}/summary.log",
    localrule: True
    conda:
        environment
    threads: 1
    resources:
        **needs("summary"),
    params:
        settings=settings(partial(summary_with_setup, share)),
        code=code("summary"),
    shell:
        step("summary", [*COLLECTED], ["summary", "tables", "sheets", "shifts"])


rule combine:
    """The signals of one analysis side by side, with the ratios of their branching fractions."""
    input:
        summaries=of_each_signal("summary.json"),
        shifts=of_each_signal("shifts.json"),
    output:
        summary="results/{analysis}/summary.json",
        tables="results/{analysis}/tables.md",
        sheets="results/{analysis}/tables.json",
    log:
        "logs/{analysis}/combine.log",
    wildcard_constraints:
        analysis=any_of(project.combinations),
    localrule: True
    conda:
        environment
    threads: 1
    resources:
        **needs("combine"),
    params:
        settings=settings(share.combine),
        code=code("combine"),
    shell:
        step("combine", ["summaries", "shifts"], ["summary", "tables", "sheets"])


for analysis_name in project.analyses:

    rule:
        name:
            analysis_name
        input:
            deliverables(analysis_name),
