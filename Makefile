PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: run test test-bounds test-cluster test-gpu fuzz bench bench-gpu lock

run: $(INSTALLED)
	$(BIN)/corpusprep run config.yaml

test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_WAIT_POLICY=PASSIVE $(BIN)/pytest --numprocesses 2 --dist loadgroup

# The tests again, on the oldest version of each dependency that pyproject.toml allows. torch stays
# as it is locked, since its older builds for Linux bring gigabytes of CUDA.
test-bounds:
	$(PYTHON) -m venv --clear .venv-bounds
	sed -nE '/"torch/d; s/^    "([a-z0-9-]+)>=([0-9.]+).*/\1==\2/p' pyproject.toml > .venv-bounds/pins
	grep '^torch==' requirements.lock >> .venv-bounds/pins
	.venv-bounds/bin/pip install --quiet --constraint .venv-bounds/pins --editable '.[dev]'
	.venv-bounds/bin/pytest

test-cluster: $(INSTALLED)
	tests/cluster/with-slurm $(BIN)/pytest tests/cluster

fuzz: $(INSTALLED)
	$(BIN)/pip install --quiet --target .venv-fuzz --upgrade atheris
	PYTHONPATH=.venv-fuzz $(BIN)/python tests/fuzz/fuzz.py

# DATA=DIR uses the papers' corpora; without it the texts are generated.
bench: $(INSTALLED)
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[bench]'
	for name in text annotation curation stories evaluate sweep transformer detector newcomer adaptation verdicts tagger feeding agreement scale growth; do \
		$(BIN)/python -m benchmarks.$$name $(if $(DATA),--data "$(DATA)") || exit; \
	done

# These two install nothing and need neither network nor data: any Python with torch,
# transformers, scikit-learn, pandas, pyarrow and pytest will do.
test-gpu:
	PYTHONPATH=src $(PYTHON) -m pytest tests/gpu

bench-gpu:
	PYTHONPATH=src $(PYTHON) -m benchmarks.tagger_gpu

$(INSTALLED): requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

# Pins what .venv holds. A local suffix such as +cpu goes, so that each machine takes its own build.
lock:
	$(BIN)/pip freeze --exclude-editable | grep -viE '^(nvidia-|cuda-|triton)' | sed 's/+.*//' > requirements.lock
