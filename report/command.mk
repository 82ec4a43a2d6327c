# The gpumemtrace command.

COMMAND_SOURCES := $(call sources,common report)
COMMAND_OBJECTS := $(call objects,command,$(COMMAND_SOURCES))
COMMAND_LIBS ?= -ldw -lelf -liberty -lz -lm

$(BUILD)/obj/command/%.o: % | requirements
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

$(BUILD)/gpumemtrace: $(COMMAND_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(COMMAND_LIBS) -o $@
