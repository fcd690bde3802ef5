PYTHON ?= python3
BIN := .venv/bin
# It runs outside the checkout, where .python-version would make pyenv's python3 fail without 3.14.
INSTALL := cd .. && $(PYTHON) "$(CURDIR)/start.py" --install

.PHONY: run test lint lint-js install install-dev clean

run: install
	$(BIN)/paarvai $(ARGS)

test: install-dev
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The linter, type check and unit tests of the JavaScript. Only this target needs Node.js.
lint-js:
	npm install --no-audit --no-fund
	npm run check

install:
	@$(INSTALL)

install-dev:
	@$(INSTALL) dev

# The workspace in store/ is never removed.
clean:
	rm -rf .venv .uv node_modules build dist .*_cache .hypothesis
