/* Compiles as C99, C++11 and CUDA, and leaves its block scopes in every way that each has. */
#include <gpumemtrace.h>
#include <stdio.h>

static void *identity(void *argument)
{
    return argument;
}

static int leave_early(void)
{
    for (int i = 0; i < 3; i++) {
        GPUMEMTRACE_SCOPE("loop");
        if (i == 0)
            continue;
        if (i == 1)
            return i;
    }
    return 0;
}

#ifdef __cplusplus
static void *fail(void *)
{
    gpumemtrace::scope scope("thrown");
    throw scope.id();
}
#endif

int main(void)
{
    leave_early();
#ifdef __cplusplus
    try {
        gpumemtrace_profile_operation("failing", fail, nullptr, nullptr, nullptr);
    } catch (uint64_t) {
        leave_early();
    }
#endif
    GPUMEMTRACE_SCOPE("last");
    errno = EDOM;
    char text[4096] = "";
    int result = gpumemtrace_integration_report(text, sizeof text);
    int is_undisturbed = errno == EDOM && !dlerror();
    printf("%d %d %d %d\n%s", gpumemtrace_active(), result, is_undisturbed,
           gpumemtrace_profile_operation("call", identity, text, NULL, NULL) == text, text);
    return 0;
}
