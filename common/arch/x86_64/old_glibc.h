/* glibc 2.32 and 2.34 moved these functions into libc under new versions. Asking for their first
 * versions lets a library built today load on glibc 2.28. The Makefile includes this everywhere. */
#pragma once

#define FIRST_VERSION(name, version) __asm__(".symver " #name "," #name "@GLIBC_" version)
FIRST_VERSION(dladdr, "2.2.5");
FIRST_VERSION(dladdr1, "2.3.3");
FIRST_VERSION(dlerror, "2.2.5");
FIRST_VERSION(dlinfo, "2.3.3");
FIRST_VERSION(pthread_create, "2.2.5");
FIRST_VERSION(pthread_detach, "2.2.5");
FIRST_VERSION(pthread_setname_np, "2.12");
FIRST_VERSION(pthread_sigmask, "2.2.5");
