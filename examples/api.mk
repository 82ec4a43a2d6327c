# One example for each part of the C API. None needs a GPU, and none links the library.

API_EXAMPLES := $(patsubst examples/%.c,$(BUILD)/examples/%,$(wildcard examples/api/*.c))

.PHONY: api-examples test-build
test-build: api-examples
api-examples: $(API_EXAMPLES)

# Without -fno-builtin the compiler removes a malloc whose block is never used.
$(API_EXAMPLES): $(BUILD)/examples/%: examples/%.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(CUDA_FLAGS) -Og -g -fno-builtin $< -o $@ -ldl
