/* Runs a function's CFA instructions, keeping only what the kernel's unwinder uses. */
#include "user/reader/cfi.h"
#include "user/x86/machine.h"

#include <dwarf.h>

#define MAX_REMEMBERED 16

typedef struct {
    uint64_t cfa_register;
    uint64_t cfa_offset;
    bool cfa_is_stored, is_outermost;
    int8_t bp_slot, bx_slot;
} State;

typedef struct {
    const Fde *fde;
    State now, initial, remembered[MAX_REMEMBERED];
    unsigned depth;
    uint64_t offset;
    RowVisitor *visit;
    void *data;
} Machine;

static enum cfa_rule cfa_rule(const Machine *machine)
{
    const State *state = &machine->now;
    if (machine->fde->is_signal_frame)
        return CFA_SIGNAL;
    if (state->is_outermost)
        return CFA_OUTERMOST;
    if (state->cfa_register == DWARF_BP)
        return state->cfa_is_stored ? CFA_AT_BP : CFA_BP;
    if (state->cfa_is_stored)
        return CFA_UNKNOWN;
    if (state->cfa_register == DWARF_SP)
        return CFA_SP;
    return state->cfa_register == DWARF_BX ? CFA_BX : CFA_UNKNOWN;
}

static void advance(Machine *machine, uint64_t bytes)
{
    const State *state = &machine->now;
    if (bytes && machine->offset < machine->fde->end - machine->fde->start)
        machine->visit(&(struct unwind_row){machine->offset, (int32_t)state->cfa_offset,
                                            cfa_rule(machine), state->bp_slot, state->bx_slot},
                       machine->data);
    machine->offset += bytes;
}

static void set_slot(State *state, uint64_t reg, int64_t slot)
{
    if (reg == DWARF_BP)
        state->bp_slot = (int8_t)slot;
    else if (reg == DWARF_BX)
        state->bx_slot = (int8_t)slot;
    else if (reg == DWARF_RETURN)
        state->is_outermost = false;
}

static void save_at(Machine *machine, uint64_t reg, uint64_t factored)
{
    int64_t slot = (int64_t)(factored * machine->fde->data_factor) / MACHINE_WORD;
    set_slot(&machine->now, reg, slot < 0 && slot >= INT8_MIN ? slot : 0);
}

static void restore(Machine *machine, uint64_t reg)
{
    const State *initial = &machine->initial;
    set_slot(&machine->now, reg, reg == DWARF_BP ? initial->bp_slot : initial->bx_slot);
}

/* Of all expressions, only those of a frame that realigns its stack are followed. */
static void define_cfa_by(State *state, Cursor expression)
{
    state->cfa_register = cursor_fixed(&expression, 1) - DW_OP_breg0;
    state->cfa_offset = cursor_signed(&expression);
    state->cfa_is_stored = true;
    if (cursor_fixed(&expression, 1) != DW_OP_deref || expression.at != expression.end)
        state->cfa_register = UINT64_MAX;
}

static void save_by(State *state, uint64_t reg, Cursor expression)
{
    bool at_bp = cursor_fixed(&expression, 1) == DW_OP_breg0 + DWARF_BP &&
                 !cursor_signed(&expression) && expression.at == expression.end;
    set_slot(state, reg, reg == DWARF_BP && at_bp ? SAVED_AT_BP : 0);
}

static void run_on_register(Machine *machine, uint8_t operation, uint64_t reg, Cursor *code)
{
    State *now = &machine->now;
    switch (operation) {
    case DW_CFA_offset_extended:
        save_at(machine, reg, cursor_unsigned(code));
        break;
    case DW_CFA_offset_extended_sf:
        save_at(machine, reg, cursor_signed(code));
        break;
    case DW_CFA_restore_extended:
        restore(machine, reg);
        break;
    case DW_CFA_undefined:
    case DW_CFA_same_value:
        set_slot(now, reg, 0);
        now->is_outermost |= reg == DWARF_RETURN && operation == DW_CFA_undefined;
        break;
    case DW_CFA_expression:
        save_by(now, reg, cursor_block(code));
        break;
    case DW_CFA_val_expression:
        cursor_block(code);
        set_slot(now, reg, 0);
        break;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
        now->cfa_offset = operation == DW_CFA_def_cfa
                              ? cursor_unsigned(code)
                              : (uint64_t)cursor_signed(code) * machine->fde->data_factor;
        __attribute__((fallthrough));
    case DW_CFA_def_cfa_register:
        now->cfa_register = reg;
        now->cfa_is_stored = false;
        break;
    default: /* in another register, or a value: one more number */
        cursor_unsigned(code);
        set_slot(now, reg, 0);
    }
}

static void run_extended(Machine *machine, uint8_t operation, Cursor *code)
{
    switch (operation) {
    case DW_CFA_nop:
        break;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        advance(machine, cursor_fixed(code, 1U << (operation - DW_CFA_advance_loc1)) *
                             machine->fde->code_factor);
        break;
    case DW_CFA_remember_state:
        machine->remembered[machine->depth++ % MAX_REMEMBERED] = machine->now;
        break;
    case DW_CFA_restore_state:
        machine->now = machine->remembered[--machine->depth % MAX_REMEMBERED];
        break;
    case DW_CFA_def_cfa_offset:
        machine->now.cfa_offset = cursor_unsigned(code);
        break;
    case DW_CFA_def_cfa_offset_sf:
        machine->now.cfa_offset = (uint64_t)cursor_signed(code) * machine->fde->data_factor;
        break;
    case DW_CFA_def_cfa_expression:
        define_cfa_by(&machine->now, cursor_block(code));
        break;
    case DW_CFA_GNU_args_size:
        cursor_unsigned(code);
        break;
    default:
        if (operation != DW_CFA_set_loc && operation <= DW_CFA_val_expression) {
            run_on_register(machine, operation, cursor_unsigned(code), code);
        } else {
            machine->now.cfa_register = UINT64_MAX;
            code->at = code->end;
        }
    }
}

static void run(Machine *machine, Cursor code)
{
    while (code.at < code.end) {
        uint8_t operation = *code.at++, operand = operation & 0x3f;
        switch (operation & 0xc0) {
        case DW_CFA_advance_loc:
            advance(machine, (uint64_t)operand * machine->fde->code_factor);
            break;
        case DW_CFA_offset:
            save_at(machine, operand, cursor_unsigned(&code));
            break;
        case DW_CFA_restore:
            restore(machine, operand);
            break;
        default:
            run_extended(machine, operation, &code);
        }
    }
}

void cfi_visit_rows(const Fde *fde, RowVisitor *visit, void *data)
{
    Machine machine = {.fde = fde, .visit = visit, .data = data};
    run(&machine, fde->common);
    machine.initial = machine.now;
    run(&machine, fde->own);
    advance(&machine, 1);
}
