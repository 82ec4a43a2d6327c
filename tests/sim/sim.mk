# The simulated driver, NVML and runtimes. They are never installed. See README.md here.

SIM := $(BUILD)/sim
SIM_FLAGS = $(BASE_FLAGS) $(CUDA_FLAGS) -I$(BUILD)/generated -O2 -g -fPIC -Wno-missing-prototypes
SIM_LINK = $(CC) -shared -Wl,-Bsymbolic,-z,nodelete,-z,defs,-soname,$(@F) -o $@ \
	$(filter %.o,$^) -Wl,--version-script=$(filter %.map,$^) -pthread -ldl
SIM_LIBRARIES := $(SIM)/libcuda.so.1 $(SIM)/libcuda.so $(SIM)/libnvidia-ml.so.1 \
	$(SIM)/libcudart.so.12 $(SIM)/libcudart.so.13 $(SIM)/libcudart_static.a
SIM_CLIENT := $(call objects,sim,tests/sim/client/functions.c)
SIM_RUNTIME := $(call objects,sim,$(call sources,tests/sim/runtime)) $(SIM_CLIENT)

.PHONY: sim test-build
test-build: sim
sim: $(SIM_LIBRARIES)

$(BUILD)/obj/sim/%.c.o: %.c
	@mkdir -p $(@D)
	$(CC) $(SIM_FLAGS) -c $< -o $@

$(BUILD)/generated/sim_entries.inc: tests/sim/driver/entries.awk $(wildcard tests/cudart-lookups/*.tsv)
	@mkdir -p $(@D)
	awk -f $^ $(patsubst ./%,/usr/include/%,$(CUDA_INCLUDE)/cudaTypedefs.h) | LC_ALL=C sort >$@
	@test -s $@
$(call objects,sim,tests/sim/driver/entries.c): $(BUILD)/generated/sim_entries.inc

$(SIM)/libcuda.so.1: tests/sim/exports.map \
		$(call objects,sim,$(call sources,tests/sim/driver) tests/sim/settings.c)
	@mkdir -p $(@D)
	$(SIM_LINK)

$(SIM)/libcuda.so: $(SIM)/libcuda.so.1
	ln -sf $(<F) $@

$(SIM)/libnvidia-ml.so.1: tests/sim/exports.map \
		$(call objects,sim,$(call sources,tests/sim/nvml) tests/sim/settings.c)
	@mkdir -p $(@D)
	$(SIM_LINK)

# NVIDIA's runtimes give their symbols a version named after the library.
.PRECIOUS: $(BUILD)/generated/libcudart.so.%.map
$(BUILD)/generated/libcudart.so.%.map:
	@mkdir -p $(@D)
	echo 'libcudart.so.$* { global: cuda*; __cuda*; local: *; };' >$@

$(SIM)/libcudart.so.%: $(BUILD)/generated/libcudart.so.%.map $(SIM_RUNTIME)
	@mkdir -p $(@D)
	$(SIM_LINK)

$(SIM)/libcudart_static.a: $(SIM_RUNTIME)
	@mkdir -p $(@D)
	rm -f $@ && $(AR) rcs $@ $^
