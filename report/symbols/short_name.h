/* A C++, Rust or Fortran name as people say it. One thread. The results are interned. */
#pragma once

#include "report/model/model.h"

/* Drops the return type, template arguments, parameters and what only a compiler would write:
 * "void ns::__1::f<int>(int) const" gives "ns::f". */
const char *short_name(struct run *run, const char *demangled);
/* The same with its template arguments, "ns::f<int>". Lambdas among them keep their numbers. */
const char *name_with_arguments(struct run *run, const char *demangled);
