#include "server/compiler/passes/vectorising/shapes.h"

#include "server/contracts/module_imports.h"
#include "server/contracts/work_item.h"

#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace offload::compiler {

using namespace llvm;

namespace {

constexpr Shape varying{Shape::Kind::varying};

unsigned bits_of(const Type* type) {
    return type->isPointerTy() ? 64 : type->isIntegerTy() ? type->getIntegerBitWidth() : 0;
}

/// Whether the lanes of a pack together cover less than half of the numbers of so many bits. They
/// can then wrap round at most once, which comparing the first lane with the last reveals.
bool is_short(int64_t stride, unsigned bits) {
    return APInt(64, stride, true).abs().getActiveBits() + Log2_32(pack_lanes) < bits;
}

/// Strides wrap round like the values themselves.
int64_t times(int64_t stride, uint64_t factor) {
    return static_cast<int64_t>(static_cast<uint64_t>(stride) * factor);
}

int64_t plus(int64_t stride, int64_t other) {
    return static_cast<int64_t>(static_cast<uint64_t>(stride) + static_cast<uint64_t>(other));
}

std::optional<int64_t> stride_with_constant(unsigned opcode, int64_t stride, const APInt& number) {
    const unsigned bits = number.getBitWidth();
    if (opcode == Instruction::Mul) {
        return times(stride, number.getZExtValue());
    }
    if (opcode == Instruction::And) {
        return number.isMask() && is_short(stride, number.countr_one()) ? std::optional(stride)
                                                                        : std::nullopt;
    }
    if (!Instruction::isShift(opcode) || number.uge(bits)) {
        return std::nullopt;
    }
    const uint64_t factor = uint64_t{1} << number.getZExtValue();
    if (opcode == Instruction::Shl) {
        return times(stride, factor);
    }
    return is_short(stride, bits) && static_cast<uint64_t>(stride) % factor == 0
               ? std::optional(stride >> number.getZExtValue())
               : std::nullopt;
}

} // namespace

std::optional<uint64_t> id_read_by(const Instruction& instruction) {
    const auto* load = dyn_cast<LoadInst>(&instruction);
    APInt offset(64, 0);
    return load != nullptr &&
                   load->getPointerOperand()
                           ->stripAndAccumulateConstantOffsets(load->getDataLayout(), offset, true)
                           ->getName() == imports::ids
               ? std::optional(offset.getZExtValue())
               : std::nullopt;
}

bool may_break_stride(const Instruction& instruction) {
    return isa<SExtInst, ZExtInst>(instruction) ||
           is_contained({Instruction::AShr, Instruction::LShr, Instruction::And},
                        instruction.getOpcode());
}

Shapes::Shapes(Flow& flow) : flow_(flow) {
    // A loop's phi is first judged by how it enters the loop, and later rounds may worsen that.
    for (bool changed = true; changed;) {
        const size_t forks = flow.fork_count();
        changed = false;
        for (const BasicBlock* block : flow.order()) {
            for (const Instruction& instruction : *block) {
                const Shape shape = derive(instruction);
                const auto [known, fresh] = shapes_.try_emplace(&instruction, shape);
                changed |= std::exchange(known->second, shape) != shape || fresh;
            }
            if (!has_uniform_operands(*block->getTerminator())) {
                flow.part_at(*block);
            }
        }
        changed |= flow.fork_count() != forks;
    }
}

bool Shapes::has_uniform_operands(const Instruction& instruction) const {
    return all_of(instruction.operand_values(),
                  [&](const Value* operand) { return of(operand).is_uniform(); });
}

Shape Shapes::one_of(ArrayRef<const Value*> choices) const {
    std::optional<Shape> common;
    for (const Value* choice : choices) {
        if (isa<Instruction>(choice) && !shapes_.contains(choice)) {
            continue;
        }
        const Shape shape = of(choice);
        if (common && (common->kind != shape.kind || common->stride != shape.stride)) {
            return varying;
        }
        common = {shape.kind, shape.stride, shape.may_wrap || (common && common->may_wrap)};
    }
    return common.value_or(varying);
}

