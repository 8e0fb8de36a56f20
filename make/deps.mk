# What otis needs from outside: Debian 12's packages, and conda-forge's where Debian has none.

BUILD_PACKAGES = build-essential pkg-config openmpi-bin libopenmpi-dev libhdf5-openmpi-dev \
                 libpetsc-real-dev libglpk-dev libopenblas-dev liblapacke-dev libpopt-dev \
                 libxxhash-dev libyaml-dev libsvm-dev
TEST_PACKAGES = libcmocka-dev perl python3 python3-h5py python3-numpy time
SLURM_PACKAGES = slurmctld slurmd slurm-client iproute2
LINT_PACKAGES = clang-format clang-tidy libomp-dev shellcheck

.PHONY: deps lint-deps
deps:
	@make/apt-install.sh $(BUILD_PACKAGES) $(TEST_PACKAGES)

lint-deps: deps
	@make/apt-install.sh $(LINT_PACKAGES)

# Either variable may name an existing environment that holds the same packages.
MICROMAMBA ?= micromamba
PEER ?= $(BUILD)/conda/peer
LINTERS ?= $(BUILD)/conda/linters
CONDA_PACKAGES_peer = pot=0.9.6 h5py
CONDA_PACKAGES_linters = ruff=0.16 mypy=1.20 numpy

$(BUILD)/conda/%/bin/python:
	$(MICROMAMBA) create --yes --quiet --prefix $(abspath $(BUILD)/conda/$*) \
	    --override-channels --channel conda-forge python=3.12 $(CONDA_PACKAGES_$*)
