/* Binds the library's own calls of <string.h> straight to libc. The program, a sanitizer or another
 * preload may define these too, with code that needs a real thread or is not ready yet. */
#include "preload/loader/symbols.h"

#include <string.h>

#define FROM_LIBC(type, name, parameters, ...)                                \
    __attribute__((visibility("hidden"), used)) type(name) parameters         \
    {                                                                         \
        static void *_Atomic cached;                                          \
        void *function = atomic_load_explicit(&cached, memory_order_relaxed); \
        if (__builtin_expect(!function, 0))                                   \
            cached = function = symbol_in(symbol_libc(), #name);              \
        return ((typeof(&name))function)(__VA_ARGS__);                        \
    }

FROM_LIBC(void *, memchr, (const void *bytes, int byte, size_t count), bytes, byte, count)
FROM_LIBC(int, memcmp, (const void *a, const void *b, size_t count), a, b, count)
FROM_LIBC(void *, memcpy, (void *to, const void *from, size_t count), to, from, count)
FROM_LIBC(void *, memmem, (const void *bytes, size_t count, const void *part, size_t part_count),
          bytes, count, part, part_count)
FROM_LIBC(void *, memmove, (void *to, const void *from, size_t count), to, from, count)
FROM_LIBC(void *, memset, (void *bytes, int byte, size_t count), bytes, byte, count)
FROM_LIBC(char *, strchr, (const char *string, int character), string, character)
FROM_LIBC(int, strcmp, (const char *a, const char *b), a, b)
FROM_LIBC(char *, strcpy, (char *to, const char *from), to, from)
FROM_LIBC(size_t, strcspn, (const char *string, const char *stops), string, stops)
FROM_LIBC(size_t, strlen, (const char *string), string)
FROM_LIBC(int, strncmp, (const char *a, const char *b, size_t count), a, b, count)
FROM_LIBC(size_t, strnlen, (const char *string, size_t most), string, most)
FROM_LIBC(char *, strrchr, (const char *string, int character), string, character)
FROM_LIBC(size_t, strspn, (const char *string, const char *allowed), string, allowed)
FROM_LIBC(char *, strstr, (const char *string, const char *part), string, part)
