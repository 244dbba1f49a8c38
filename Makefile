PYTHON ?= $(shell command -v python3.11 || command -v python3)
TORCH_CPU_INDEX ?= https://download.pytorch.org/whl/cpu
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet

.PHONY: install demo test lint sample bench clean

install: .venv/.installed

# On Linux, the usual torch brings 2.7 GB of CUDA libraries, which only an NVIDIA GPU can use.
# A CPU build is taken from pip's own indexes if they have one, and else from PyTorch's.
.venv/.created:
	$(PYTHON) -m venv .venv
	$(INSTALL) --upgrade pip
	if [ "$$(uname)" = Linux ] && ! command -v nvidia-smi >/dev/null; then \
	  $(INSTALL) --no-deps torch==2.13.0+cpu 2>/dev/null \
	  || $(INSTALL) --no-deps --retries 1 --timeout 20 --index-url $(TORCH_CPU_INDEX) torch \
	  || echo "No CPU build of torch was found, so the far larger CUDA build is installed."; \
	fi
	touch $@

.venv/.runnable: pyproject.toml .venv/.created
	$(INSTALL) --editable .
	touch $@

.venv/.installed: pyproject.toml .venv/.created
	$(INSTALL) --editable '.[dev]'
	touch $@ .venv/.runnable

demo: .venv/.runnable
	$(BIN)/storyeval demo

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

sample: install
	$(BIN)/python reports/rebuild.py

bench: install
	$(BIN)/python benchmarks/run.py

clean:
	rm -rf .venv storyeval-demo
