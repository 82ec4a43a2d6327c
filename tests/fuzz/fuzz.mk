# The reader's fuzzer. For a long run: build/fuzz/capture -max_total_time=600 FOLDER_OF_CAPTURES

FUZZ_CC ?= clang
FUZZ_FLAGS := -O1 -g -DGPUMEMTRACE_DEBUG -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZ_SUBJECTS := $(filter-out report/main.c report/commands/%,$(COMMAND_SOURCES))

.PHONY: test-build
test-build: $(BUILD)/fuzz/capture

$(BUILD)/obj/fuzz/%.o: % | requirements
	@mkdir -p $(@D)
	$(FUZZ_CC) $(BASE_FLAGS) $(COMMAND_FLAGS) $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link \
		-Wno-missing-field-initializers -c $< -o $@

$(BUILD)/obj/fuzz/subjects.a: $(call objects,fuzz,$(FUZZ_SUBJECTS))
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/fuzz/capture: $(BUILD)/obj/fuzz/tests/fuzz/capture.c.o $(BUILD)/obj/fuzz/subjects.a
	@mkdir -p $(@D)
	$(FUZZ_CC) $(FUZZ_FLAGS) -fsanitize=fuzzer $^ $(COMMAND_LIBS) -o $@
