# Each target makes the environment that it needs. Python 3.11 to 3.14 and make are enough.
PYTHON ?= python3
PORT ?= 9092
WORKERS ?= 2

DEMO := .venv-demo/bin
DEV := .venv/bin
NLI := .venv-nli/bin
AGENTS := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0

.PHONY: demo test lint coverage docs dist kafka test-vllm test-nli test-registry test-kubernetes test-agents faults bench

demo: .venv-demo/installed
	$(DEMO)/errata demo

test: .venv/installed
	$(DEV)/pytest -q -n $(WORKERS) --dist loadfile $(ARGS)

lint: .venv/installed
	$(DEV)/ruff check .
	$(DEV)/ruff format --check .
	$(DEV)/mypy
	$(DEV)/lint-imports

coverage: .venv/installed
	$(DEV)/coverage erase
	COVERAGE_FILE=$(CURDIR)/.coverage $(DEV)/coverage run -m pytest -q -n $(WORKERS) --dist loadfile
	$(DEV)/coverage combine -q
	$(DEV)/coverage report --skip-covered --fail-under 90

docs: .venv/installed
	$(DEV)/python -m tests.manual.reference

dist: .venv/installed
	$(DEV)/python deploy/wheels.py dist

kafka: .venv/installed
	$(DEV)/python -m tests.support.kafka_broker $(PORT)

test-vllm: .venv/installed
	$(DEV)/pytest -q -m vllm

test-nli: .venv-nli/installed
	$(NLI)/pytest -q -m nli

test-registry: .venv/installed
	$(DEV)/pytest -q -m registry tests/streams/kafka

test-kubernetes: .venv/installed
	$(DEV)/pytest -q -m kubernetes tests/deploy

test-agents: .venv/installed
	npm install --silent --no-save --prefix .venv-agents $(AGENTS)
	node .venv-agents/node_modules/@anthropic-ai/claude-code/install.cjs
	PATH="$(CURDIR)/.venv-agents/node_modules/.bin:$$PATH" $(DEV)/pytest -q -m agents tests/hooks

faults: .venv/installed
	$(DEV)/python -m tests.faults $(ARGS)

bench: .venv/installed
	$(DEV)/python -m benchmarks $(ARGS)

.venv/installed: EXTRAS := [test,lint]
.venv-nli/installed: EXTRAS := [test,nli]
%/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $*
	$*/bin/python -m pip install --quiet --constraint constraints.txt --editable '.$(EXTRAS)'
	touch $@
