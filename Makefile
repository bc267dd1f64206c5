PYTHON ?= python3
CORES ?= 8
BIN := .venv/bin
READY := .venv/.ready

LOWEST ?= .lowest
PEERS ?= .peers
CONDA ?= $(firstword $(shell command -v micromamba mamba conda))
# Where PYTHONDONTWRITEBYTECODE is set, as in many containers, every job would parse the package anew.
PRECOMPILE = $(BIN)/python -m compileall -q workflow

.PHONY: run test quick test-lowest bench pictures docs lint format lock

run: $(READY)
	$(PRECOMPILE)
	$(BIN)/snakemake --cores $(CORES)

# Three processes keep two cores busy, since tests wait for schedulers and for each other.
test: $(READY)
	$(PRECOMPILE)
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

# The fast tests of single modules, and the docstrings' examples.
quick: $(READY)
	$(BIN)/pytest --numprocesses 2 -m 'not (needs_a_run or slow)' tests/unit workflow/charmtag

# All tests, with the lowest version of each library that pyproject.toml admits.
test-lowest: $(READY)
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip compile --quiet --python $(BIN)/python --resolution lowest-direct pyproject.toml \
		--output-file $(LOWEST)/lowest.txt
	$(BIN)/uv pip install --quiet --python $(LOWEST)/bin/python --compile-bytecode \
		--constraint $(LOWEST)/lowest.txt --editable '.[dev]'
	$(MAKE) test BIN=$(LOWEST)/bin --assume-old=$(READY)

# WORKS picks rows of the table, and takes the options of `python -m benchmarks --help`.
bench: $(READY) $(addprefix $(PEERS)/,release/$(READY) laddu root tfpwa)
	$(PRECOMPILE) $(PEERS)/release/workflow
	$(BIN)/python -m benchmarks --peers $(PEERS) $(WORKS)

# Our earlier release, with the libraries that it locked.
$(PEERS)/release/$(READY):
	mkdir -p $(PEERS)/release
	git archive --output $(PEERS)/release.tar 1db1079
	tar -xf $(PEERS)/release.tar -C $(PEERS)/release && rm $(PEERS)/release.tar
	$(MAKE) -C $(PEERS)/release PYTHON=$(PYTHON) BIN=.venv/bin $(READY)

$(PEERS)/laddu: | $(READY)
	$(BIN)/pip install --quiet --no-deps --target $@ laddu==0.28.1

$(PEERS)/root:
	$(or $(CONDA),$(error ROOT comes from conda-forge; install micromamba or conda)) create --yes \
		--quiet --prefix $(abspath $@) --override-channels --channel conda-forge root_base numpy

$(PEERS)/tfpwa:
	$(PYTHON) -m venv $@
	$@/bin/pip install --quiet TFPWA==0.2.2 tensorflow-cpu || (rm -r $@; false)

# The manual's pictures. It needs Graphviz, and the results of the default run and config/more.yaml.
pictures: $(READY)
	$(BIN)/snakemake --rulegraph dot | tred | dot -Tpng -Gdpi=80 -Granksep=0.2 -Nheight=0.3 \
		-o docs/pictures/rules.png
	cp results/ds_kkpipi0/plots/amplitude/projections.png docs/pictures/
	cp results/dp_kskspi/plots/yields/single_tags_data_3773.png docs/pictures/single_tags.png
	cp results/ds_kkpipi0/plots/yields/double_tags_data.png docs/pictures/signal_fit.png
	cp results/d_kpiomega/k_pi_omega/plots/yields/double_tags_data.png docs/pictures/two_masses.png
	cp results/dp_kskspi/plots/selection/distributions.png docs/pictures/sideband_regions.png
	cp results/d_kpiomega/k_pi_omega/plots/results/dalitz_reweighting.png docs/pictures/
	cp results/dp_kskspi/plots/amplitude/dalitz.png docs/pictures/
	cp results/dp_kskspi/plots/amplitude/scans.png docs/pictures/
	cp results/dp_kskspi/plots/results/pulls_tenfold.png docs/pictures/pulls.png
	cp results/ds_rare_ee/pi_pi0_ee/plots/results/limit.png docs/pictures/
	cp results/ds_rare_ee/pi_phi/plots/selection/scan_ds_star_windows.png docs/pictures/cut_scan.png
	cp results/d0_kenu/plots/binned/q2_bins_data.png docs/pictures/fits_in_bins.png
	cp results/d0_kenu/plots/results/rates_q2.png docs/pictures/

# The manual as a site, in site/. A broken link or anchor is an error.
docs: $(READY)
	$(BIN)/mkdocs build --strict

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow/Snakefile workflow/rules

format: $(READY)
	$(BIN)/ruff check --fix --exit-zero --quiet .
	$(BIN)/ruff format .
	$(BIN)/snakefmt Snakefile workflow/Snakefile workflow/rules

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
