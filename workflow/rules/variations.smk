rule vary:
    """The stages that one variation changes, and the shifts of its results."""
    input:
        nominal=refusing(lambda analysis, variation: variations.plan(analysis, variation).inputs()),
    output:
        result="results/{analysis}/variations/{variation}/result.json",
        stages=directory("results/{analysis}/variations/{variation}/stages"),
    log:
        "logs/{analysis}/variations/{variation}.log",
    group:
        group_of("variations", in_each_signal=True)
    conda:
        environment
    threads: 1
    resources:
        **needs("vary"),
    params:
        settings=settings(
            lambda analysis, variation: variations.plan(analysis, variation).settings()
        ),
        code=lambda w: [code("vary"), *(code(stage.step) for stage, _ in plan_of(w).stages)],
    shell:
        step("vary", ["nominal"], ["result"])


rule combine_variation:
    """One variation in all signals of an analysis that have it."""
    input:
        results=refusing(signals_results),
        nominal=of_each_signal("branching.json"),
    output:
        result="results/{analysis}/variations/{variation}/result.json",
    log:
        "logs/{analysis}/variations/{variation}.log",
    wildcard_constraints:
        analysis=any_of(project.combinations),
    localrule: True
    conda:
        environment
    threads: 1
    resources:
        **needs("combine_variation"),
    params:
        settings=settings(share.combine_variation),
        code=code("combine_variation"),
    shell:
        step("combine_variation", ["results", "nominal"], ["result"])


# A variation may have signal MC or ntuples of its own.
use rule simulate_signal as simulate_varied_signal with:
    output:
        candidates="results/{analysis}/variations/{variation}/candidates/signal_mc/{chunk}.root",
    log:
        "logs/{analysis}/variations/{variation}/simulate_{chunk}.log",
    params:
        settings=settings(for_its_candidates("simulate_signal")),
        code=code("simulate"),


use rule import_ntuples as import_varied_ntuples with:
    input:
        ntuples=varied_ntuples_of,
    output:
        candidates="results/{analysis}/variations/{variation}/candidates/{sample}/{chunk}.root",
    log:
        "logs/{analysis}/variations/{variation}/import_{sample}_{chunk}.log",
    params:
        settings=settings(for_its_candidates("import_ntuples")),
        step=refusing(for_its_candidates("import_step")),
        code=lambda w: code(for_its_candidates("import_step")(**w)),
