# make run    train the default agent on bigfish, in about 5 min; ARGS="..." replaces the flags
# make test   run every test but the slow ones
# make help   list the rest

PYTHON ?= python3
PREFIX ?= $(HOME)/.local
ARGS ?= --env bigfish --multi-step 3

CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/dqn
DQN_RUNTIME ?= $(CACHE)/$(shell cat internal/host/pins.txt)
CUDA ?= auto

# Go compiles gotch again, for minutes, whenever one of the flags in cgo.txt changes, so none mentions
# the checkout. -gtoggle cancels the -g that gotch appends, which slows every link.
NATIVE := DQN_RUNTIME="$(DQN_RUNTIME)" CGO_ENABLED=1 $(subst @RUNTIME@,$(DQN_RUNTIME),$(shell cat internal/host/cgo.txt))
LOADED := DQN_RUNTIME="$(DQN_RUNTIME)" LD_LIBRARY_PATH="$(DQN_RUNTIME)/torch/lib$${LD_LIBRARY_PATH:+:$$LD_LIBRARY_PATH}"
AGENTS := dqn pqn pg sac auxiliary
GOTCH := github.com/sugarme/gotch/libtch

# A build outside a git checkout has no revision to record.
VCS := -buildvcs=$(if $(shell git rev-parse --verify --quiet HEAD 2>/dev/null),true,false)

PEERS ?= $(CACHE)/tools/pytorch/bin/python
PEER_PACKAGES := torch==2.11.0 numpy==2.4.6 safetensors==0.8.0 stable-baselines3==2.9.2 \
	ale-py==0.12.1 gymnasium==1.4.0 opencv-python-headless==5.1.0.95 \
	sbx-rl==0.28.0 jax==0.10.2 rltools==2.2.1 mkl==2026.2.2 mkl-include==2026.2.2

GOLANGCI_VERSION := v2.15.0
GOLANGCI := $(CACHE)/tools/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint

# $(call venv,NAME,PACKAGES) makes $(CACHE)/tools/NAME a Python environment with those packages.
venv = dir="$(CACHE)/tools/$(1)"; [ "$$(cat "$$dir/packages" 2>/dev/null)" = "$(2)" ] || { \
	echo "dqn: installing $(2) into $$dir" >&2 && $(PYTHON) -m venv "$$dir" && \
	"$$dir/bin/pip" install --quiet --disable-pip-version-check $(2) && echo "$(2)" >"$$dir/packages"; }

.PHONY: run build runtime test test-race test-kills test-learning test-control test-envs test-pytorch test-papers test-slurm test-gpu bench bench-atari prebuilt pack-gpu peers install dist lint env help

run: build ## train the default agent on bigfish (about 5 min)
	DQN_RUNTIME="$(DQN_RUNTIME)" bin/dqn $(ARGS)

# The binary looks for libtorch where an installation has it, and then in the runtime. go-nvml needs lazy binding.
build: runtime ## build bin/dqn
	@$(NATIVE) go build $(VCS) -tags libtorch -ldflags '-extldflags=-Wl,-z,lazy -r $$ORIGIN/../lib/dqn/torch/lib' -o bin/dqn ./cmd/dqn

test: build ## run every test but the slow ones
	@$(call venv,pandas,pandas==2.3.3)
	@grep -qw avx512f /proc/cpuinfo || echo "dqn: this processor lacks AVX-512, so the tests of those kernels are skipped" >&2
	@grep -qw avx512_bf16 /proc/cpuinfo && grep -q AuthenticAMD /proc/cpuinfo || echo "dqn: our kernels use no bfloat16 on this processor, so the test of those is skipped" >&2
	@grep -qw avx2 /proc/cpuinfo || echo "dqn: this processor lacks AVX2, so the tests of all our kernels are skipped" >&2
	@$(NATIVE) go test -tags libtorch -vet=off -timeout 20m ./...

test-race: ## under the race detector, run the tests of what works in parallel; RACE=./... runs all that need no runtime
	go test -race -vet=off $(or $(RACE),./envwrap ./replay ./internal/sweep/status ./internal/sweep)
	$(if $(RACE),,go test -race -vet=off ./internal/train -run 'WhateverTheThreads|AResumedRunEquals|WithinAVectorStep|BranchWithNoChange')

test-kills: build ## kill 250 random runs twice each, by signal, dead worker and full disk, and compare them with unbroken ones (about 30 min)
	@$(NATIVE) go test -tags libtorch,slow -timeout 3h -count 1 -v -run TestFiveHundredKills ./internal/cli

test-learning: build ## learn a level of bigfish on three seeds, and some tasks with odd actions (about 8 min on two cores)
	@$(NATIVE) go test -tags libtorch,slow -timeout 2h -count 1 -v -run TestLearns ./internal/cli ./internal/train

test-control: build ## every agent on its defaults, on CartPole, Acrobot or Pendulum (about 30 min on two cores)
	@$(NATIVE) go test -tags libtorch,slow -timeout 2h -count 1 -v -run TestControl ./internal/cli

test-envs: build ## add MuJoCo, Box2D, MinAtar, MiniGrid and highway-env to the runtime, and train on them (about 10 min)
	@$(NATIVE) go test -tags libtorch,slow -timeout 1h -count 1 -v -run TestRealPackages ./internal/cli

