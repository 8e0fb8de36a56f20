# The targets that run otis: demo, test, test-slurm, sanitize and bench.

# Open MPI on this machine alone: over shared memory and loopback, with more ranks than cores if
# need be, and also in a container, which runs as root and may forbid reading another process.
LOCAL_MPI = OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
            OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader \
            OMPI_MCA_osc=sm,pt2pt OMPI_MCA_oob_tcp_if_include=lo \
            OMPI_MCA_btl_vader_single_copy_mechanism=none

.PHONY: demo test test-programs test-slurm sanitize bench

DEMO = $(BUILD)/demo

demo: $(BUILD)/otis
	@mkdir -p $(DEMO)
	@$(LOCAL_MPI) sh -exc ' \
	    $< generate sbm -o $(DEMO)/graphs.h5 --overwrite; \
	    mpirun -n 2 $< pairwise $(DEMO)/graphs.h5 --metric fgw -o $(DEMO)/fgw.h5 --overwrite; \
	    mpirun -n 2 $< verify $(DEMO)/fgw.h5'

# make test [DATA=FOLDER] [TESTS='tests/cli/verify.t build/tests/solvers/test_simplex']
#           [PROVE_FLAGS=-v]
TEST_PROGRAMS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/*/test_*.c))
TESTS ?= $(wildcard tests/cli/*.t) tests/jobs/pbs.t $(TEST_PROGRAMS)
PROVE_FLAGS ?= --jobs 2 --timer --failures

$(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(call objects,$(wildcard tests/support/*.c)) \
                  $(BUILD)/libdriver.a $(BUILD)/libotis.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(shell $(PKG_CONFIG) --libs cmocka) $(DRIVER_LIBS) -o $@

test-programs: $(TEST_PROGRAMS)

test: $(BUILD)/otis $(filter $(TEST_PROGRAMS),$(TESTS))
	@$(LOCAL_MPI) OTIS=$(abspath $<) $(if $(DATA),DATA=$(abspath $(DATA))) \
	    prove --exec tests/run-test.sh $(PROVE_FLAGS) $(TESTS)

test-slurm: $(BUILD)/otis
	@make/apt-install.sh $(SLURM_PACKAGES)
	@tests/jobs/with-slurm.sh env $(LOCAL_MPI) OTIS=$(abspath $<) \
	    prove --exec tests/run-test.sh $(PROVE_FLAGS) tests/jobs/slurm.t

# A report ends the program with a status that otis itself never uses.
SANITIZE_CFLAGS = -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined \
                  -fno-sanitize-recover=all
SANITIZE_OPTIONS = ASAN_OPTIONS=exitcode=99:allocator_may_return_null=1 \
                   UBSAN_OPTIONS=exitcode=99:print_stacktrace=1 \
                   LSAN_OPTIONS=suppressions=$(abspath tests/leaks.supp):print_suppressions=0

sanitize: | $(DEPS_FIRST)
	$(SANITIZE_OPTIONS) $(MAKE) BUILD=$(BUILD)/sanitize CFLAGS='$(SANITIZE_CFLAGS)' test

# make bench DATA=FOLDER [BENCH='MUTAG BZR --repeats 5'] [PEER=ENVIRONMENT]
bench: $(BUILD)/otis $(BUILD)/dispatch $(PEER)/bin/python
	@$(LOCAL_MPI) $(PEER)/bin/python -m experiments.bench --otis $< $(DATA:%=--data %) $(BENCH)
