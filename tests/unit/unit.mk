# Check suites. Each test_NAME.c below tests/unit is one program, built with ASan and UBSan against
# an archive of the product's plain parts. A test_threads_NAME.c gets ThreadSanitizer instead.

UNIT_SUPPORT := $(wildcard tests/unit/support/*.c)
# The support folder has a heap on malloc, whose blocks the sanitizers can watch.
UNIT_SUBJECTS := $(filter-out collector/base/heap.c report/main.c, \
	$(call sources,common collector report)) $(UNIT_SUPPORT)
UNIT_PROGRAMS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(shell find tests/unit -name 'test_*.c'))
UNIT_LIBS = $(shell pkg-config --libs check) $(COMMAND_LIBS) -ldl -pthread
SANITIZE_asan := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
SANITIZE_tsan := -O1 -g -fsanitize=thread -Wno-tsan

define sanitized
$(BUILD)/obj/$(1)/%.o: % | requirements
	@mkdir -p $$(@D)
	$$(CC) $$(BASE_FLAGS) $$(CUDA_FLAGS) $$(SANITIZE_$(1)) -DGPUMEMTRACE_DEBUG -c $$< -o $$@

$(BUILD)/obj/$(1)/subjects.a: $(call objects,$(1),$(2))
	rm -f $$@ && $$(AR) qcs $$@ $$^

$(3): $(BUILD)/unit/%: $(BUILD)/obj/$(1)/tests/unit/%.c.o $(BUILD)/obj/$(1)/subjects.a
	@mkdir -p $$(@D)
	$$(CC) $$(SANITIZE_$(1)) $$^ $$(UNIT_LIBS) -o $$@
endef

THREAD_PROGRAMS := $(foreach path,$(UNIT_PROGRAMS),$(if $(findstring /test_threads_,$(path)),$(path)))
$(eval $(call sanitized,asan,$(UNIT_SUBJECTS),$(filter-out $(THREAD_PROGRAMS),$(UNIT_PROGRAMS))))
$(eval $(call sanitized,tsan,$(filter-out report/%,$(UNIT_SUBJECTS)),$(THREAD_PROGRAMS)))

.PHONY: test-build
test-build: all $(UNIT_PROGRAMS)
