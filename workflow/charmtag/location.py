"""Where the workflow's own files are: inside an installed package, or around it in a checkout."""

from pathlib import Path

PACKAGE = Path(__file__).absolute().parent
SHIPPED = PACKAGE / "shipped" if (PACKAGE / "shipped").is_dir() else PACKAGE.parents[1]
SNAKEFILE = SHIPPED / "Snakefile"
CONFIG = Path("config", "config.yaml")  # below the folder of an analysis, or below SHIPPED
