# charmtag: tagged charm analyses, from events to branching fractions.

import sys
from pathlib import Path

# A checkout runs its own code, whichever charmtag is installed.
sys.path.insert(
    0, str(Path(workflow.current_basedir.get_path_or_uri(secret_free=True), "workflow"))
)

from charmtag.core.errors import exit_on_error
from charmtag.pipeline import snakemake_hooks
from charmtag.pipeline.after_failure import after_failure
from charmtag.pipeline.invocation import project_for
from charmtag.pipeline.signals import Pipeline
from charmtag.pipeline.variations import check_variations_in_use

with exit_on_error():
    snakemake_hooks.install(workflow)
    pipeline = Pipeline(project_for(workflow))
    if workflow.is_main_process:
        check_variations_in_use(pipeline)
snakemake_hooks.on_failure(workflow, lambda: after_failure(workflow, pipeline))


include: "workflow/rules/common.smk"
include: "workflow/rules/candidates.smk"
include: "workflow/rules/selection.smk"
include: "workflow/rules/yields.smk"
include: "workflow/rules/checks.smk"
include: "workflow/rules/amplitude.smk"
include: "workflow/rules/model_building.smk"
include: "workflow/rules/toys.smk"
include: "workflow/rules/variations.smk"
include: "workflow/rules/results.smk"
include: "workflow/rules/binned.smk"
include: "workflow/rules/exports.smk"
include: "workflow/rules/report.smk"


rule all:
    """Every configured analysis, with the exports and the report."""
    default_target: True
    input:
        [path for analysis in project.analyses for path in deliverables(analysis)],
        [path.rstrip("/") for path in Export.OUTPUTS.values()],
        Report.OUTPUTS["page"],
