# The example that scripts/demo profiles. It needs CUDA's headers and none of its libraries.

.PHONY: test-build
test-build: $(BUILD)/examples/leak_and_oom

$(BUILD)/examples/leak_and_oom: examples/leak_and_oom.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(CUDA_FLAGS) -Og -g $< -o $@ -ldl
