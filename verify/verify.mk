# The program that `gpumemtrace doctor --verify` profiles. Unlike the shipped command it is linked
# dynamically, so that it can load the driver and be preloaded into.

$(BUILD)/obj/verify/%.o: % | requirements
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(CUDA_FLAGS) $(CPPFLAGS) $(CFLAGS) -fPIC \
		-include verify/arch/$(ARCH)/old_glibc.h -c $< -o $@

$(BUILD)/gpumemtrace-verify: $(call objects,verify,$(call sources,verify))
	$(CC) $(CFLAGS) $(LDFLAGS) -pie -Wl,--wrap=__libc_start_main $^ \
		-Wl,--no-as-needed -l:libdl.so.2 -l:libpthread.so.0 -o $@
