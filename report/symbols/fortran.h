/* The symbols of gfortran, flang and Intel's Fortran compilers. Private to symbols/. One thread. */
#pragma once

/* "module::procedure", or "MAIN" for the main program; free it. NULL for any other name. */
char *fortran_name(const char *name);
