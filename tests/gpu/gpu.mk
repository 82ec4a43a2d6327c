# The checks for a real device, and the folder that carries them there. See docs/device-checks.md.

SUITE := $(BUILD)/device-suite
LAYER := $(BUILD)/layer
SUITE_SCRIPTS := tests/support/harness.py tests/scenarios/compare.py \
	$(wildcard tests/gpu/*.py tests/gpu/clients/*.py)

.PHONY: test-gpu device-suite test-build
test-gpu: device-suite
	@$(SUITE)/run --output $(BUILD)/device-records.tar.gz

# The suite needs the static command, and so what `scripts/setup dist` installs.
test-build: $(if $(wildcard $(shell $(CC) -print-file-name=libbz2.a)),device-suite)

# It is laid out like a checkout, so that tests/support/harness.py finds the binaries.
device-suite: all scenarios $(BUILD)/static/gpumemtrace $(LAYER)/libcuda.so.1 \
		$(LAYER)/libnvidia-ml.so.1 $(LAYER)/hooks.txt
	rm -rf $(SUITE)
	mkdir -p $(SUITE)/build/scenarios $(SUITE)/build/layer
	cp --parents $(SUITE_SCRIPTS) $(SUITE)
	cp tests/gpu/run $(SUITE)
	cp $(addprefix $(BUILD)/,static/gpumemtrace libgpumemtrace.so gpumemtrace-verify) $(SUITE)/build
	strip $(SUITE)/build/gpumemtrace
	cp $(addprefix $(SCENARIOS)/,driver driver-linked $(if $(NVCC),nvcc-static nvcc-shared)) \
		$(SUITE)/build/scenarios
	cp $(LAYER)/*.so.1 $(LAYER)/hooks.txt $(SUITE)/build/layer

$(LAYER)/hooks.txt: $(BUILD)/libgpumemtrace.so
	@mkdir -p $(@D)
	nm --dynamic --defined-only $< | grep -oE '\<cu[A-Z]\w*' >$@

# The layer logs every function whose name is in the library, so no hook or poll can be forgotten.
$(LAYER)/libcuda.so.1: LAYER_NAMES := cu
$(LAYER)/libnvidia-ml.so.1: LAYER_NAMES := nvml
$(LAYER)/%.so.1: tests/gpu/layer.c $(BUILD)/libgpumemtrace.so
	@mkdir -p $(@D)/$*
	echo cuGetExportTable | cat - $(BUILD)/libgpumemtrace.so | \
		LC_ALL=C grep -aoE '\<$(LAYER_NAMES)[A-Z]\w*' | sort -u | sed 's/.*/X(&)/' | \
		xargs -s 100000 echo '#define NAMES(X)' >$(@D)/$*/names.inc
	$(CC) -shared -Wl,-soname,$*.beneath -x c /dev/null -o $(@D)/$*/beneath.so
	$(CC) $(filter-out -MMD -MP,$(BASE_FLAGS)) -O2 -fPIC -DLAYER_OF='"$*"' -I$(@D)/$* $< -shared \
		-Wl,-Bsymbolic,-z,nodelete,-soname,$(@F),--no-as-needed $(@D)/$*/beneath.so -ldl -pthread -o $@
