VERSION := 0.1.0
BUILD := build
PYTHON ?= python3

ifeq ($(filter -j%,$(MAKEFLAGS)),)
MAKEFLAGS += -j$(shell nproc)
endif
.DELETE_ON_ERROR:
.PHONY: all
all:

# The run-time library, as attach copies it into a directory: its source, and its objects to save compiling them there.
MB_ROOT := .
include SubProcesses/toolchain.mk
SHARE := $(BUILD)/share/madbridge
MB_BUILD := $(SHARE)/build/$(MB_TOOLCHAIN)
include SubProcesses/runtime.mk
RUNTIME_FILES := vector.inc $(shell find bridge fortran_iface SubProcesses -type f ! -name '*.pyc')

$(SHARE)/%: %
	install -D -m 644 $< $@

# The madbridge command.
DEPS := $(BUILD)/deps
CXXFLAGS ?= -O1
TOOL_FLAGS = -std=c++20 -Wall -Wextra -I. -isystem $(DEPS)/include -DFMT_HEADER_ONLY -DMADBRIDGE_VERSION='"$(VERSION)"' \
  $(MB_PAGE_SIZES) $(MB_EXTRA_FLAGS)
objects = $(patsubst %.cpp,$(BUILD)/obj/%.o,$(1))
COMPILER_OBJECTS := $(call objects,$(wildcard compiler/*.cpp compiler/*/*.cpp)) $(MB_BUILD)/bridge/schedule.o
CLI_OBJECTS := $(call objects,$(wildcard cli/*.cpp)) $(MB_BUILD)/bridge/settings.o

$(DEPS)/libraries.ok:
	$(PYTHON) scripts/dependencies.py --into $(DEPS) cli11 fmt json
	touch $@

$(BUILD)/obj/%.o: %.cpp | $(DEPS)/libraries.ok
	@mkdir -p $(@D)
	$(CXX) $(TOOL_FLAGS) $(CXXFLAGS) -MMD -MP -c $< -o $@
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

link = mkdir -p $(@D) && $(CXX) $(MB_EXTRA_FLAGS) $(LDFLAGS) $^ -o $@

$(BUILD)/bin/madbridge: $(CLI_OBJECTS) $(COMPILER_OBJECTS)
	$(link)

$(BUILD)/bin/print_fingerprints: $(call objects,scripts/print_fingerprints.cpp) $(COMPILER_OBJECTS)
	$(link)

all: $(BUILD)/bin/madbridge $(RUNTIME_FILES:%=$(SHARE)/%) $(MB_RUNTIME_OBJECTS)
