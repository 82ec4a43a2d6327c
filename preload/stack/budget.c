#include "preload/stack/budget.h"

/* An account stores up to `stacks`. With a price, it instead stores those that hold so much, and
 * the price doubles after each `stacks`. */
struct terms {
    uint32_t stacks;
    uint64_t price;
};

enum { AUTO_STACKS = 18000, EXACT_STACKS = 1 << 21 };

static struct terms terms[ACCOUNT_COUNT] = {
    [ACCOUNT_GPU] = {1 << 20},         [ACCOUNT_LARGE] = {1024, LARGE_BLOCK_BYTES},
    [ACCOUNT_HELD] = {1024, 16 << 10}, [ACCOUNT_BRIEF] = {4096, 4 << 10},
    [ACCOUNT_LEAF] = {16384},
};

atomic_bool host_stacks_are_spent;
static _Atomic uint32_t stored[ACCOUNT_COUNT];

void stack_budget_init(const struct settings *settings)
{
    terms[ACCOUNT_HOST].stacks = settings->host == HOST_AUTO ? AUTO_STACKS : EXACT_STACKS;
    for (int account = 0; account < ACCOUNT_COUNT; account++)
        stored[account] = 0;
    host_stacks_are_spent = frames_bytes() >= FREE_FRAME_BYTES;
}

bool stack_budget_allows(enum account account, uint64_t bytes)
{
    uint32_t doublings = stored[account] / terms[account].stacks;
    if (frames_bytes() >= ALL_FRAME_BYTES)
        return false;
    return terms[account].price ? doublings < 64 && bytes >> doublings >= terms[account].price
                                : !doublings;
}

void stack_budget_charge(enum account account, bool is_new)
{
    stored[account] += is_new;
    if (account == ACCOUNT_HOST &&
        (!stack_budget_allows(account, 0) || frames_bytes() >= FREE_FRAME_BYTES))
        host_stacks_are_spent = true;
}
