/* Finds the library that belongs to this command. One thread. */
#pragma once

/* Its absolute path, to be freed; or NULL, after a message that says where it was sought. */
char *library_path(void);
/* Puts it first in LD_PRELOAD. */
void library_preload(const char *path);
