# `make demo` and `make test` need only Rust: scripts/nats-server provides the server.

# Where no server can be had, the demo runs in process and the tests that need one skip.
WITH_SERVER = VPPFLOW_NATS_SERVER="$$(scripts/nats-server)"
# The dev profile optimises what is slow to run, and builds in a fraction of the time of a release.
VPPFLOW = cargo run --locked --quiet --
MONTH = $(if $(PRICES),--prices "$(PRICES)") $(if $(MARKET),--market "$(MARKET)")

.PHONY: demo console live dev quick test chaos fuzz bench lint lint-python schemas reference formats build dist

demo: build ## Play a month; MARKET=de-lu plays a German one with reserve, and PRICES=FILE your own prices
	@$(WITH_SERVER) $(VPPFLOW) demo $(MONTH)

console: build ## Play that month, and leave the console open on it
	@$(WITH_SERVER) $(VPPFLOW) demo --serve $(MONTH)

live: build ## Run a live pool on simulated devices, and watch the fleet cover for a battery that trips
	@$(WITH_SERVER) $(VPPFLOW) demo --live

dev: build ## Run a local server, a worker and the console
	@$(WITH_SERVER) $(VPPFLOW) dev

build:
	@cargo build --locked

dist: ## Pack a release archive into target/dist
	@cargo build --release --locked
	@scripts/dist "$${CARGO_TARGET_DIR:-target}/release/vppflow" target/dist

quick: ## Run the rules' own tests and the scenarios, with no server
	cargo test --workspace --locked --quiet --lib --test architecture --test chain
	cargo test --workspace --locked --quiet --test scenarios in_process

# nextest keeps both cores busy across test programs. It hides what passing tests say, skips too.
NEXTEST = $(shell cargo nextest --version 2>/dev/null)
SKIPS = $(CURDIR)/.cache/skips

test: .cache/python/installed ## Run every test
ifeq ($(NEXTEST),)
	$(WITH_SERVER) cargo test --workspace --locked --no-fail-fast
else
	@mkdir -p .cache && : >"$(SKIPS)"
	$(WITH_SERVER) VPPFLOW_SKIPS="$(SKIPS)" cargo nextest run --workspace --locked; \
		status=$$?; cat "$(SKIPS)"; exit $$status
endif

chaos: ## Run the chaos tests on 100,000 inputs; VPPFLOW_CHAOS_SEED=N repeats a run
	$(WITH_SERVER) VPPFLOW_CHAOS_INPUTS=100000 cargo test --release --locked --test chaos -- --nocapture

fuzz: ## Fuzz each group of parsers for 3 minutes; ONLY=tables picks one, and MINUTES=N sets the time
	scripts/fuzz $(or $(MINUTES),3) $(ONLY)

lint: lint-python ## Check formatting and lints
	cargo fmt --all --check
	rustfmt --check --edition 2024 fuzz/src/main.rs
	cargo clippy --workspace --all-targets --locked -- -D warnings

PYTHON = .cache/python/bin/python
PYTHON_DIRS = examples/python tests/devices/peers

lint-python: .cache/python/installed
	$(PYTHON) -m pip install --quiet --disable-pip-version-check 'mypy>=2.5,<2.6' 'ruff>=0.17,<0.18'
	$(PYTHON) -m ruff format --no-cache --check $(PYTHON_DIRS)
	$(PYTHON) -m ruff check --no-cache $(PYTHON_DIRS)
	$(PYTHON) -m mypy --strict --cache-dir .cache/mypy $(PYTHON_DIRS)

# Where this fails, the tests that need Python skip.
.cache/python/installed: $(PYTHON_DIRS:%=%/requirements.txt)
	python3 -m venv --clear $(@D) && $(PYTHON) -m pip install --quiet --disable-pip-version-check $(^:%=-r %) \
		&& touch $@ || rm -rf $(@D)

schemas: ## Generate schemas/ again
	rm -rf schemas
	cargo run --locked --quiet -- schemas schemas

reference: ## Generate the reference pages of docs/ again
	VPPFLOW_WRITE_REFERENCE=1 cargo test --workspace --locked --test cli docs::reference

formats: ## Add the archive of a new version of the stored formats: make formats VERSION=2
	$(WITH_SERVER) VPPFLOW_WRITE_FORMATS=tests/formats/$(or $(VERSION),$(error Give VERSION)).zip \
		cargo test --locked --test cli formats::writing

# Its judge of dispatch needs highspy. Without either, the benchmark says what it leaves out.
ORACLE = $(wildcard ../shared/tools/dispatch_oracle.py)

bench: $(if $(ORACLE),.cache/oracle) ## Measure speed against its targets; ONLY=latency,history picks parts
	ulimit -n "$$(ulimit -Hn)"; $(WITH_SERVER) cargo bench --locked --bench speed -- $(ONLY) $(if $(POOLS),--history-pools $(POOLS))

.cache/oracle:
	python3 -m venv $@ && $@/bin/pip install --quiet 'highspy>=1.16,<2' || rm -rf $@
