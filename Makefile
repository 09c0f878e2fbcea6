# `make` builds build/bin/. README.md tells the other targets.
VERSION := 0.1.0
BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
CLANG ?= clang
BPFTOOL ?= $(firstword $(wildcard /usr/sbin/bpftool) bpftool)

MAKEFLAGS += --no-print-directory
.SUFFIXES:
.DELETE_ON_ERROR:
.PHONY: all setup install clean demo test accept bench lint

# Generated sources and libperf serve the sanitized build too.
GEN := build/gen
LIBPERF := build/libperf

WARNINGS := -Wall -Wextra -Werror -Wshadow -Wformat=2 -Wno-unused-parameter \
            -Wno-missing-field-initializers
PACKAGES := glib-2.0 sqlite3 yaml-0.1 libprotobuf-c jansson libbpf libdw libunwind-generic
ifeq ($(shell pkg-config --exists libperf 2>/dev/null && echo yes),yes)
PERF_LIBS := $(shell pkg-config --libs libperf)
else
PERF_LIBS := $(LIBPERF)/lib/libperf.a
PERF_BUILT := $(PERF_LIBS)
endif
INCLUDES = -std=gnu11 -D_GNU_SOURCE -DAPA_VERSION='"$(VERSION)"' -I. -isystem $(GEN) \
           -isystem $(LIBPERF)/include \
           $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES) 2>/dev/null))
LIBS = -Wl,--as-needed $(PERF_LIBS) $(shell pkg-config --libs $(PACKAGES)) -lZydis -liberty -lm
BPF_FLAGS = -target bpf -mcpu=v3 -std=gnu11 -O2 -g -D__x86_64__ -I. \
            -idirafter /usr/include/$(shell $(CC) -print-multiarch)

PROTOS := aggregator/wire/wire.proto user/reader/reader.proto
GENERATED := $(PROTOS:%.proto=$(GEN)/%.pb-c.h) $(GEN)/bpf/apa.skel.h $(GEN)/kb/engine/facts.sql.inc
.SECONDARY: $(GENERATED) $(PROTOS:%.proto=$(GEN)/%.pb-c.c)
SOURCES := $(shell find kb aggregator user tools -name '*.c')
MAINS := user/main.c $(filter tools/apa/%,$(SOURCES))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
LIBRARY := $(BUILD)/libapa.a
KNOWLEDGE := $(patsubst %,$(BUILD)/share/apa/%,$(shell find kb -name '*.yaml' -o -name '*.json'))
PROGRAMS := $(BUILD)/bin/apa $(BUILD)/bin/apa-agent

all: $(PROGRAMS) $(KNOWLEDGE)

$(BUILD)/bin/apa: $(call objects,$(filter tools/%,$(MAINS))) $(LIBRARY)
$(BUILD)/bin/apa-agent: $(call objects,user/main.c) $(LIBRARY)
$(PROGRAMS):
	@mkdir -p $(@D); echo "LINK $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(LIBRARY): $(call objects,$(filter-out $(MAINS),$(SOURCES)) $(PROTOS:%.proto=$(GEN)/%.pb-c.c))
	@rm -f $@; $(AR) qcs $@ $^

$(BUILD)/obj/%.o: %.c Makefile | $(GENERATED) $(PERF_BUILT)
	@mkdir -p $(@D); echo "CC   $<"
	@$(CC) $(INCLUDES) $(WARNINGS) $(CFLAGS) -MD -MP -c -o $@ $<

$(BUILD)/share/apa/kb/%: kb/%
	@install -D -m 644 $< $@

$(GEN)/%.pb-c.c $(GEN)/%.pb-c.h: %.proto
	@mkdir -p $(GEN); protoc-c --c_out=$(GEN) $<

$(GEN)/%.sql.inc: %.sql
	@mkdir -p $(@D); od -An -v -td1 $< | xargs | tr ' ' , >$@

$(GEN)/bpf/apa.bpf.o: bpf/apa.bpf.c Makefile
	@mkdir -p $(@D); echo "BPF  $<"
	@$(CLANG) $(BPF_FLAGS) $(WARNINGS) -MD -MP -c -o $@ $< && llvm-strip -g $@

$(GEN)/bpf/apa.skel.h: $(GEN)/bpf/apa.bpf.o
	@$(BPFTOOL) gen skeleton $< name apa_bpf >$@

$(LIBPERF)/lib/libperf.a:
	@echo "MAKE $@"; tools/setup/libperf $(LIBPERF)

setup:
	@tools/setup/install build

install: all
	install -D -t $(DESTDIR)$(PREFIX)/bin $(PROGRAMS)
	mkdir -p $(DESTDIR)$(PREFIX)/share && cp -r $(BUILD)/share/apa $(DESTDIR)$(PREFIX)/share/

clean:
	rm -rf build

include tests/tests.mk
-include $(shell find $(BUILD)/obj $(GEN) -name '*.d' 2>/dev/null)
