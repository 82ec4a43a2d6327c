/* Runs DWARF call frame instructions as far as one address, following only the frame address, the
 * frame pointer and the return address. */
#include "preload/arch/x86_64/instructions.h"
#include "preload/stack/arch/x86_64/rule.h"

enum { COLUMN_BP = 6, COLUMN_SP = 7, COLUMN_PC = 16, WORD = 8, MAX_REMEMBERED_ROWS = 4 };

enum {
    CFA_NOP = 0x00,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_DEF_CFA_SF = 0x12,
    CFA_DEF_CFA_OFFSET_SF = 0x13,
    CFA_VAL_OFFSET = 0x14,
    CFA_VAL_OFFSET_SF = 0x15,
    CFA_VAL_EXPRESSION = 0x16,
    CFA_GNU_ARGS_SIZE = 0x2e,
    /* These three carry an operand in their low bits. */
    CFA_OPERAND_MASK = 0x3f,
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
};

enum { OP_DEREF = 0x06, OP_BREG_BP = 0x70 + COLUMN_BP };

/* Where the caller's value of a register is. */
struct place {
    enum { PLACE_SAME, PLACE_UNDEFINED, PLACE_OFFSET, PLACE_AT_BP, PLACE_OTHER } kind;
    uint64_t offset; /* from the frame address */
};

struct row {
    enum rule_kind base; /* of the frame address */
    uint64_t offset;
    struct place bp, pc, sp;
};

struct machine {
    const struct unwind_entry *entry;
    uintptr_t address, target;
    struct row row, initial, remembered[MAX_REMEMBERED_ROWS];
    size_t remembered_count;
};

static struct place *place_of(struct row *row, uint64_t column)
{
    return column == COLUMN_BP   ? &row->bp
           : column == COLUMN_PC ? &row->pc
           : column == COLUMN_SP ? &row->sp
                                 : NULL;
}

static void set_place(struct machine *machine, uint64_t column, int kind, uint64_t factored_offset)
{
    struct place *place = place_of(&machine->row, column);
    if (place)
        *place = (struct place){kind, factored_offset * machine->entry->data_factor};
}

static void restore_place(struct machine *machine, uint64_t column)
{
    struct place *place = place_of(&machine->row, column);
    if (place)
        *place = *place_of(&machine->initial, column);
}

static enum rule_kind base_of(uint64_t column)
{
    return column == COLUMN_SP ? RULE_FROM_SP : column == COLUMN_BP ? RULE_FROM_BP : RULE_UNKNOWN;
}

static struct cursor take_block(struct cursor *code)
{
    return cursor_take(code, cursor_uleb128(code));
}

static bool block_equals(struct cursor block, const uint8_t *bytes, size_t length)
{
    return !block.failed && cursor_left(&block) == length && memcmp(block.next, bytes, length) == 0;
}

/* Linkers write one expression for the procedure linkage table, and gcc one for realigned stacks.
 */
static void define_by_expression(struct machine *machine, struct cursor block)
{
    /* sp + 8 + ((pc & 15) >= 11 ? 8 : 0): a stub pushes one word before its last jump. */
    static const uint8_t stub[] = {0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22};
    struct row *row = &machine->row;
    if (block_equals(block, stub, sizeof stub)) {
        row->base = RULE_FROM_SP;
        row->offset = machine->target % 16 >= 11 ? 2 * WORD : WORD;
        return;
    }
    bool from_bp = cursor_unsigned(&block, 1) == OP_BREG_BP;
    row->offset = -cursor_sleb128(&block);
    bool is_loaded = block_equals(block, (const uint8_t[]){OP_DEREF}, 1);
    row->base = from_bp && is_loaded ? RULE_REALIGNED : RULE_UNKNOWN;
}

/* The instructions that begin with a register's column. */
static bool run_on_column(struct machine *machine, unsigned operation, struct cursor *code)
{
    static const uint8_t at_bp[] = {OP_BREG_BP, 0};
    uint64_t column = cursor_uleb128(code);
    switch (operation) {
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
        set_place(machine, column, PLACE_OFFSET,
                  cursor_leb128(code, operation == CFA_OFFSET_EXTENDED_SF));
        return true;
    case CFA_RESTORE_EXTENDED:
        restore_place(machine, column);
        return true;
    case CFA_UNDEFINED:
    case CFA_SAME_VALUE:
        set_place(machine, column, operation == CFA_UNDEFINED ? PLACE_UNDEFINED : PLACE_SAME, 0);
        return true;
    case CFA_REGISTER:
    case CFA_VAL_OFFSET:
    case CFA_VAL_OFFSET_SF:
        set_place(machine, column, PLACE_OTHER, cursor_uleb128(code));
        return true;
    case CFA_EXPRESSION:
    case CFA_VAL_EXPRESSION: {
        bool is_at_bp =
            block_equals(take_block(code), at_bp, sizeof at_bp) && operation == CFA_EXPRESSION;
        set_place(machine, column, is_at_bp ? PLACE_AT_BP : PLACE_OTHER, 0);
        return true;
    }
    case CFA_DEF_CFA:
        machine->row.offset = cursor_uleb128(code);
        machine->row.base = base_of(column);
        return true;
    case CFA_DEF_CFA_SF:
        machine->row.offset = cursor_sleb128(code) * machine->entry->data_factor;
        machine->row.base = base_of(column);
        return true;
    case CFA_DEF_CFA_REGISTER:
        machine->row.base = base_of(column);
        return true;
    default:
        return false;
    }
}

