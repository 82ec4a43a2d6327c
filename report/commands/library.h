/* Finds the library and the other files that belong to this command. One thread. */
#pragma once

#define LIBRARY_NAME "libgpumemtrace.so"

/* An absolute path, to be freed; or NULL, after a message that says where it was sought. */
char *companion_path(const char *name);
/* Puts any library first in LD_PRELOAD. */
void library_preload(const char *path);
