PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP_INSTALL ?= $(BIN)/python -m pip install --quiet --disable-pip-version-check
NODE_EXAMPLE := examples/mcp_node

.PHONY: demo install lint test test-live clean

demo: $(VENV)/.core
	$(BIN)/arena run configs/example_agent.yaml

install: $(VENV)/.dev

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/black --check --quiet .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

test: $(VENV)/.dev $(NODE_EXAMPLE)/node_modules
	$(BIN)/pytest --quiet --numprocesses auto

# Needs llama.cpp's llama-server, on the PATH or named by LLAMA_SERVER. See docs/proxies.md.
test-live: $(VENV)/.dev
	nice $(BIN)/pytest --quiet -m live --capture=no tests/live

clean:
	rm -rf build dist reports .hypothesis .mypy_cache .pytest_cache .ruff_cache
	find . -path ./$(VENV) -prune -o -name __pycache__ -type d -prune -exec rm -rf {} +

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP_INSTALL) --constraint constraints.txt --editable .
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP_INSTALL) --constraint constraints.txt --editable ".[dev]"
	touch $@ $(VENV)/.core

# Without npm, the tests of this example are skipped.
$(NODE_EXAMPLE)/node_modules: $(NODE_EXAMPLE)/package.json
	if command -v npm >/dev/null; then \
		cd $(NODE_EXAMPLE) && npm install --silent --no-audit --no-fund --ignore-scripts && \
		touch node_modules; fi
