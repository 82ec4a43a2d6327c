/* A C++ name as people say it. One thread. */
#pragma once

#include "report/model/model.h"

/* Drops the return type, template arguments and parameters: "void ns::f<int>(int) const" gives
 * "ns::f". Interned. */
const char *short_name(struct run *run, const char *demangled);
