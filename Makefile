VERSION := $(shell cat .python-version)
BIN := .venv/bin
INSTALLED := .venv/installed
# uv compiles the libraries that have no wheel while it downloads the others.
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python

.PHONY: run test test-cluster test-gpu fuzz bench bench-gpu lock

run: $(INSTALLED)
	$(BIN)/corpusprep run config.yaml

test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python -m compileall -q src
	OMP_WAIT_POLICY=PASSIVE $(BIN)/pytest --numprocesses 2 --dist loadgroup --no-loadscope-reorder

test-cluster: $(INSTALLED)
	tests/cluster/with-slurm $(BIN)/pytest tests/cluster

fuzz: $(INSTALLED)
	$(INSTALL) --target .venv-fuzz --upgrade atheris
	PYTHONPATH=.venv-fuzz $(BIN)/python tests/fuzz/fuzz.py

# DATA=DIR uses the papers' corpora; without it the texts are generated. ROUNDS=1 is sooner.
bench: $(INSTALLED)
	$(INSTALL) --constraint requirements.lock --editable '.[bench]'
	for name in text annotation curation stories evaluate sweep transformer detector newcomer adaptation verdicts tagger feeding agreement scale growth; do \
		$(BIN)/python -m benchmarks.$$name $(if $(DATA),--data "$(DATA)") $(if $(ROUNDS),--rounds $(ROUNDS)) || exit; \
	done

# These two install nothing and need neither network nor data: any Python with torch,
# transformers, scikit-learn, pandas, pyarrow and pytest will do.
test-gpu:
	PYTHONPATH=src $(or $(PYTHON),python3) -m pytest tests/gpu

bench-gpu:
	PYTHONPATH=src $(or $(PYTHON),python3) -m benchmarks.tagger_gpu

$(INSTALLED): .python-version requirements.lock pyproject.toml
	$(BIN)/pip --version 2> /dev/null | grep -qF '(python $(VERSION))' \
		|| $(or $(PYTHON),python$(VERSION)) -m venv --clear .venv
	$(BIN)/pip install --quiet --constraint requirements.lock uv
	$(INSTALL) --requirement requirements.lock --editable .
	touch $@

# Pins what .venv holds. A local suffix such as +cpu goes, so that each machine takes its own build.
lock:
	$(BIN)/pip freeze --exclude-editable | grep -viE '^(nvidia-|cuda-|triton)' | sed 's/+.*//' > requirements.lock
