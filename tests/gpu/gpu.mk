# The checks for a real device. See docs/verification.md.

.PHONY: test-gpu
test-gpu: all scenarios
	@BUILD='$(BUILD)' python3 tests/gpu/run.py
