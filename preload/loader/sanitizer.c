/* AddressSanitizer's shared runtime ends the program if another library was loaded ahead of it. Our
 * hooks pass every call on to it, so that check can go. A program's own options come before these.
 */
#include "preload/loader/symbols.h"

EXPORT const char *__asan_default_options(void);
EXPORT const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
