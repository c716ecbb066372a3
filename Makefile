# make run    train on bigfish for a few minutes; ARGS="..." replaces the flags
# make test   run every test but the slow ones
# make help   list the rest

PYTHON ?= python3
ARGS ?= --env bigfish --num-levels 1 --steps 200k --target-every 1600 --adam-epsilon 1e-6

CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/dqn
DQN_RUNTIME ?= $(CACHE)/$(shell cat internal/native/pins.txt)
CUDA ?= $(if $(wildcard /dev/nvidiactl /dev/dxg),1,0)

# Go compiles gotch again, for minutes, whenever one of these flags changes, so none mentions the
# checkout. -gtoggle cancels the -g that gotch appends, which slows every link.
TORCH := $(DQN_RUNTIME)/torch
NATIVE := DQN_RUNTIME="$(DQN_RUNTIME)" CGO_ENABLED=1 \
	CGO_CXXFLAGS="-O2 -g -gtoggle -w '-I$(TORCH)/include' '-I$(TORCH)/include/torch/csrc/api/include' -include '$(DQN_RUNTIME)/gotch/compat.h'" \
	CGO_LDFLAGS="'-L$(DQN_RUNTIME)/gotch' '-L$(TORCH)/lib' '-Wl,-rpath,$(TORCH)/lib'"
GOTCH := github.com/sugarme/gotch/libtch

# A build outside a git checkout has no revision to record.
VCS := -buildvcs=$(if $(shell git rev-parse --verify --quiet HEAD 2>/dev/null),true,false)

.PHONY: run build runtime test test-learning test-pytorch lint env help

run: build ## train on bigfish for a few minutes
	DQN_RUNTIME="$(DQN_RUNTIME)" bin/dqn $(ARGS)

build: runtime ## build bin/dqn
	@$(NATIVE) go build $(VCS) -tags libtorch -o bin/dqn ./cmd/dqn

test: build ## run every test but the slow ones
	@$(NATIVE) go test -tags libtorch -timeout 20m ./...

runtime: ## fetch libtorch and Procgen, and compile gotch; CUDA=1 adds the GPU libraries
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
