/* The functions of the C API that read the whole run's figures. */
#include "preload/api/api.h"

int gpumemtrace_probe(struct gpumemtrace_probe_state *state)
{
    struct gpumemtrace_probe_state own;
    int error = api_is_sized(state) ? API_ASK(query_probe(&own)) : -EINVAL;
    if (!error)
        api_copy_out(state, &own, sizeof own);
    return error;
}

int gpumemtrace_memory_stats(const char *space, struct gpumemtrace_stats *stats)
{
    struct space_pattern pattern;
    struct gpumemtrace_stats own;
    int error = api_is_sized(stats) ? api_parse_space(space, &pattern) : -EINVAL;
    if (!error)
        error = API_ASK(query_stats(&pattern, &own));
    if (!error)
        api_copy_out(stats, &own, sizeof own);
    return error;
}

int gpumemtrace_space_name(size_t number, char *name, size_t capacity)
{
    if (!name || !capacity)
        return -EINVAL;
    struct text text = text_in(name, capacity);
    return API_ASK(query_space_name(number, &text));
}
