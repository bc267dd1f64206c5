rule branching:
    """Efficiencies from the fitted model, and the branching fractions."""
    input:
        single_tags="results/{analysis}/yields/single_tags.json",
        double_tags="results/{analysis}/yields/double_tags.json",
        inclusive_mc=SELECTED["inclusive_mc"],
        signal_mc=SELECTED["signal_mc"],
        fit="results/{analysis}/amplitude/fit.json",
        amplitudes="results/{analysis}/amplitude/results.json",
    output:
        results="results/{analysis}/branching.json",
    log:
        "logs/{analysis}/branching.log",
    params:
        settings=settings(share.branching),
        code=code("branching"),
    shell:
        step(
            "branching",
            [
                "single_tags",
                "double_tags",
                "inclusive_mc",
                "signal_mc",
                "fit",
                "amplitudes",
            ],
            ["results"],
        )


rule summary:
    """All results of an analysis, for programs and for people."""
    input:
        branching="results/{analysis}/branching.json",
        amplitudes="results/{analysis}/amplitude/results.json",
        purity="results/{analysis}/yields/purity.json",
        pulls=studies_of,
        profiles=profiles_of,
        building=expand("results/{{analysis}}/model_building/{task}.json", task=BUILDING),
        cut_flows=expand("results/{{analysis}}/selected/{sample}_cut_flow.json", sample=SAMPLES),
    output:
        summary="results/{analysis}/summary.json",
        tables="results/{analysis}/tables.md",
    log:
        "logs/{analysis}/summary.log",
    params:
        settings=settings(share.summary),
        code=code("summary"),
    shell:
        step(
            "summary",
            ["branching", "amplitudes", "purity", "pulls", "profiles", "building", "cut_flows"],
            ["summary", "tables"],
        )


for analysis_name in project.analyses:

    rule:
        name:
            analysis_name
        input:
            deliverables(analysis_name),
