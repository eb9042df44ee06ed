#include "server/daemon/openmp/counters.h"

#include <Zydis/Zydis.h>

#include <array>

namespace offload::server {

std::vector<int64_t> find_counters(std::string_view code, int64_t iteration,
                                   const std::set<int64_t>& named, size_t count) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction instruction;
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands{};
    const auto in_frame = [&](size_t index) {
        const ZydisDecodedOperand& operand = operands.at(index);
        return instruction.operand_count_visible == 2 &&
               operand.type == ZYDIS_OPERAND_TYPE_MEMORY &&
               operand.mem.base == ZYDIS_REGISTER_RBP && operand.mem.index == ZYDIS_REGISTER_NONE;
    };
    // The highest slots come first, because the compiler puts temporaries below every variable.
    std::set<int64_t, std::greater<>> slots;
    bool follows_iteration = false;
    for (; ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data(), code.size(), &instruction,
                                               operands.data()));
         code.remove_prefix(instruction.length)) {
        if (instruction.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE) {
            follows_iteration = false;
        } else if (in_frame(1) && operands[1].mem.disp.value == iteration) {
            follows_iteration = true;
        } else if (follows_iteration && instruction.mnemonic == ZYDIS_MNEMONIC_MOV && in_frame(0) &&
                   !named.contains(operands[0].mem.disp.value)) {
            slots.insert(operands[0].mem.disp.value);
        }
    }
    return {slots.begin(),
            std::next(slots.begin(), static_cast<ptrdiff_t>(std::min(count, slots.size())))};
}

} // namespace offload::server
