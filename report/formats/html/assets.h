/* The files of page/, built into the command. Any thread. */
#pragma once

#include <stddef.h>

struct script {
    const char *name, *text;
};

extern const char page_body[], page_styles[];
/* JavaScript modules, which import each other by name. */
extern const struct script page_scripts[];
extern const size_t page_script_count;
