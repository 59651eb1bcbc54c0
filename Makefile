PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadgroup
APP := backend/rangecast/server/static/index.html
NODE_MODULES := frontend/node_modules/.package-lock.json
CLIENT := frontend/src/api/schema.d.ts
APP_SOURCES := $(filter-out $(CLIENT),$(shell find frontend/src -type f)) $(wildcard frontend/*.html frontend/*.ts)

.PHONY: run test test-slow test-programs lint format frontend wheel docs benchmark lock

run: .venv/installed $(APP)
	$(BIN)/rangecast serve --open $(ARGS)

test: lint test-programs
	cd frontend && npm test
	$(PYTEST) -m "not slow" $(ARGS)

test-slow: test-programs
	$(PYTEST) -m slow $(ARGS)

test-programs: .venv/dev-installed $(APP)
	sh devtools/install-test-programs.sh
	$(BIN)/python -m compileall -q backend
	$(BIN)/python -m rangecast.workflow.warming

lint: .venv/dev-installed $(CLIENT)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd frontend && npm run lint

format: .venv/dev-installed $(NODE_MODULES)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	cd frontend && npm run format

frontend: $(APP)

wheel: .venv/dev-installed
	$(BIN)/python -m build --wheel

docs: .venv/dev-installed
	$(BIN)/python -m devtools.reference

benchmark: .venv/dev-installed
	$(BIN)/python -m benchmarks $(ARGS)

# Needs uv. The file pins versions for every platform, and holds no addresses.
lock:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --no-header \
		--no-annotate --quiet --output-file constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/dev-installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch $@ .venv/installed

$(NODE_MODULES): frontend/package-lock.json
	cd frontend && npm ci --include=dev --no-audit --no-fund --loglevel=error

$(APP): $(NODE_MODULES) $(APP_SOURCES)
	cd frontend && npm run build

$(CLIENT): .venv/dev-installed $(NODE_MODULES) $(shell find backend -name '*.py')
	$(BIN)/python -m devtools.openapi > frontend/openapi.json
	cd frontend && npm run client