test-pytorch: build peers ## compare exported weights and the reference values with PyTorch
	@$(NATIVE) DQN_PYTORCH="$(PEERS)" go test -tags libtorch,slow -timeout 1h -count 1 -v -run PyTorch ./internal/agents/... ./internal/torch

test-papers: ## compile a report's LaTeX (needs pdflatex, booktabs and pdftotext), and follow a log into W&B offline
	@$(call venv,wandb,wandb==0.32.0)
	DQN_WANDB="$(CACHE)/tools/wandb/bin/python" go test -tags slow -count 1 -v -run TestPaper ./internal/report

test-slurm: build ## run a sweep through a private Slurm on this machine, and compare it with a local one
	@$(NATIVE) scripts/with_slurm.sh go test -tags libtorch,slow -timeout 30m -count 1 -v -run TestSlurm ./internal/cli

test-gpu: $(if $(PREBUILT),,prebuilt) ## test the CUDA path; PREBUILT=1 builds and fetches nothing
	$(LOADED) scripts/test_gpu.sh

bench: $(if $(PREBUILT),,build peers) ## time dqn beside its fastest peers (about 25 min); BENCH="--device cuda paper"
	$(LOADED) "$(PEERS)" -B scripts/bench/run.py $(BENCH)

bench-atari: runtime ## time an Atari step in our worker, in ALE's vector interface and in the emulator alone (half a minute)
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 "$(DQN_RUNTIME)/python/bin/python" -B scripts/bench/atari.py $(BENCH)

prebuilt: build ## build what test-gpu and bench run, for a machine without Go or a network
	@$(NATIVE) go test -tags libtorch,gpu -c -o bin/ $(AGENTS:%=./internal/agents/%) ./internal/train

pack-gpu: prebuilt ## pack those into dist/dqn-gpu.tar.xz, for a machine that has only PyTorch
	@scripts/pack_gpu.sh "$(DQN_RUNTIME)" dist/dqn-gpu.tar.xz

peers: ## install PyTorch, Stable-Baselines3, SBX and RLtools (7 GB)
	@$(call venv,pytorch,$(PEER_PACKAGES))

install: build ## install dqn and its runtime under PREFIX (~/.local); the checkout can then go
	@scripts/copy_dqn.sh bin/dqn "$(DQN_RUNTIME)" "$(DESTDIR)$(PREFIX)"
	@echo "dqn: installed as $(DESTDIR)$(PREFIX)/bin/dqn" >&2

dist: build ## pack dist/dqn.tar.gz, which installs without Go or a compiler
	@rm -rf dist && scripts/copy_dqn.sh bin/dqn "$(DQN_RUNTIME)" dist/dqn --exclude=./python --exclude=./installed/python
	@mkdir dist/dqn/scripts && cp scripts/copy_dqn.sh scripts/provision.py scripts/prerequisites.py scripts/wheels.py dist/dqn/scripts
	@cp -R README.md CHANGELOG.md LICENSE docs scripts/install.sh dist/dqn && cp -R --parents experiments/specs experiments/recipes dist/dqn
	@sed -i 's|](\.\./\([^)]*\.go\))|](../lib/dqn/src/\1)|g' dist/dqn/docs/*.md
	tar -C dist -czf dist/dqn.tar.gz dqn && rm -rf dist/dqn

lint: runtime ## gofmt and golangci-lint, which includes go vet, with and without libtorch; ruff and mypy
	@[ -x "$(GOLANGCI)" ] || { echo "dqn: building golangci-lint; this happens once: about 3 min" >&2; \
		GOBIN="$(patsubst %/golangci-lint,%,$(GOLANGCI))" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION); }
	@$(call venv,lint,ruff==0.17.8 mypy==2.5.0)
	@unformatted="$$(gofmt -l .)"; [ -z "$$unformatted" ] || { echo "gofmt would change: $$unformatted" >&2; exit 1; }
	"$(GOLANGCI)" run --allow-serial-runners
	@$(NATIVE) "$(GOLANGCI)" run --allow-serial-runners --build-tags libtorch,slow,gpu
	"$(CACHE)/tools/lint/bin/ruff" check .
	"$(CACHE)/tools/lint/bin/ruff" format --check .
	"$(CACHE)/tools/lint/bin/mypy" scripts experiments envwrap/gym/*.py envwrap/gym/dqn_worker

runtime: ## fetch libtorch, Procgen and ale-py, and compile gotch; CUDA=1 adds the GPU libraries
	@command -v $(PYTHON) >/dev/null || { echo "dqn: missing prerequisite: $(PYTHON) with pip (Debian: python3-pip)" >&2; exit 1; }
	@$(PYTHON) -B scripts/provision.py --cuda $(CUDA) "$(DQN_RUNTIME)"
	@if [ "$$($(NATIVE) go list -f '{{.Stale}}' $(GOTCH))" != false ]; then \
		echo "dqn: compiling gotch; this happens once: about 3 min and 2 GB of memory" >&2; \
		$(NATIVE) go build $(GOTCH); fi

env: ## print the variables that go commands need with -tags libtorch: eval "$(make -s env)"
	$(info export $(NATIVE))
	@:

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /make \1\t/p' Makefile | expand -t 22
