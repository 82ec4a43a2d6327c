# The preloaded library. It needs libc alone, and exports only what the sources mark EXPORT.

LIBRARY_SOURCES := $(call sources,common collector preload)
LIBRARY_OBJECTS := $(call objects,library,$(LIBRARY_SOURCES))
# No stack protector or fortified calls: the collector thread has no libc thread state.
LIBRARY_FLAGS := -fPIC -fvisibility=hidden -ftls-model=initial-exec -fno-plt \
	-fasynchronous-unwind-tables -fno-stack-protector -U_FORTIFY_SOURCE \
	-ffunction-sections -fdata-sections -include common/arch/$(ARCH)/old_glibc.h
# Joining two fresh 8-byte stores in one 16-byte load stalls the processor.
LIBRARY_FLAGS += -fno-tree-slp-vectorize
# A host event passes through these files, which are optimised as one.
LTO ?= -flto
EVENT_PATH := $(addprefix collector/,control.c collector.c host/blocks.c core/core.c core/ledger.c intervals/scopes.c)
$(call objects,library,$(EVENT_PATH)): private LIBRARY_FLAGS += $(LTO)

$(BUILD)/obj/library/%.o: % | requirements
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(CUDA_FLAGS) $(CPPFLAGS) $(CFLAGS) $(LIBRARY_FLAGS) -c $< -o $@

$(BUILD)/libgpumemtrace.so: $(LIBRARY_OBJECTS)
	$(CC) $(WARNINGS) $(CFLAGS) $(LIBRARY_FLAGS) $(LTO) $(LDFLAGS) -shared -Wl,-soname,libgpumemtrace.so -Wl,--gc-sections \
		-Wl,-z,now,-z,defs,-z,nodelete,-z,noexecstack,--hash-style=gnu \
		$^ -Wl,--no-as-needed -l:libdl.so.2 -l:libpthread.so.0 -o $@
