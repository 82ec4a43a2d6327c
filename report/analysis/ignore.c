#include "report/analysis/ignore.h"

void ignore_sites(struct run *run, const struct filters *filters)
{
    SCOPED struct table verdicts = {0};
    bool has_any = false;
    run_for_each_process (process, run)
        array_for_each (space, &process->spaces)
            if (space->is_selected)
                array_for_each (site, &space->sites)
                    has_any |= site->is_ignored =
                        patterns_match_stack(&filters->ignored, site->stack, &verdicts);
    run_for_each_process (process, run) {
        struct account *accounts[] = {&process->resident.peak, &process->resident.latest};
        for (size_t i = 0; i < COUNT_OF(accounts); i++)
            array_for_each (site, &accounts[i]->sites)
                site->is_ignored = patterns_match_stack(&filters->ignored, site->stack, &verdicts);
    }
    if (!has_any)
        run_warn(run, "--ignore matches no site");
}
