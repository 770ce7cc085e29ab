# Each target makes the environment that it needs. All take Python 3.11 or later.
PYTHON ?= python3
MEMBERS := core tools $(wildcard plugins/*)
PROJECTS := pyproject.toml $(MEMBERS:%=%/pyproject.toml)

.PHONY: demo test test-packaging lint bench

demo: .venv-demo/.ready
	.venv-demo/bin/seqtok encode esm2 examples/proteins.fasta -o build/demo --overwrite
	.venv-demo/bin/seqtok decode build/demo

test: .venv/.test
	OMP_NUM_THREADS=1 .venv/bin/pytest -q --numprocesses auto --maxprocesses 4

test-packaging: .venv/.test
	.venv/bin/pytest -q -m packaging

lint: .venv/.test .venv/.lint
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache

bench: .venv/.test .venv/.bench
	.venv/bin/python -m benchmarks $(ARGS)

.venv-demo/.ready: $(PROJECTS)
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install -q -e core -e plugins/esm -e tools
	touch $@

.venv/.ready: $(PROJECTS)
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install -q "pip>=25.1"
	.venv/bin/pip install -q $(MEMBERS:%=-e %)
	touch $@

.venv/.test .venv/.lint .venv/.bench: .venv/.%: .venv/.ready
	.venv/bin/pip install -q --group $*
	touch $@
