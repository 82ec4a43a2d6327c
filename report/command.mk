# The gpumemtrace command.

COMMAND_SOURCES := $(call sources,common report)
COMMAND_OBJECTS := $(call objects,command,$(COMMAND_SOURCES))
COMMAND_LIBS ?= -ldw -lelf -liberty -lz -lm
# A capture can hold any figure, so a sum that overflows must not be undefined.
COMMAND_FLAGS := -fwrapv

$(BUILD)/obj/command/%.o: % | requirements
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(COMMAND_FLAGS) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

$(BUILD)/gpumemtrace: $(COMMAND_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(COMMAND_LIBS) -o $@

include $(wildcard report/formats/*/*.mk)
