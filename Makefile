# `make` builds build/otis and build/libotis.{a,so}. README.md lists the other targets.

BUILD ?= build
CFLAGS ?= -O3 -g
PKG_CONFIG ?= pkg-config
HDF5_PACKAGE ?= $(shell $(PKG_CONFIG) --exists hdf5-openmpi && echo hdf5-openmpi || echo hdf5)
# Optional: without it there is no `otis sweep`.
YAML_PACKAGE ?= $(shell $(PKG_CONFIG) --exists yaml-0.1 && echo yaml-0.1)

LIBRARY_PACKAGES = libxxhash
DRIVER_PACKAGES = $(LIBRARY_PACKAGES) ompi-c $(HDF5_PACKAGE) popt $(YAML_PACKAGE)
# Loaded at first use, not linked. Any library that has LAPACKE and BLAS will do.
LAPACKE_LIBRARY ?= $(shell $(PKG_CONFIG) --variable=libdir lapacke)/liblapacke.so.3
# Likewise. It must be built for real numbers, and with the same MPI.
PETSC_PACKAGE ?= PETSc
PETSC_LIBRARY ?= $(firstword $(wildcard $(addprefix \
    $(shell $(PKG_CONFIG) --variable=libdir $(PETSC_PACKAGE))/, \
    $(patsubst -l%,lib%.so,$(shell $(PKG_CONFIG) --libs-only-l $(PETSC_PACKAGE))))))

# Recursive variables, so that pkg-config is asked only after `deps` has run.
INCLUDES = -I. $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(DRIVER_PACKAGES) lapacke))
WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2
# No contraction, so that a formula rounds alike wherever it is compiled; kernels ask for FMA.
OTIS_CFLAGS = -std=c11 -D_GNU_SOURCE -fopenmp -fPIC -fvisibility=hidden -ffp-contract=off \
              -fno-math-errno $(WARNINGS) $(INCLUDES) -DLAPACKE_LIBRARY='"$(LAPACKE_LIBRARY)"'
LIBRARY_LIBS = $(shell $(PKG_CONFIG) --libs $(LIBRARY_PACKAGES)) -fopenmp -ldl -lm
# GLPK and libsvm ship no pkg-config file.
DRIVER_LIBS = $(shell $(PKG_CONFIG) --libs $(DRIVER_PACKAGES)) -lglpk -lsvm -fopenmp -ldl -lm

# Kernels are compiled once per instruction set.
MACHINE := $(shell $(CC) -dumpmachine 2>/dev/null || uname -m)
ISAS = baseline $(if $(filter x86_64%,$(MACHINE)),avx2 avx512)
ISA_FLAGS_avx2 = -mavx2 -mfma -mbmi -mbmi2
ISA_FLAGS_avx512 = $(ISA_FLAGS_avx2) -mavx512f -mavx512dq -mavx512bw -mavx512vl
KERNEL_SOURCES = $(filter-out %/select.c,$(wildcard solvers/kernels/*.c))
KERNEL_OBJECTS = $(foreach isa,$(ISAS),$(KERNEL_SOURCES:%.c=$(BUILD)/obj/%.$(isa).o))

# libotis needs neither MPI, HDF5 nor GLPK; what does belongs to the driver.
DRIVER_SOURCES = $(filter-out experiments/bench/%, \
                   $(wildcard io/*.c framework/driver/*.c experiments/*.c experiments/*/*.c))
LIBRARY_SOURCES = $(filter-out $(KERNEL_SOURCES),$(wildcard core/*.c solvers/*/*.c framework/*.c))
objects = $(1:%.c=$(BUILD)/obj/%.o)
LIBRARY_OBJECTS = $(call objects,$(LIBRARY_SOURCES)) $(KERNEL_OBJECTS)

.PHONY: all clean
.SECONDARY:
all: $(BUILD)/otis $(BUILD)/libotis.a $(BUILD)/libotis.so

# `deps` comes before the other goals that it is named with, also under -j.
DEPS_FIRST = $(filter deps,$(MAKECMDGOALS))

COMPILE = $(CC) $(OTIS_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/obj/%.o: %.c Makefile | $(DEPS_FIRST)
	@mkdir -p $(@D)
	$(COMPILE)

define kernel_rule
$(BUILD)/obj/%.$(1).o: %.c Makefile | $(DEPS_FIRST)
	@mkdir -p $$(@D)
	$$(COMPILE) -DISA=$(1) $(ISA_FLAGS_$(1))
endef
$(foreach isa,$(ISAS),$(eval $(call kernel_rule,$(isa))))

$(BUILD)/obj/io/yaml.o $(BUILD)/obj/io/yaml.tidy: private OTIS_CFLAGS += $(YAML_PACKAGE:%=-DHAVE_YAML)
$(BUILD)/obj/framework/driver/petsc% $(BUILD)/obj/framework/driver/tao%: private OTIS_CFLAGS += \
    $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags-only-I $(PETSC_PACKAGE))) \
    -DPETSC_LIBRARY='"$(PETSC_LIBRARY)"'

$(BUILD)/libotis.a: $(LIBRARY_OBJECTS)
$(BUILD)/libdriver.a: $(call objects,$(DRIVER_SOURCES))
$(BUILD)/%.a:
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/libotis.so: $(LIBRARY_OBJECTS)
	$(CC) -shared $(CFLAGS) $(LDFLAGS) $^ $(LIBRARY_LIBS) -o $@

$(BUILD)/otis: $(call objects,$(wildcard cli/*.c)) $(BUILD)/libdriver.a $(BUILD)/libotis.a
$(BUILD)/dispatch: $(BUILD)/obj/experiments/bench/dispatch.o $(BUILD)/libdriver.a $(BUILD)/libotis.a
$(BUILD)/otis $(BUILD)/dispatch:
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(DRIVER_LIBS) -o $@

clean:
	rm -rf $(BUILD)

include make/deps.mk make/run.mk make/lint.mk

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
