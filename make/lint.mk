# `make lint` runs every check and `make format` mends the layout. `make lint-deps` installs the
# tools that Debian has; ruff and mypy install themselves.

SOURCE_FOLDERS = $(wildcard cli core experiments framework include io solvers tests)
C_FILES = $(shell find $(SOURCE_FOLDERS) -name '*.[ch]')
SHELL_FILES = .ci/run $(shell find .ci make tests -name '*.sh') $(wildcard jobs/*.slurm jobs/*.pbs)
CHECKS = lint-format lint-tidy lint-warnings lint-shell lint-python lint-includes

.PHONY: lint format $(CHECKS)
lint: $(CHECKS)

format: $(LINTERS)/bin/python
	clang-format -i $(C_FILES)
	$(LINTERS)/bin/ruff check --select I --fix --quiet
	$(LINTERS)/bin/ruff format

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

# A stamp depends on the object, and so on every header that the source includes.
TIDY_SOURCES = $(filter-out $(KERNEL_SOURCES),$(filter %.c,$(C_FILES)))
lint-tidy: $(TIDY_SOURCES:%.c=$(BUILD)/obj/%.tidy) $(KERNEL_OBJECTS:.o=.tidy)

tidy_isa = $(patsubst .%,%,$(suffix $*))
$(BUILD)/obj/%.tidy: $(BUILD)/obj/%.o .clang-tidy
	@echo clang-tidy $*
	@clang-tidy --quiet $(basename $*).c -- $(OTIS_CFLAGS) -fno-caret-diagnostics \
	    $(tidy_isa:%=-DISA=%) $(ISA_FLAGS_$(tidy_isa))
	@touch $@

lint-warnings:
	$(MAKE) BUILD=$(BUILD)/werror CFLAGS='$(CFLAGS) -Werror' all test-programs

lint-shell:
	shellcheck $(SHELL_FILES)

lint-python: $(LINTERS)/bin/python
	$(LINTERS)/bin/ruff check
	$(LINTERS)/bin/ruff format --check
	$(LINTERS)/bin/mypy

lint-includes:
	@awk -f .ci/includes.awk $(filter-out tests/%,$(C_FILES))
