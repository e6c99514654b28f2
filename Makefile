PYTHON ?= python3.15
VENV ?= .venv
# More extras to test with, such as spark,spacy.
EXTRAS ?=
DEV := $(VENV)/.installed-dev$(EXTRAS)
BIN := $(abspath $(VENV))/bin
# Test processes, each with its own Neo4j. 0 runs the tests serially.
WORKERS ?= 2
# Workers already occupy the cores, so BLAS gets one thread. Bytecode is cached because
# many tests start a process. A file stays on one worker, so that its fixtures are built once.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest \
	--numprocesses $(WORKERS) --dist loadfile --no-loadscope-reorder

.PHONY: demo test test-quick lint types

demo: $(VENV)/.installed
	$(BIN)/sensegraph demo

test: $(DEV)
	$(PYTEST) --durations 30

test-quick: $(DEV)
	$(PYTEST) --durations 10 -m 'not slow'

lint: $(DEV) types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# The directories become one package only when it is built, so that is what mypy reads.
types: $(DEV)
	rm -rf build/lib build/types
	$(BIN)/pip install --quiet --no-deps --target build/types .
	cd build/types && $(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache -p sensegraph

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml $(VENV)/pyvenv.cfg
	$(BIN)/pip install --quiet --editable .
	touch $@

$(DEV): pyproject.toml $(VENV)/pyvenv.cfg
	$(BIN)/pip install --quiet --editable '.[dev$(EXTRAS:%=,%)]'
	touch $@ $(VENV)/.installed
