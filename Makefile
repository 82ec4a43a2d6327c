# Builds the library, the command and its built-in program. It installs nothing: scripts/setup does.

VERSION := 0.2.0
OLDEST_GLIBC := 2.28
# A build in a folder named debug, such as BUILD=build/debug, checks its invariants as it runs.
BUILD ?= build
ARCH := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
CUDA_INCLUDE ?= $(shell scripts/find-cuda-headers)
CUDA_INCLUDE := $(CUDA_INCLUDE)

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla $(WERROR)
BASE_FLAGS := -std=gnu11 -D_GNU_SOURCE -DGPUMEMTRACE_VERSION='"$(VERSION)"' -I. -Iinclude \
	$(if $(filter debug,$(notdir $(BUILD))),-DGPUMEMTRACE_DEBUG) $(WARNINGS) -MMD -MP
CUDA_FLAGS := $(addprefix -isystem ,$(CUDA_INCLUDE))

sources = $(sort $(shell find $(1) -path '*/arch/*/*' ! -path '*/arch/$(ARCH)/*' -o -name '*.[cS]' -print))
objects = $(patsubst %,$(BUILD)/obj/$(1)/%.o,$(2))

.PHONY: all clean requirements
.DELETE_ON_ERROR:
all: $(BUILD)/libgpumemtrace.so $(BUILD)/gpumemtrace $(BUILD)/gpumemtrace-verify

include preload/library.mk
include report/command.mk
include verify/verify.mk
include $(wildcard tests/*/*.mk examples/*.mk)
include packaging/packaging.mk

requirements:
	@CC='$(CC)' CUDA_INCLUDE='$(CUDA_INCLUDE)' scripts/check-requirements

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
