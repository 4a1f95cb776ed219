PYTHON ?= python3
VENV ?= .venv
CORPORA ?= ../shared/data
AG_NEWS ?=
SUITES ?=

BIN := $(VENV)/bin
TFIDF := $(BIN)/tfidf
DEMO := build/demo
NEWS := tfidf_cli/demo
LOWEST := build/lowest
NEWEST := build/newest
NEWEST_PYTHON ?= python3.15
KERNEL_TESTS := tests/runtime/test_arrays.py tests/runtime/test_kernels.py tests/data tests/features tests/models tests/selection
TABLE := configs/ag_news_unigram.yaml configs/ag_news_1_3gram.yaml

.PHONY: demo test test-kernels test-lowest test-newest lint reproduce parity bench docs clean
.DELETE_ON_ERROR:

demo: $(DEMO)/test.npz $(DEMO)/model.npz
	$(TFIDF) evaluate $(DEMO)/test.npz --model $(DEMO)/model.npz
	$(TFIDF) predict --model $(DEMO)/model.npz --text "Oil prices climb" --text "Late goal wins the cup"

$(DEMO)/vectorizer.npz: $(NEWS)/train.csv $(VENV)/.base
	$(TFIDF) fit-vectorizer $< --stop-words english --stem english -o $@

$(DEMO)/train.npz $(DEMO)/test.npz: $(DEMO)/%.npz: $(NEWS)/%.csv $(DEMO)/vectorizer.npz
	$(TFIDF) transform $< --vectorizer $(DEMO)/vectorizer.npz -o $@

$(DEMO)/model.npz: $(DEMO)/train.npz
	$(TFIDF) train $< -o $@

test: $(VENV)/.dev
	$(BIN)/pytest -q

test-kernels: $(VENV)/.dev
	TFIDF_KERNELS=numba NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -q $(KERNEL_TESTS)

test-lowest:
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python .ci/lowest_versions.py > $(LOWEST)/constraints.txt
	$(LOWEST)/bin/pip install -q -c $(LOWEST)/constraints.txt -e ".[dev]"
	$(LOWEST)/bin/pytest -q

test-newest:
	PYENV_VERSION=3.15 $(NEWEST_PYTHON) -m venv --clear $(NEWEST)
	$(NEWEST)/bin/pip install -q -c constraints.txt -e ".[dev]"
	$(NEWEST)/bin/pytest -q

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

reproduce: $(VENV)/.base
	$(TFIDF) run $(TABLE) --table build/ag_news.md $(if $(AG_NEWS),--set "data.train=$(AG_NEWS)/train.csv" --set "data.test=$(AG_NEWS)/test.csv")

parity: $(VENV)/.dev
	$(BIN)/python -m benchmarks.parity "$(or $(AG_NEWS),$(CORPORA)/ag_news)" $(TABLE)

bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks "$(CORPORA)" $(SUITES)

docs: $(VENV)/.base
	$(BIN)/python docs/generate_reference.py > docs/commands.md

clean:
	rm -rf build runs $(VENV)

$(VENV)/.base: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

$(VENV)/.dev $(VENV)/.bench: $(VENV)/.%: $(VENV)/.base
	$(BIN)/pip install -q -c constraints.txt -e ".[$*]"
	touch $@
