# Programs that run alike on the simulator and on a real device. None has a run path to the
# simulator: LD_LIBRARY_PATH alone chooses it.

SCENARIOS := $(BUILD)/scenarios
SCENARIO_FLAGS = $(BASE_FLAGS) $(CUDA_FLAGS) -Og -g -fPIC
SCENARIO_SIM := $(BUILD)/sim
scenario_objects = $(call objects,scenarios,$(1) tests/scenarios/book.c)
SCENARIO_DRIVER := $(call scenario_objects,tests/sim/client/functions.c \
	$(filter-out %/main.c,$(call sources,tests/scenarios/driver)))
SCENARIO_RUNTIME := $(call scenario_objects,tests/scenarios/runtime/main.c)
SCENARIO_KERNEL := $(BUILD)/obj/scenarios/kernel.cu.o
SCENARIO_LINK = mkdir -p $(@D) && $(CC) -o $@ $^ -pthread -ldl
NVCC ?= $(shell scripts/find-nvcc)
NVCC := $(NVCC)

.PHONY: scenarios test-build
test-build: scenarios
scenarios: $(addprefix $(SCENARIOS)/,driver driver-linked runtime-shared runtime-sim-static \
	$(if $(NVCC),nvcc-static nvcc-shared nvcc-sim-static))

$(BUILD)/obj/scenarios/%.c.o: %.c
	@mkdir -p $(@D)
	$(CC) $(SCENARIO_FLAGS) -c $< -o $@

$(BUILD)/obj/scenarios/main-linked.o: tests/scenarios/driver/main.c
	@mkdir -p $(@D)
	$(CC) $(SCENARIO_FLAGS) -DLINKED -c $< -o $@

$(SCENARIOS)/driver: $(call objects,scenarios,tests/scenarios/driver/main.c) $(SCENARIO_DRIVER)
	$(SCENARIO_LINK)

$(SCENARIOS)/driver-linked: $(BUILD)/obj/scenarios/main-linked.o $(SCENARIO_DRIVER) \
		$(SCENARIO_SIM)/libcuda.so.1
	$(SCENARIO_LINK)

$(SCENARIOS)/runtime-shared: $(SCENARIO_RUNTIME) $(SCENARIO_SIM)/libcudart.so.13
	$(SCENARIO_LINK)

$(SCENARIOS)/runtime-sim-static: $(SCENARIO_RUNTIME) $(SCENARIO_SIM)/libcudart_static.a
	$(SCENARIO_LINK)

$(SCENARIO_KERNEL): tests/scenarios/runtime/kernel.cu
	@mkdir -p $(@D)
	$(NVCC) -g -c $< -o $@

$(SCENARIOS)/nvcc-static $(SCENARIOS)/nvcc-shared: $(SCENARIO_RUNTIME) $(SCENARIO_KERNEL)
	@mkdir -p $(@D)
	$(NVCC) $(if $(filter %-shared,$@),-cudart shared) -o $@ $^

$(SCENARIOS)/nvcc-sim-static: $(SCENARIO_RUNTIME) $(SCENARIO_KERNEL) \
		$(SCENARIO_SIM)/libcudart_static.a
	$(SCENARIO_LINK) -lstdc++
