PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder
EXTRA := wheel or browser or latex or cluster or manual or simulation or other_cpus or slow

# The tests start hundreds of processes, each of which would otherwise compile what it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: quickstart test test-all lint docs bench papers

quickstart: .venv/installed-base
	$(BIN)/symsweep run sweeps/quickstart.toml

test: .venv/installed-dev
	$(PYTEST) -m 'not ($(EXTRA))'

test-all: test
	$(PYTEST) -m '$(EXTRA)'

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Any warning, such as one of a broken link or anchor, fails the build.
docs: .venv/installed-dev
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env docs build/docs

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks.speed

papers: .venv/installed-dev
	$(BIN)/python -m benchmarks.papers
	$(BIN)/python -m benchmarks.questions
	$(BIN)/python -m benchmarks.variations

# Installs symsweep with the extra that the name ends in. "base" is none.
.venv/installed-%: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --editable '.$(filter-out [base],[$*])'
	@# pip would compile on one core, and the packages' own tests too. Like pip, go on after an error.
	-$(BIN)/python -m compileall -qq -j 0 -x '/(tests|rllib)/' .venv/lib
	touch $@
