# Each target makes the environment that it needs. All take Python 3.11 or later.
PYTHON ?= python3
MEMBERS := core tools $(wildcard plugins/*)
PROJECTS := pyproject.toml $(MEMBERS:%=%/pyproject.toml)
# An index to take torch from. That of PyTorch's CPU builds saves Linux a download of 2.7 GB.
TORCH_INDEX ?=
PYTEST := pytest -q --numprocesses auto --maxprocesses 4
BRIDGE_TESTS := tests/core/test_hf.py tests/core/test_convert.py tests/core/test_one_result.py \
	tests/core/test_composition.py tests/core/test_versions.py tests/plugins/test_text.py

.PHONY: demo test test-oldest test-packaging lint bench

demo: .venv-demo/.ready
	@.venv-demo/bin/python examples/demo.py

test: .venv/.test
	OMP_NUM_THREADS=1 .venv/bin/$(PYTEST)

test-oldest: export SEQTOK_TEST_DATA :=
test-oldest: .venv-oldest/.ready
	OMP_NUM_THREADS=1 .venv-oldest/bin/$(PYTEST)
	OMP_NUM_THREADS=1 PYTHONPATH=$(CURDIR)/.venv-oldest/bridge .venv-oldest/bin/$(PYTEST) $(BRIDGE_TESTS)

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

define new-environment
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install -q "pip>=25.1"
	$(if $(TORCH_INDEX),$(@D)/bin/pip install -q --no-deps --index-url $(TORCH_INDEX) --group torch)
endef

# The oldest transformers that to_hf() takes lies in a folder of its own, to share one torch.
.venv-oldest/.ready: $(PROJECTS) .ci/lower_bounds.py
	$(new-environment)
	$(PYTHON) .ci/lower_bounds.py $(MEMBERS:%=%/pyproject.toml) > $(@D)/bounds.txt
	$(@D)/bin/pip install -q --constraint $(@D)/bounds.txt --group test-oldest $(MEMBERS:%=-e %)
	$(@D)/bin/pip install -q --upgrade --no-deps --target $(@D)/bridge --group test-bridge
	touch $@

.venv/.ready: $(PROJECTS)
	$(new-environment)
	.venv/bin/pip install -q $(MEMBERS:%=-e %)
	touch $@

.venv/.test .venv/.lint .venv/.bench: .venv/.%: .venv/.ready
	.venv/bin/pip install -q --group $*
	touch $@
