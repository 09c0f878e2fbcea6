#include "user/x86/instructions.h"

#include <Zydis/Zydis.h>

static Flow flow_of(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_CALL:
        return FLOW_CALL;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return FLOW_JUMP;
    case ZYDIS_CATEGORY_COND_BR:
        return FLOW_BRANCH;
    case ZYDIS_CATEGORY_RET:
        return FLOW_RETURN;
    case ZYDIS_CATEGORY_STRINGOP:
    case ZYDIS_CATEGORY_SYSCALL:
    case ZYDIS_CATEGORY_SYSTEM:
    case ZYDIS_CATEGORY_INTERRUPT:
        return FLOW_SLOW;
    default:
        return decoded->mnemonic == ZYDIS_MNEMONIC_UD2 ? FLOW_SLOW : FLOW_ON;
    }
}

/* What arch/x86/kernel/uprobes.c emulates: relative calls, jumps and branches, and pushes. */
static bool is_emulated(const uint8_t *bytes, size_t length)
{
    uint8_t first = bytes[0], second = length > 1 ? bytes[1] : 0;
    return first == 0xe8 || first == 0xe9 || first == 0xeb || (first & 0xf0) == 0x70 ||
           (first == 0x0f && (second & 0xf0) == 0x80) || (first & 0xf8) == 0x50 ||
           (first == 0x41 && (second & 0xf8) == 0x50);
}

/* Only the plainest instructions are stepped: the kernel refuses, or has mishandled, rarer ones. */
static bool is_steppable(const ZydisDecodedInstruction *decoded)
{
    if (decoded->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY ||
        decoded->raw.prefix_count > !!(decoded->attributes & ZYDIS_ATTRIB_HAS_REX) ||
        decoded->opcode_map != ZYDIS_OPCODE_MAP_DEFAULT ||
        decoded->attributes & ZYDIS_ATTRIB_ACCEPTS_REP ||
        (decoded->mnemonic == ZYDIS_MNEMONIC_MOV && decoded->opcode == 0x8e))
        return false;
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_LEA:
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_TEST:
    case ZYDIS_MNEMONIC_POP:
    case ZYDIS_MNEMONIC_LEAVE:
    case ZYDIS_MNEMONIC_RET:
        return true;
    case ZYDIS_MNEMONIC_CALL:
    case ZYDIS_MNEMONIC_JMP:
        return decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_NEAR;
    default:
        return false;
    }
}

static bool is_scratch(const ZydisDecodedOperand *operand)
{
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
        return false;
    ZydisRegister whole =
        ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value);
    return whole == ZYDIS_REGISTER_RAX || whole == ZYDIS_REGISTER_R10 ||
           whole == ZYDIS_REGISTER_R11 || operand->reg.value == ZYDIS_REGISTER_RFLAGS;
}

bool instruction_decode(Instruction *instruction, const uint8_t *bytes, size_t size,
                        uint64_t address)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded, operands)))
        return false;
    *instruction = (Instruction){
        .address = address,
        .length = decoded.length,
        .flow = flow_of(&decoded),
        .emulated = is_emulated(bytes, decoded.length),
        .steppable = is_steppable(&decoded),
        .keeps_arguments = true,
    };
    for (int at = 0; at < decoded.operand_count; at++)
        if (operands[at].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE && !is_scratch(&operands[at]))
            instruction->keeps_arguments = false;
    ZyanU64 absolute = 0;
    if (instruction->flow >= FLOW_CALL && instruction->flow <= FLOW_BRANCH &&
        ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&decoded, &operands[0], address, &absolute)))
        *(operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY ? &instruction->slot
                                                        : &instruction->target) = absolute;
    return true;
}
