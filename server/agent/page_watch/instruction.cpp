#include "server/agent/page_watch/instruction.h"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

namespace offload::agent::page_watch {

namespace {

/// Maps a register's number in an instruction to its index in mcontext_t.
constexpr std::array<int, 16> registers{REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                        REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                        REG_R12, REG_R13, REG_R14, REG_R15};

int index_of(ZydisRegister name) {
    const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    if (ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64) {
        return registers.at(static_cast<uint8_t>(ZydisRegisterGetId(whole)));
    }
    return name == ZYDIS_REGISTER_RIP ? REG_RIP : -1;
}

int spare_register(std::span<const ZydisDecodedOperand> operands) {
    for (const int spare : {REG_RSI, REG_RDI, REG_RBX}) {
        if (std::ranges::none_of(operands, [&](const ZydisDecodedOperand& operand) {
                return operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
                       index_of(operand.reg.value) == spare;
            })) {
            return spare;
        }
    }
    return REG_RBP;
}

} // namespace

std::optional<Instruction> Instruction::decode(const void* code, uintptr_t address) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction decoded;
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands{};
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, ZYDIS_MAX_INSTRUCTION_LENGTH, &decoded,
                                             operands.data()))) {
        return std::nullopt;
    }
    Instruction made;
    made.address_ = address;
    made.length_ = decoded.length;
    made.modrm_offset_ = decoded.raw.modrm.offset;
    std::memcpy(made.bytes_.data(), code, decoded.length);
    made.spare_ = spare_register(std::span(operands).first(decoded.operand_count));
    const ZydisInstructionCategory category = decoded.meta.category;
    made.moves_blocks_ = category == ZYDIS_CATEGORY_STRINGOP;
    made.is_conditional_jump_ = category == ZYDIS_CATEGORY_COND_BR;
    if (category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_UNCOND_BR) {
        made.branch_ = category == ZYDIS_CATEGORY_CALL ? Branch::call : Branch::jump;
        const bool relative = operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
        made.base_ = relative ? REG_RIP : index_of(operands[0].reg.value);
        made.displacement_ = relative ? operands[0].imm.value.s : 0;
    } else if (category == ZYDIS_CATEGORY_RET) {
        made.branch_ = Branch::back;
        made.displacement_ = decoded.operand_count_visible > 0 ? operands[0].imm.value.s : 0;
    }
    const bool idle = category == ZYDIS_CATEGORY_WIDENOP || category == ZYDIS_CATEGORY_PREFETCH;
    for (const ZydisDecodedOperand& operand :
         std::span(operands).first(idle ? 0 : decoded.operand_count_visible)) {
        if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.type == ZYDIS_MEMOP_TYPE_MEM) {
            made.base_ = index_of(operand.mem.base);
            made.index_ = index_of(operand.mem.index);
            made.scale_ = operand.mem.scale;
            made.displacement_ = operand.mem.disp.value;
            made.size_ = operand.size / 8;
            made.reads_ = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
            made.writes_ = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
            made.moves_blocks_ |= made.size_ > sizeof(uint64_t);
            made.movable_ = !made.is_branch() && made.base_ != REG_RIP &&
                            decoded.length < ZYDIS_MAX_INSTRUCTION_LENGTH &&
                            (decoded.attributes & ZYDIS_ATTRIB_HAS_SEGMENT) == 0;
        } else if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY &&
                   operand.mem.base == ZYDIS_REGISTER_RIP) {
            made.base_ = REG_RIP;
            made.displacement_ = operand.mem.disp.value;
        }
    }
    return made;
}

uintptr_t Instruction::base(const mcontext_t& machine) const {
    if (base_ == REG_RIP) {
        return next();
    }
    return base_ >= 0 ? machine.gregs[base_] : 0;
}

Span Instruction::target(const mcontext_t& machine) const {
    const uintptr_t scaled =
        index_ >= 0 ? static_cast<uintptr_t>(machine.gregs[index_]) * scale_ : 0;
    const uintptr_t begin = base(machine) + scaled + displacement_;
    return {begin, begin + size_};
}

void Instruction::copy_to(Bytes& place, bool through_gs) const {
    constexpr uint8_t gs_prefix = 0x65;
    constexpr std::array<uint8_t, 6> jump_to_what_follows{0xff, 0x25};
    place[0] = gs_prefix;
    uint8_t* end = std::copy_n(bytes_.begin(), length_, place.begin() + (through_gs ? 1 : 0));
    const uintptr_t back = next();
    std::memcpy(std::ranges::copy(jump_to_what_follows, end).out, &back, sizeof back);
}

Instruction::Loan Instruction::copy_with_trap(Bytes& place, mcontext_t& machine) const {
    *std::copy_n(bytes_.begin(), length_, place.begin()) = trap_byte;
    if (base_ != REG_RIP) {
        return {};
    }
    // The copy is at another address, so change "displacement(%rip)" to "displacement(%spare)".
    const auto number = std::ranges::find(registers, spare_) - registers.begin();
    place.at(modrm_offset_) =
        static_cast<uint8_t>((place.at(modrm_offset_) & 0x38) | 0x80 | number);
    return {spare_, std::exchange(machine.gregs[spare_], static_cast<greg_t>(next()))};
}

void Instruction::take_branch(mcontext_t& machine) const {
    const auto word_at = [](auto address) -> greg_t& {
        return *reinterpret_cast<greg_t*>(address);
    };
    greg_t& sp = machine.gregs[REG_RSP];
    if (branch_ == Branch::back) {
        machine.gregs[REG_RIP] = word_at(sp);
        sp += greg_t{sizeof(greg_t)} + displacement_;
        return;
    }
    const uintptr_t operand = target(machine).begin;
    machine.gregs[REG_RIP] = reads_ ? word_at(operand) : static_cast<greg_t>(operand);
    if (branch_ == Branch::call) {
        sp -= sizeof(greg_t);
        word_at(sp) = static_cast<greg_t>(next());
    }
}

} // namespace offload::agent::page_watch
