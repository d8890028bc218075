PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
TORCH := torch==2.16.0
CPU_INDEX := https://download.pytorch.org/whl/cpu

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/glotfit compare examples/reviews.csv --encoders minilm --out demo-run
	$(BIN)/glotfit predict demo-run/model examples/new.csv

test: .venv/installed-dev
	$(BIN)/pytest -q

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# On Linux, PyPI's torch brings gigabytes of CUDA. With no GPU, take the CPU build: from pip's own
# sources if they have it, and else from PyTorch's index.
.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	if [ "$$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then \
		$(BIN)/pip install -q "$(TORCH)+cpu" 2>/dev/null \
		|| $(BIN)/pip install -q "$(TORCH)" --index-url $(CPU_INDEX) \
		|| $(BIN)/pip install -q "$(TORCH)"; \
	fi
	$(BIN)/pip install -q -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install -q -e ".[dev]"
	touch $@
