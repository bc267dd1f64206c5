PYTHON ?= python3
CORES ?= 8
BIN := .venv/bin
READY := .venv/.ready

.PHONY: run test lint format lock

run: $(READY)
	$(BIN)/snakemake --cores $(CORES)

# Three processes keep two cores busy, since tests wait for schedulers and for each other.
test: $(READY)
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow/rules

format: $(READY)
	$(BIN)/ruff check --fix --exit-zero --quiet .
	$(BIN)/ruff format .
	$(BIN)/snakefmt Snakefile workflow/rules

lock: $(READY)
	$(BIN)/uv export --extra dev --no-hashes --no-emit-project --no-header --no-annotate \
		--quiet --output-file requirements.lock

# uv is much faster than pip, but does not read pip's settings; pip is the way out behind a mirror.
$(READY): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(0 if (3, 11) <= sys.version_info[:2] <= (3, 13) else \
		"charmtag needs Python 3.11 to 3.13: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements.lock -e . \
		|| $(BIN)/pip install --quiet -r requirements.lock -e .
	touch $@
