#include "server/agent/openmp/races/next_store.h"

#include <Zydis/Zydis.h>

#include <array>
#include <cstring>
#include <map>

namespace offload::agent::openmp::races {

namespace {

/// The registers whose values are known, under the names by which they were loaded.
using KnownRegisters = std::map<ZydisRegister, uint64_t>;

std::optional<uint64_t> value_in(const KnownRegisters& known, ZydisRegister name) {
    const auto found = known.find(name);
    return found != known.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<uint64_t> address_of(const ZydisDecodedOperand& memory, const KnownRegisters& known) {
    const std::optional<uint64_t> base = value_in(known, memory.mem.base);
    const std::optional<uint64_t> index = value_in(known, memory.mem.index);
    return base && index
               ? std::optional(*base + (*index * memory.mem.scale) + memory.mem.disp.value)
               : std::nullopt;
}

} // namespace

std::optional<uint64_t> value_to_be_stored(uintptr_t pc, uintptr_t frame_pointer, Span bytes) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction instruction;
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands{};
    const ZydisDecodedOperand& to = operands[0];
    const ZydisDecodedOperand& from = operands[1];
    KnownRegisters known{{ZYDIS_REGISTER_NONE, 0}, {ZYDIS_REGISTER_RBP, frame_pointer}};
    while (ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, reinterpret_cast<void*>(pc),
                                               ZYDIS_MAX_INSTRUCTION_LENGTH, &instruction,
                                               operands.data())) &&
           instruction.operand_count_visible == 2 &&
           (instruction.mnemonic == ZYDIS_MNEMONIC_MOV ||
            instruction.mnemonic == ZYDIS_MNEMONIC_MOVSS ||
            instruction.mnemonic == ZYDIS_MNEMONIC_MOVSD)) {
        known[ZYDIS_REGISTER_RIP] = pc += instruction.length;
        if (to.type == ZYDIS_OPERAND_TYPE_MEMORY) {
            if (address_of(to, known) != bytes.begin || to.size != 8 * bytes.size()) {
                break;
            }
            return from.type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? from.imm.value.u
                                                             : value_in(known, from.reg.value);
        }
        if (from.type != ZYDIS_OPERAND_TYPE_MEMORY || from.mem.base != ZYDIS_REGISTER_RBP ||
            !address_of(from, known)) {
            break;
        }
        uint64_t value = 0;
        std::memcpy(&value, reinterpret_cast<void*>(*address_of(from, known)), from.size / 8);
        known.erase(ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, to.reg.value));
        known[to.reg.value] = value;
    }
    return std::nullopt;
}

} // namespace offload::agent::openmp::races
