# Everything is installed into .venv. Only Python 3.11+ and Rust need to be there already.
PYTHON ?= python3
# The Cargo profile of the extension module: `make develop PROFILE=dev` rebuilds faster.
PROFILE ?= release

export VIRTUAL_ENV := $(CURDIR)/.venv
export PATH := $(VIRTUAL_ENV)/bin:$(PATH)
BIN := $(VIRTUAL_ENV)/bin

.PHONY: demo develop test test-full lint wheel oldest lock

demo: develop
	$(BIN)/python examples/orbits.py

develop: .venv/installed
	$(BIN)/maturin develop --uv --quiet --profile $(PROFILE)

test: develop
	cargo test --locked --quiet -p eqsift-core
	$(BIN)/pytest -q -m "not full"

# Also needs the programs that .ci/install-programs lists.
test-full: test
	$(BIN)/uv pip install --quiet --group full
	$(BIN)/pytest -q -m full

lint: .venv/installed
	cargo fmt --all --check
	cargo clippy --locked --quiet --workspace --all-targets -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --locked --quiet --no-deps -p eqsift-core
	$(BIN)/ruff format --check --quiet
	$(BIN)/ruff check --quiet
	$(BIN)/mypy

# Needs qemu-user on x86-64 Linux.
wheel: .venv/installed
	.ci/wheel

# Tests that wheel with the oldest versions that pyproject.toml admits.
oldest: wheel
	.ci/oldest

# Run after changing a dependency in pyproject.toml.
lock: | .venv/bin/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra test --group dev pyproject.toml -o requirements.lock

.venv/bin/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/installed: requirements.lock | .venv/bin/uv
	$(BIN)/uv pip install --quiet --compile-bytecode -r requirements.lock
	touch $@