static bool run_one(struct machine *machine, struct cursor *code)
{
    unsigned operation = cursor_unsigned(code, 1), operand = operation & CFA_OPERAND_MASK;
    if (operation > CFA_OPERAND_MASK)
        operation -= operand;
    switch (operation) {
    case CFA_NOP:
        return true;
    case CFA_ADVANCE_LOC:
        machine->address += operand * machine->entry->code_factor;
        return true;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        machine->address += cursor_unsigned(code, 1 << (operation - CFA_ADVANCE_LOC1)) *
                            machine->entry->code_factor;
        return true;
    case CFA_OFFSET:
        set_place(machine, operand, PLACE_OFFSET, cursor_uleb128(code));
        return true;
    case CFA_RESTORE:
        restore_place(machine, operand);
        return true;
    case CFA_REMEMBER_STATE:
        if (machine->remembered_count == MAX_REMEMBERED_ROWS)
            return false;
        machine->remembered[machine->remembered_count++] = machine->row;
        return true;
    case CFA_RESTORE_STATE:
        if (machine->remembered_count == 0)
            return false;
        machine->row = machine->remembered[--machine->remembered_count];
        return true;
    case CFA_DEF_CFA_OFFSET:
        machine->row.offset = cursor_uleb128(code);
        return true;
    case CFA_DEF_CFA_OFFSET_SF:
        machine->row.offset = cursor_sleb128(code) * machine->entry->data_factor;
        return true;
    case CFA_DEF_CFA_EXPRESSION:
        define_by_expression(machine, take_block(code));
        return true;
    case CFA_GNU_ARGS_SIZE:
        cursor_uleb128(code);
        return true;
    default:
        return run_on_column(machine, operation, code);
    }
}

static bool run(struct machine *machine, struct cursor *code)
{
    while (!code->failed && cursor_left(code) && machine->address <= machine->target)
        if (!run_one(machine, code))
            return false;
    return !code->failed;
}

static bool fits_in_words(uint64_t bytes, int bits)
{
    return bytes && bytes % WORD == 0 && bytes / WORD >> bits == 0;
}

static union rule rule_from_row(const struct row *row)
{
    const union rule unknown = {.kind = RULE_UNKNOWN};
    if (row->pc.kind == PLACE_UNDEFINED)
        return (union rule){.kind = RULE_ROOT};
    if (row->pc.kind != PLACE_OFFSET || -row->pc.offset != WORD || row->sp.kind != PLACE_SAME ||
        !fits_in_words(row->offset, RULE_WORD_BITS))
        return unknown;

    union rule rule = {.kind = row->base, .words = row->offset / WORD};
    if (row->base == RULE_REALIGNED)
        return row->bp.kind == PLACE_AT_BP ? rule : unknown;
    if (row->bp.kind == PLACE_OFFSET && fits_in_words(-row->bp.offset, RULE_SAVED_BP_BITS))
        rule.saved_bp = -row->bp.offset / WORD;
    else if (row->bp.kind != PLACE_SAME)
        return unknown;
    return rule;
}

/* For the two usual kinds, a rule says all that its row did. */
static struct row row_from_rule(union rule rule)
{
    return (struct row){
        .base = rule.kind,
        .offset = (uint64_t)rule.words * WORD,
        .bp = {rule.saved_bp ? PLACE_OFFSET : PLACE_SAME, -(uint64_t)rule.saved_bp * WORD},
        .pc = {PLACE_OFFSET, -(uint64_t)WORD},
    };
}

union rule rule_from_entry(const struct unwind_entry *entry, uintptr_t address,
                           struct bookmark *bookmark)
{
    enum { LONG_RUN_BYTES = 256 };
    if (entry->is_signal_frame)
        return (union rule){.kind = RULE_SIGNAL};
    struct machine machine = {
        .entry = entry, .address = entry->start, .target = address, .row.base = RULE_UNKNOWN};
    struct cursor preamble = entry->initial_instructions, code = entry->instructions;
    if (entry->return_column != COLUMN_PC || !run(&machine, &preamble))
        return (union rule){.kind = RULE_UNKNOWN};
    machine.initial = machine.row;
    const uint8_t *first = code.next;
    if (bookmark->first == first && bookmark->target <= address && bookmark->next <= code.end) {
        code.next = bookmark->next;
        machine.address = bookmark->address;
        machine.row = row_from_rule((union rule){.bits = bookmark->rule});
    }
    if (!run(&machine, &code))
        return (union rule){.kind = RULE_UNKNOWN};
    union rule rule = rule_from_row(&machine.row);
    if (code.next - first > LONG_RUN_BYTES && !machine.remembered_count &&
        rule.kind <= RULE_FROM_BP)
        *bookmark = (struct bookmark){first, code.next, address, machine.address, rule.bits};
    return rule;
}

union rule rule_without_entry(const struct module *module, uintptr_t pc)
{
    /* The loader's entry point, which runs the libraries' constructors, has no table. */
    if (module && module->bias == _r_debug.r_ldbase)
        return (union rule){.kind = RULE_ROOT};
    if (!follows_call(pc))
        return (union rule){.kind = RULE_NO_CALL};
    return (union rule){.kind = RULE_FROM_BP, .words = 2, .saved_bp = 2};
}
