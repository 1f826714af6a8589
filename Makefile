PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test

demo: .venv/.package
	$(BIN)/python -m spacy rst parse assets/sample.txt

test: .venv/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	$(BIN)/python -m spacy rst download en
	$(BIN)/python -m spacy rst download en-large
	$(BIN)/python -m spacy rst download en-tiny
	$(BIN)/python -m spacy rst download xx
	$(BIN)/pytest --numprocesses 2 --dist worksteal

.venv/.package: setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.tools: .venv/.package
	$(BIN)/pip install --quiet --editable '.[dev,ray,langchain,llamaindex]'
	touch $@
