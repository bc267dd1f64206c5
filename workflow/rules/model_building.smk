rule build_model:
    """Each amplitude's significance on removal, or each candidate's when added."""
    input:
        **FITTED,
    output:
        table="results/{analysis}/model_building/{task,significances|candidates}.json",
    log:
        "logs/{analysis}/{task}.log",
    conda:
        environment
    threads: 1
    resources:
        **needs("build_model"),
    params:
        settings=settings(share.build_model),
        code=code("build_model"),
    shell:
        step("build_model", [*FITTED], ["table"])


rule select_model:
    """Stepwise selection among the model's amplitudes and the candidates, on request."""
    input:
        **FITTED,
    output:
        table="results/{analysis}/model_building/stepwise.json",
        model="results/{analysis}/model_building/selected_model.yaml",
    log:
        "logs/{analysis}/stepwise.log",
    conda:
        environment
    threads: 1
    resources:
        **needs("build_model"),
    params:
        settings=settings(share.select_model),
        code=code("build_model"),
    shell:
        step("build_model", [*FITTED], ["table", "model"])
