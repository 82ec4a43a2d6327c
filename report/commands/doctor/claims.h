/* Holds a profile of the built-in program against that program's own figures. One thread. */
#pragma once

#include "common/verify_figures.h"
#include "report/base/words.h"
#include "report/commands/doctor/doctor.h"
#include "report/model/model.h"

enum { CLAIM_COUNT = 5 };

struct claim {
    const char *name;
    enum verdict verdict;
    bool is_shared; /* another process on the GPU can upset it */
    struct phrase saying;
};

void claims_judge(const struct process *process, const struct figures *figures,
                  struct claim claims[CLAIM_COUNT]);
