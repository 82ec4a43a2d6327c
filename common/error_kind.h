/* The names by which users know the kinds of error. Any thread. */
#pragma once

#include "common/capture/format.h"

const char *error_kind_name(enum error_kind kind);
