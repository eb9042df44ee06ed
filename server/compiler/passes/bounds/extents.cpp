#include "server/compiler/passes/bounds/extents.h"

#include "server/base/error.h"
#include "server/compiler/ir/extra_parameters.h"
#include "server/compiler/passes/bounds/footprints.h"
#include "server/compiler/passes/checks/provenance.h"
#include "server/contracts/device_report.h"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

namespace offload::compiler {

using namespace llvm;

namespace {

constexpr std::array extent_parts{&Extent::area, &Extent::offset, &Extent::size};

/// Whether the memory behind `pointer` is only ever read through it.
bool stays_as_given(const Value& pointer) {
    return all_of(pointer.uses(), [](const Use& use) {
        const User* user = use.getUser();
        return isa<GetElementPtrInst, AddrSpaceCastInst>(user)
                   ? stays_as_given(*user)
                   : isa<LoadInst>(user) || (isa<MemTransferInst>(user) && use.getOperandNo() == 1);
    });
}

} // namespace

Extents::Extents(Function& kernel, Tables& tables, Manifest& manifest)
    : tables_(tables), manifest_(manifest), start_(&*kernel.getEntryBlock().begin()) {}

Instruction* Extents::place_for(Value* value) const {
    auto* instruction = dyn_cast<Instruction>(value);
    return instruction != nullptr ? &**instruction->getInsertionPointAfterDef() : start_;
}

Extent Extents::fixed(uint32_t area, uint64_t size) const {
    if (area >> device_report::area_bits != 0) {
        throw Error("it has too many variables");
    }
    Builder build(start_);
    return {build.getInt32(area), build.getInt64(0), build.getInt64(size)};
}

Extent Extents::of_variable(Value& storage) {
    const uint32_t index = tables_.variable(storage);
    return fixed(device_report::area_of_variable(index), manifest_.variables[index].size);
}

Extent Extents::of_given(GivenPointer given) {
    std::vector<GivenPointer>& all = manifest_.given_pointers;
    const auto is_same = [&](const GivenPointer& other) {
        return other.parameter == given.parameter && other.member_offset == given.member_offset;
    };
    const uint32_t index = std::ranges::find_if(all, is_same) - all.begin();
    if (index == all.size()) {
        all.push_back(given);
    }
    Builder build(start_);
    return {fixed(device_report::area_of_given(index), 0).area, number_parameter(build, 2 * index),
            number_parameter(build, (2 * index) + 1)};
}

/// The host can read a pointer in a struct that is passed by value, and look up its area.
Extent Extents::of_loaded(Value& value) {
    if (auto* load = dyn_cast<LoadInst>(&value);
        load != nullptr && load->getDataLayout().getTypeStoreSize(load->getType()) == 8) {
        APInt offset(64, 0);
        const auto* whole =
            dyn_cast<Argument>(load->getPointerOperand()->stripAndAccumulateConstantOffsets(
                load->getDataLayout(), offset, true));
        if (whole != nullptr && whole->hasByValAttr() && stays_as_given(*whole)) {
            return of_given({whole->getArgNo(), offset.getZExtValue()});
        }
    }
    throw Error("it uses a pointer that comes from memory or from a number" + at_line_of(value));
}

Extent Extents::of_integer(Value* number, Instruction* before) {
    Value* source = number->getType()->isIntegerTy(64) ? source_pointer(number) : nullptr;
    if (source == nullptr) {
        return of_loaded(*number);
    }
    Extent extent = of(source);
    Builder build(before);
    extent.offset = build.CreateAdd(
        extent.offset, build.CreateSub(number, build.CreatePtrToInt(source, number->getType())));
    return extent;
}

Extent Extents::derive(Value* pointer) {
    if (isa<ConstantPointerNull, UndefValue>(pointer)) {
        return fixed(
            isa<UndefValue>(pointer) ? device_report::unset_area : device_report::null_area, 0);
    }
    if (auto* argument = dyn_cast<Argument>(pointer)) {
        return argument->hasByValAttr() ? of_variable(*argument) : of_given({argument->getArgNo()});
    }
    if (const auto* slot = dyn_cast<AllocaInst>(pointer);
        isa<GlobalVariable>(pointer) || (slot != nullptr && isa<Constant>(slot->getArraySize()))) {
        return of_variable(*pointer);
    }
    if (isa<AddrSpaceCastOperator, BitCastOperator, FreezeInst>(pointer)) {
        return of(cast<User>(pointer)->getOperand(0));
    }
    if (auto* member = dyn_cast<ExtractValueInst>(pointer)) {
        Value* inserted = FindInsertedValue(member->getAggregateOperand(), member->getIndices());
        return inserted != nullptr ? of(inserted) : of_loaded(*pointer);
    }
    Instruction* place = place_for(pointer);
    if (auto* step = dyn_cast<GEPOperator>(pointer)) {
        Extent extent = of(step->getPointerOperand());
        Builder build(place);
        extent.offset = build.CreateAdd(emitGEPOffset(&build, place->getDataLayout(), step, true),
                                        extent.offset);
        return extent;
    }
    if (Operator::getOpcode(pointer) == Instruction::IntToPtr) {
        return of_integer(cast<User>(pointer)->getOperand(0), place);
    }
    if (narrows_space(*pointer)) {
        const Extent whole = of(cast<CallInst>(pointer)->getArgOperand(0));
        Builder build(place);
        Value* is_null = build.CreateIsNull(pointer);
        return {build.CreateSelect(is_null, build.getInt32(device_report::null_area), whole.area),
                whole.offset, build.CreateSelect(is_null, build.getInt64(0), whole.size)};
    }
    Extent extent = fixed(device_report::null_area, 0);
    if (auto* choice = dyn_cast<SelectInst>(pointer)) {
        const Extent one = of(choice->getTrueValue());
        const Extent other = of(choice->getFalseValue());
        for (const auto part : extent_parts) {
            extent.*part =
                Builder(place).CreateSelect(choice->getCondition(), one.*part, other.*part);
        }
    } else if (auto* phi = dyn_cast<PHINode>(pointer)) {
        open_phis_.push_back(phi);
        for (const auto part : extent_parts) {
            extent.*part = Builder(phi).CreatePHI((extent.*part)->getType(), 2);
        }
    } else {
        return of_loaded(*pointer);
    }
    return extent;
}

Extent Extents::of(Value* pointer) {
    if (!known_.contains(pointer)) {
        const Extent extent = derive(pointer);
        known_[pointer] = extent;
    }
    return known_[pointer];
}

void Extents::finish() {
    while (!open_phis_.empty()) {
        PHINode* phi = open_phis_.back();
        open_phis_.pop_back();
        for (const Use& value : phi->incoming_values()) {
            const Extent incoming = of(value);
            for (const auto part : extent_parts) {
                cast<PHINode>(known_[phi].*part)
                    ->addIncoming(incoming.*part, phi->getIncomingBlock(value));
            }
        }
    }
}

} // namespace offload::compiler
