/* Decodes x86-64 code into the few properties that placing a probe depends on. */
#ifndef APA_X86_INSTRUCTIONS_H
#define APA_X86_INSTRUCTIONS_H

#include "kb/base.h"

typedef enum {
    FLOW_ON,
    FLOW_CALL,
    FLOW_JUMP,
    FLOW_BRANCH,
    FLOW_RETURN,
    FLOW_SLOW /* may take any time, or never go on */
} Flow;

typedef struct {
    uint64_t address;
    uint64_t target; /* of a direct call, jump or branch */
    uint64_t slot;   /* where an indirect one finds its target, if that place is fixed */
    uint8_t length;
    Flow flow : 8;
    bool emulated;        /* a probe here costs one trap */
    bool steppable;       /* a probe here is safe, but costs ten times that */
    bool keeps_arguments; /* it writes no argument register, no frame register and no memory */
} Instruction;

bool instruction_decode(Instruction *instruction, const uint8_t *bytes, size_t size,
                        uint64_t address);

#endif
