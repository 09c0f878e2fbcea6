#include "user/x86/machine.h"

__asm__(".pushsection .text\n"
        ".globl machine_emulated_probe_target, machine_stepped_probe_target\n"
        "machine_emulated_probe_target: push %rbx; pop %rbx; ret\n"
        "machine_stepped_probe_target: mov %rdi, %rax; ret\n"
        ".popsection\n");
