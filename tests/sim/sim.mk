# The simulated driver, NVML and runtimes. They are never installed. See README.md here.

SIM := $(BUILD)/sim
SIM_FLAGS = $(BASE_FLAGS) $(CUDA_FLAGS) -I$(SIM)/generated -O2 -g -fPIC -Wno-missing-prototypes
SIM_LINK = $(CC) -shared -Wl,-Bsymbolic,-z,nodelete,-z,defs,-soname,$(@F) -o $@ \
	$(filter %.o,$^) -Wl,--version-script=$(filter %.map,$^) -pthread -ldl
SIM_LIBRARIES := $(SIM)/libcuda.so.1 $(SIM)/libcuda.so $(SIM)/libnvidia-ml.so.1

.PHONY: sim test-build
test-build: sim
sim: $(SIM_LIBRARIES)

$(BUILD)/obj/sim/%.c.o: %.c
	@mkdir -p $(@D)
	$(CC) $(SIM_FLAGS) -c $< -o $@

$(SIM)/generated/entries.inc: tests/sim/driver/entries.awk $(wildcard tests/cudart-lookups/*.tsv)
	@mkdir -p $(@D)
	awk -f $^ $(patsubst ./%,/usr/include/%,$(CUDA_INCLUDE)/cudaTypedefs.h) | LC_ALL=C sort >$@
	@test -s $@
$(call objects,sim,tests/sim/driver/entries.c): $(SIM)/generated/entries.inc

$(SIM)/libcuda.so.1: tests/sim/exports.map \
		$(call objects,sim,$(call sources,tests/sim/driver) tests/sim/settings.c)
	$(SIM_LINK)

$(SIM)/libcuda.so: $(SIM)/libcuda.so.1
	ln -sf $(<F) $@

$(SIM)/libnvidia-ml.so.1: tests/sim/exports.map \
		$(call objects,sim,$(call sources,tests/sim/nvml) tests/sim/settings.c)
	@mkdir -p $(@D)
	$(SIM_LINK)
