from charmtag.pipeline import export_slices

# results/exports itself is no output, so a user's copy of the note may stand there.
EXPORT_FOLDERS = {name: f"results/exports/{name}" for name in ("latex", "hepdata", "csv", "models")}
NOTE_SKELETON = "results/exports/note_skeleton.tex"
EXPORTS = [NOTE_SKELETON, *EXPORT_FOLDERS.values()]
MODELS = export_slices.exported_models(project, project.analyses)


rule export:
    """All results as LaTeX, for HEPData and as CSV, and the fitted models with check values."""
    input:
        summaries=[f"results/{folder}/summary.json" for folder in FOLDERS],
        sheets=[f"results/{folder}/tables.json" for folder in FOLDERS],
        fits=[f"results/{own}/amplitude/fit.json" for own in MODELS],
    output:
        **{name: directory(path) for name, path in EXPORT_FOLDERS.items()},
        note=NOTE_SKELETON,
    log:
        "logs/export.log",
    localrule: True
    conda:
        environment
    threads: 1
    resources:
        **needs("export"),
    params:
        settings=settings(partial(export_slices.export, project, project.analyses)),
        code=code("export"),
    shell:
        step("export", ["summaries", "sheets", "fits"], [*EXPORT_FOLDERS, "note"])