std::optional<int64_t> Shapes::stride_of(const Instruction& instruction) const {
    const auto stride = [&](unsigned operand) {
        return of(instruction.getOperand(operand)).stride;
    };
    const unsigned operand_bits = bits_of(instruction.getOperand(0)->getType());
    switch (instruction.getOpcode()) {
    case Instruction::Or:
        if (!cast<PossiblyDisjointInst>(instruction).isDisjoint()) {
            return std::nullopt;
        }
        [[fallthrough]];
    case Instruction::Add:
        return plus(stride(0), stride(1));
    case Instruction::Sub:
        return plus(stride(0), times(stride(1), UINT64_MAX));
    case Instruction::Trunc:
    case Instruction::PtrToInt:
    case Instruction::AddrSpaceCast:
    case Instruction::Freeze:
        return stride(0);
    case Instruction::IntToPtr:
        return operand_bits == 64 ? std::optional(stride(0)) : std::nullopt;
    case Instruction::SExt:
    case Instruction::ZExt:
        return is_short(stride(0), operand_bits) ? std::optional(stride(0)) : std::nullopt;
    case Instruction::GetElementPtr: {
        int64_t sum = stride(0);
        for (auto index = gep_type_begin(instruction); index != gep_type_end(instruction);
             ++index) {
            if (const Shape shape = of(index.getOperand()); shape.is_strided()) {
                if (bits_of(index.getOperand()->getType()) != 64) {
                    return std::nullopt;
                }
                sum =
                    plus(sum, times(shape.stride,
                                    index.getSequentialElementStride(instruction.getDataLayout())));
            }
        }
        return sum;
    }
    default:
        const auto* number =
            instruction.isBinaryOp() ? dyn_cast<ConstantInt>(instruction.getOperand(1)) : nullptr;
        return number != nullptr
                   ? stride_with_constant(instruction.getOpcode(), stride(0), number->getValue())
                   : std::nullopt;
    }
}

Shape Shapes::derive(const Instruction& instruction) const {
    if (const auto* phi = dyn_cast<PHINode>(&instruction)) {
        return flow_.is_meeting(*phi->getParent()) || of(phi) == varying
                   ? varying
                   : one_of(SmallVector<const Value*>(phi->operand_values()));
    }
    if (const auto* variable = dyn_cast<AllocaInst>(&instruction)) {
        const uint64_t bytes = *variable->getAllocationSize(variable->getDataLayout());
        return {Shape::Kind::strided, static_cast<int64_t>(alignTo(bytes, variable->getAlign()))};
    }
    if (const auto id = id_read_by(instruction)) {
        return is_contained({offsetof(WorkItemIds, global_id), offsetof(WorkItemIds, local_id),
                             offsetof(WorkItemIds, local_index)},
                            *id)
                   ? Shape{Shape::Kind::strided, 1}
                   : Shape{};
    }
    if (instruction.mayHaveSideEffects()) {
        return varying;
    }
    if (has_uniform_operands(instruction)) {
        return {};
    }
    if (isa<SelectInst>(instruction) && of(instruction.getOperand(0)).is_uniform()) {
        return one_of({instruction.getOperand(1), instruction.getOperand(2)});
    }
    bool may_wrap = may_break_stride(instruction);
    for (const Value* operand : instruction.operand_values()) {
        if (of(operand) == varying) {
            return varying;
        }
        may_wrap |= of(operand).may_wrap;
    }
    const unsigned bits = bits_of(instruction.getType());
    const auto stride = bits >= 8 && bits <= 64 ? stride_of(instruction) : std::nullopt;
    return stride ? Shape{Shape::Kind::strided, SignExtend64(*stride, bits), may_wrap} : varying;
}

} // namespace offload::compiler
