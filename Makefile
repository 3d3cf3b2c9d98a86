PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
# embedded, or production: PostgreSQL, Redis and separate workers
RUNTIME ?= embedded

.PHONY: install demo run test lint

install: .venv/installed

# Extras are added by the targets that need them.
.venv/installed: .python-version requirements.txt pyproject.toml
	@command -v $(PYTHON) >/dev/null || { echo "musicrec needs $(PYTHON). If it is elsewhere: make PYTHON=its/path"; exit 1; }
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-%: .venv/installed
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@

demo: install
	$(BIN)/python manage.py serve --demo $(ARGS)

run: install
	$(BIN)/python manage.py serve $(ARGS)

test: .venv/installed-test
	$(BIN)/python -m pytest --runtime=$(RUNTIME) --numprocesses=auto --maxprocesses=4 --dist=loadfile $(ARGS)

lint: export MUSICREC_DATA_DIR = .venv/lint-data
lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
