#include "server/daemon/openmp/operations.h"

#include <Zydis/Zydis.h>

#include <array>
#include <span>

namespace offload::server {

namespace {

int whole_register(ZydisRegister name) {
    const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64 ? whole : Operation::no_register;
}

Operation::Flow flow_of(const ZydisDecodedInstruction& instruction, bool is_direct) {
    switch (instruction.meta.category) {
    case ZYDIS_CATEGORY_CALL:
        return Operation::Flow::call;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return is_direct ? Operation::Flow::jump : Operation::Flow::computed_jump;
    case ZYDIS_CATEGORY_COND_BR:
        return Operation::Flow::conditional_jump;
    case ZYDIS_CATEGORY_RET:
        return Operation::Flow::end;
    default:
        return Operation::Flow::onward;
    }
}

void add_operand(Operation& operation, const ZydisDecodedOperand& operand, uint64_t next) {
    const bool writes = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
        (writes ? operation.to : operation.from) = whole_register(operand.reg.value);
    } else if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        operation.target = next + operand.imm.value.s;
    } else if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
        const int64_t displacement = operand.mem.disp.value;
        if (operand.mem.index != ZYDIS_REGISTER_NONE) {
            operation.storage.reset();
        } else if (operand.mem.base == ZYDIS_REGISTER_RBP) {
            operation.storage = Storage{true, displacement};
        } else if (operand.mem.base == ZYDIS_REGISTER_RIP) {
            operation.storage = Storage{false, static_cast<int64_t>(next) + displacement};
        } else if (operand.mem.base == ZYDIS_REGISTER_NONE) {
            operation.storage = Storage{false, displacement};
        } else if (displacement == 0) {
            operation.pointer = whole_register(operand.mem.base);
        }
        operation.size = operand.size / 8;
        operation.reads = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
        operation.writes = writes;
        operation.takes_address = operand.mem.type == ZYDIS_MEMOP_TYPE_AGEN;
    }
}

} // namespace

std::vector<Operation> operations_of(const SourceFunction& function) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction instruction;
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands{};
    std::vector<Operation> operations;
    for (std::string_view code = function.code; ZYAN_SUCCESS(ZydisDecoderDecodeFull(
             &decoder, code.data(), code.size(), &instruction, operands.data()));
         code.remove_prefix(instruction.length)) {
        Operation& operation = operations.emplace_back(Operation{
            .address = function.address + function.code.size() - code.size(),
            .flow = flow_of(instruction, operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE),
            .is_move = instruction.mnemonic == ZYDIS_MNEMONIC_MOV});
        if (instruction.meta.category != ZYDIS_CATEGORY_WIDENOP) {
            for (const auto& operand :
                 std::span(operands).first(instruction.operand_count_visible)) {
                add_operand(operation, operand, operation.address + instruction.length);
            }
        }
    }
    return operations;
}

bool is_capture(const std::vector<Operation>& operations, size_t index) {
    constexpr size_t farthest_store = 3;
    for (size_t at = index + 1; at <= index + farthest_store && at + 1 < operations.size(); ++at) {
        const Operation& store = operations[at];
        const Operation& load = operations[at + 1];
        if (store.writes || store.reads || store.flow != Operation::Flow::onward) {
            return store.writes && store.storage && store.storage == load.storage &&
                   store.storage != operations[index].storage && load.reads && load.is_move &&
                   load.size == sizeof(uint64_t);
        }
    }
    return false;
}

} // namespace offload::server
