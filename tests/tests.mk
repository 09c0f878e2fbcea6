# The demo, the tests, the checks of style and the benchmarks.
.PHONY: test-programs run-demo run-tests run-accept run-bench

# Set-up may install what the build's flags depend on, so the rest is a make of its own.
JOBS = -j$(shell nproc)
demo test accept bench:
	@tools/setup/install $@
	@$(MAKE) $(JOBS) run-$(patsubst test,tests,$@)

# ---- Known-answer programs, built as a scientist would ----

MPIS := mpich openmpi
PLAIN := -O2 -g -I. $(WARNINGS)
P := build/programs
TEST_PROGRAMS := $(foreach mpi,$(MPIS),$(addprefix $(P)/,$(addsuffix .$(mpi), \
                     planted catalogue courses rapid endings throwing vectors fortran) timer.$(mpi).so)) \
                 $(addprefix $(P)/,planted.so planted.no-plt planted.stripped loader library shmem)

FRAME := tests/programs/truth.h tests/programs/scenario.h

define programs_for
$(P)/%.$(1): tests/programs/%.c $(FRAME) | $(P)
	@mpicc.$(1) $(PLAIN) -o $$@ $$<
$(P)/%.$(1).so: tests/programs/%.c $(FRAME) | $(P)
	@mpicc.$(1) $(PLAIN) -shared -fPIC -o $$@ $$<
$(P)/%.$(1): tests/programs/%.cpp $(FRAME) | $(P)
	@mpicxx.$(1) $(PLAIN) -o $$@ $$<
$(P)/%.$(1): tests/programs/%.f90 | $(P)
	@mkdir -p $$@.modules; mpif90.$(1) -O2 -g -Wall -Werror -fno-inline -J $$@.modules -o $$@ $$<
endef
$(foreach mpi,$(MPIS),$(eval $(call programs_for,$(mpi))))

$(P):
	@mkdir -p $@
$(P)/planted.so: $(P)/planted.mpich.so
	@cp $< $@
$(P)/planted.no-plt: tests/programs/planted.c $(FRAME) | $(P)
	@mpicc.mpich $(PLAIN) -fno-plt -no-pie -fcf-protection -o $@ $<
$(P)/planted.stripped: $(P)/planted.mpich
	@strip -o $@ $<
$(P)/start_caliper.so: tests/programs/start_caliper.c | $(P)
	@$(CC) $(PLAIN) -shared -fPIC -o $@ $<
$(P)/library: tests/programs/library.c $(P)/library.mpich.so
	@mpicc.mpich $(PLAIN) -fPIE -o $@ $< $(abspath $(P)/library.mpich.so)
$(P)/shmem: tests/programs/shmem.c $(FRAME) | $(P)
	@oshcc $(PLAIN) -o $@ $<
$(P)/loader: tests/programs/loader.c | $(P)
	@$(CC) $(PLAIN) -o $@ $<

# Under sudo the job runs as the caller, who may not be able to write into build/.
run-demo: all $(P)/planted.mpich
	@folder=$$(mktemp -d) && chmod 777 $$folder && cp $(P)/planted.mpich $$folder/ && cd $$folder && \
	    $(abspath $(BUILD))/bin/apa run -o demo.apa -- mpiexec.mpich -n 2 ./planted.mpich halo >/dev/null && \
	    cp demo.apa $(abspath $(BUILD))/ && rm -r $$folder && \
	    echo "See it again with: $(BUILD)/bin/apa report $(BUILD)/demo.apa"

# ---- Suites and benchmarks ----

RUNNER := $(BUILD)/tests/runner
BENCH := $(BUILD)/tests/bench
TEST_FLAGS := -DAPA_SOURCE='"$(CURDIR)"'
$(BUILD)/obj/tests/%.o: INCLUDES += $(TEST_FLAGS)

$(RUNNER): $(call objects,$(wildcard tests/support/*.c tests/unit/*.c tests/system/*.c tests/accept/*.c)) $(LIBRARY)
$(BENCH): $(call objects,tests/support/command.c tests/support/sketch.c $(wildcard tests/bench/*.c)) $(LIBRARY)
$(RUNNER) $(BENCH):
	@mkdir -p $(@D); echo "LINK $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) $(shell pkg-config --libs check)

test-programs: all $(RUNNER) $(TEST_PROGRAMS)

# The sanitizers slow apa's start, so known answers run without them, and every other test with both.
SANITIZED := build/sanitized
run-tests: test-programs
	@$(MAKE) BUILD=$(SANITIZED) test-programs \
	    CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all'
	$(RUNNER) unit system
	G_SLICE=always-malloc CK_EXCLUDE_TAGS='known_answers catalogue courses' \
	    $(SANITIZED)/tests/runner unit system

run-accept: test-programs
	$(RUNNER) accept

run-bench: all $(BENCH) $(P)/rapid.openmpi $(P)/start_caliper.so
	@$(BENCH)

# ---- Style ----

C_FILES = $(shell find bpf kb aggregator user tools tests -name '*.[ch]' -o -name '*.cpp')
SCRIPTS = .ci/run tools/setup/install tools/setup/libperf
TIDIED = $(patsubst %,build/tidy/%.done,$(filter %.c %.cpp,$(C_FILES)))

lint: $(TIDIED)
	clang-format --dry-run --Werror $(C_FILES)
	shellcheck $(SCRIPTS)

TIDY_FLAGS = $(INCLUDES) $(TEST_FLAGS)
build/tidy/bpf/%: TIDY_FLAGS = $(BPF_FLAGS)
build/tidy/tests/programs/%: TIDY_FLAGS = -I. $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I mpich))
build/tidy/tests/programs/shmem.%: TIDY_FLAGS = -I. $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I ompi))
build/tidy/%.done: % .clang-tidy $(filter %.h,$(C_FILES)) | $(GENERATED) $(PERF_BUILT)
	@mkdir -p $(@D); echo "TIDY $<"
	@clang-tidy --quiet $< -- $(TIDY_FLAGS) 2>/dev/null && touch $@
