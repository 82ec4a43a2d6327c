/* Prints which hooks are active and which sessions are open. */
#include <gpumemtrace.h>
#include <stdio.h>

int main(void)
{
    if (!gpumemtrace_active()) {
        puts("not profiled");
        return 0;
    }
    char text[8192];
    if (gpumemtrace_integration_report(text, sizeof text) == 0)
        fputs(text, stdout);
    return 0;
}
