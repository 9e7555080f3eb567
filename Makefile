PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/bin
DEMO ?= runs/demo

.PHONY: install demo test test-light lint bench bench-long leaderboard weights

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/accelerate launch --quiet --num_processes 1 --num_machines 1 --mixed_precision no --dynamo_backend no \
		train/bi_encoder.py --data example --fold 1/4 --recipe contrastive --output $(DEMO)/model
	@$(BIN)/python examples/demo_summary.py $(DEMO)/model

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile

test-light: install
	$(BIN)/pytest light/test_install.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

weights: install
	$(BIN)/tracefit refit cm1-subset cm1 gantt cchit infusionpump warc modis dronology \
		easyclinic-en-uc-tc easyclinic-en-uc-id hipaa icebreaker zephyr score-com wide -o tracerank/ranker/weights.json
	$(BIN)/python benchmarks/code_quality.py "$${CODE_DATA:?name the folder of the code sets}" --write-weights

leaderboard: install
	$(BIN)/python benchmarks/leaderboard.py > docs/leaderboard.md

bench: install
	$(BIN)/python benchmarks/suggest_speed.py cchit
	$(BIN)/python benchmarks/evaluate_speed.py
	$(BIN)/python benchmarks/pair_scoring.py
	$(BIN)/python benchmarks/whole_command.py
	$(BIN)/python benchmarks/nested_search.py
	$(BIN)/python benchmarks/training_step.py --stages two-stage:1 two-stage:2 standard:1 linear-probe:1
	$(BIN)/python benchmarks/suggest_speed.py 10000

bench-long: install
	$(BIN)/python benchmarks/reading.py
	$(BIN)/python benchmarks/review_speed.py
	$(BIN)/python benchmarks/reading_prose.py
	$(BIN)/python benchmarks/every_command.py
