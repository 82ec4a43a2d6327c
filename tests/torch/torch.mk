# The simulated runtime and cuBLAS in one library. PyTorch's run path names NVIDIA's own libraries,
# so this one has to be preloaded.

TORCH_SIM_OBJECTS := $(call objects,sim,$(call sources,tests/sim/torch))

.PHONY: torch-sim
torch-sim: sim $(BUILD)/sim/libcudart_torch.so

# Structures must be laid out as in PyTorch's CUDA, which need not be this machine's.
$(TORCH_SIM_OBJECTS): CUDA_FLAGS := $(addprefix -isystem ,$(TORCH_CUDA_INCLUDE)) $(CUDA_FLAGS)

$(BUILD)/sim/libcudart_torch.so: tests/sim/torch/exports.map $(TORCH_SIM_OBJECTS) $(SIM_RUNTIME)
	@mkdir -p $(@D)
	$(SIM_LINK)
