# charmtag: tagged charm analyses, from events to branching fractions.

import sys
from pathlib import Path

ROOT = Path(workflow.current_basedir.get_path_or_uri(secret_free=True))
sys.path.insert(0, str(ROOT / "workflow"))

from charmtag.config.project import load_project
from charmtag.config.variations import Variations
from charmtag.errors import exit_on_error

# Snakemake's own loader misreads 1e-5 and hides repeated keys, so the files are read again.
with exit_on_error():
    project = load_project(
        ROOT,
        [Path(path) for path in workflow.config_settings.configfiles],
        dict(workflow.config_settings.config),
    )
    variations = Variations(project)
    variations.check_those_in_use()


include: "workflow/rules/common.smk"
include: "workflow/rules/simulation.smk"
include: "workflow/rules/candidates.smk"
include: "workflow/rules/selection.smk"
include: "workflow/rules/yields.smk"
include: "workflow/rules/amplitude.smk"
include: "workflow/rules/model_building.smk"
include: "workflow/rules/toys.smk"
include: "workflow/rules/variations.smk"
include: "workflow/rules/results.smk"


rule all:
    """Every configured analysis."""
    default_target: True
    input:
        [path for analysis in project.analyses for path in deliverables(analysis)],
