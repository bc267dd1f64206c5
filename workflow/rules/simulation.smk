rule decay_table:
    """The part of the EvtGen table that a dataset can reach."""
    input:
        own=own_decay_table,
    output:
        table="results/datasets/{dataset}/decay_table.json",
    log:
        "logs/datasets/{dataset}/decay_table.log",
    localrule: True
    conda:
        environment
    threads: 1
    resources:
        **needs("decay_table"),
    params:
        settings=settings(share.decay_table),
        code=code("decay_table"),
    shell:
        step("decay_table", ["own"], ["table"])


rule simulate:
    """A chunk of toy data or inclusive MC, generated and detected."""
    input:
        table="results/datasets/{dataset}/decay_table.json",
    output:
        events=temp("results/datasets/{dataset}/events/{sample}/{chunk}.root"),
    log:
        "logs/datasets/{dataset}/simulate/{sample}_{chunk}.log",
    group:
        group_of("events")
    conda:
        environment
    threads: 1
    resources:
        **needs("simulate"),
    params:
        settings=settings(share.simulate),
        code=code("simulate"),
    shell:
        step("simulate", ["table"], ["events"])


rule simulate_signal:
    """A chunk of events with the signal forced against a tag."""
    input:
        table=decay_table_of,
    output:
        events=temp("results/{analysis}/events/signal_mc/{chunk}.root"),
    log:
        "logs/{analysis}/simulate/signal_mc_{chunk}.log",
    group:
        group_of("events")
    conda:
        environment
    threads: 1
    resources:
        **needs("simulate"),
    params:
        settings=settings(share.simulate_signal),
        code=code("simulate"),
    shell:
        step("simulate", ["table"], ["events"])
