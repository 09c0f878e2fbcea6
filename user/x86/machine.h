/* What user space knows of x86-64, apart from its instructions: register and relocation numbers. */
#ifndef APA_X86_MACHINE_H
#define APA_X86_MACHINE_H

#include <asm/perf_regs.h>
#include <elf.h>
#include <stdbool.h>

#define MACHINE_ELF EM_X86_64
#define MACHINE_WORD 8

enum {
    DWARF_BX = 3,
    DWARF_BP = 6,
    DWARF_SP = 7,
    DWARF_RETURN = 16
};

/* A snapshot holds the general registers, in the order of their bits here. */
#define SNAPSHOT_REGISTER_MASK (((1ULL << (PERF_REG_X86_IP + 1)) - 1) | 0xffULL << PERF_REG_X86_R8)
#define SNAPSHOT_REGISTERS 17
#define SNAPSHOT_SP PERF_REG_X86_SP
#define SNAPSHOT_IP PERF_REG_X86_IP

/* Where a snapshot holds the register with this DWARF number, or -1. */
static inline int machine_snapshot_index(int dwarf)
{
    static const int first[] = {PERF_REG_X86_AX, PERF_REG_X86_DX, PERF_REG_X86_CX, PERF_REG_X86_BX,
                                PERF_REG_X86_SI, PERF_REG_X86_DI, PERF_REG_X86_BP, PERF_REG_X86_SP};
    if (dwarf < 0 || dwarf > DWARF_RETURN)
        return -1;
    if (dwarf == DWARF_RETURN)
        return SNAPSHOT_IP;
    return dwarf < 8 ? first[dwarf] : dwarf + 1;
}

static inline bool machine_relocation_is_import(unsigned type)
{
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT;
}

/* Functions that do nothing, and whose first instruction the kernel emulates or must step. */
void machine_emulated_probe_target(void);
void machine_stepped_probe_target(void);

#endif
