#include "server/compiler/passes/checks/provenance.h"

#include "server/compiler/ir/marks.h"
#include "server/contracts/check_interface.h"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace offload::compiler {

using namespace llvm;

namespace {

/// Visits the indices of each pointer in a struct or an array.
void for_each_pointer(Type* type, function_ref<void(ArrayRef<unsigned>)> visit,
                      SmallVector<unsigned> path = {}) {
    if (type->isPointerTy()) {
        visit(path);
    } else if (has_pointers(type)) {
        const uint64_t count =
            type->isArrayTy() ? type->getArrayNumElements() : type->getStructNumElements();
        for (path.push_back(0); path.back() < count; ++path.back()) {
            for_each_pointer(ExtractValueInst::getIndexedType(type, path.back()), visit, path);
        }
    }
}

Value* member(Builder& build, Value* whole, ArrayRef<unsigned> path) {
    return path.empty() ? whole : build.CreateExtractValue(whole, path);
}

Value* member_address(Builder& build, Type* type, Value* whole, ArrayRef<unsigned> path) {
    SmallVector<Value*> indices{build.getInt32(0)};
    for (const unsigned index : path) {
        indices.push_back(build.getInt32(index));
    }
    return build.plain_pointer(path.empty() ? whole : build.CreateGEP(type, whole, indices));
}

/// Builds the areas of a value of `type` from the area of each pointer in it.
Value* gather_areas(Builder& build, Type* type, function_ref<Value*(ArrayRef<unsigned>)> area_at) {
    Value* areas = PoisonValue::get(Provenance::areas_type(type));
    for_each_pointer(type, [&](ArrayRef<unsigned> path) {
        Value* area = area_at(path);
        areas = path.empty() ? area : build.CreateInsertValue(areas, area, path);
    });
    return areas;
}

/// Tells LLVM that the service in `call` gives the same area at any time in a launch, so that the
/// call may be merged with others and moved out of loops.
Value* constant_area(CallInst* call) {
    Function& callee = *call->getCalledFunction();
    callee.setDoesNotAccessMemory();
    callee.setSpeculatable();
    callee.addRetAttr(
        Attribute::getWithDereferenceableBytes(call->getContext(), sizeof(AreaHeader)));
    callee.addRetAttr(Attribute::getWithAlignment(call->getContext(), Align(alignof(AreaHeader))));
    return call;
}

/// Has the engine look the area up by address, for a pointer whose origin is not known.
Value* find_area(Instruction* before, Value* pointer) {
    Builder build(before);
    return constant_area(build.call<Service::find>({build.plain_pointer(pointer)}));
}

} // namespace

Value* source_pointer(Value* number, int depth) {
    if (auto* cast = dyn_cast<PtrToIntOperator>(number)) {
        return cast->getPointerOperand();
    }
    auto* operation = dyn_cast<BinaryOperator>(number);
    if (operation == nullptr || depth > 8) {
        return nullptr;
    }
    // An integer that involves a second pointer, as in p + (q - p), may be meant to reach that
    // pointer's area.
    const auto mentions_pointer = [&](Value* value, const auto& self, int level) -> bool {
        const auto* inner = dyn_cast<BinaryOperator>(value);
        return isa<PtrToIntOperator>(value) || (inner != nullptr && level < 8 &&
                                                (self(inner->getOperand(0), self, level + 1) ||
                                                 self(inner->getOperand(1), self, level + 1)));
    };
    const bool keeps = operation->isBitwiseLogicOp() ||
                       operation->getOpcode() == Instruction::Add ||
                       operation->getOpcode() == Instruction::Sub;
    return keeps && !mentions_pointer(operation->getOperand(1), mentions_pointer, 0)
               ? source_pointer(operation->getOperand(0), depth + 1)
               : nullptr;
}

bool has_pointers(const Type* type) {
    return type->isPointerTy() ||
           (type->isAggregateType() && any_of(type->subtypes(), has_pointers));
}

bool Provenance::Private::has_room(uint64_t bytes) const {
    const auto* known = dyn_cast<ConstantInt>(offset);
    return known != nullptr && bytes <= size && known->getZExtValue() <= size - bytes;
}

Type* Provenance::areas_type(Type* type) {
    if (type->isPointerTy()) {
        return area_pointer_type(type->getContext());
    }
    if (!has_pointers(type)) {
        return StructType::get(type->getContext());
    }
    if (type->isArrayTy()) {
        return ArrayType::get(areas_type(type->getArrayElementType()), type->getArrayNumElements());
    }
    return StructType::get(type->getContext(), to_vector(map_range(type->subtypes(), areas_type)));
}

Provenance::Provenance(Function& function, Tables& tables) : tables_(tables) {
    BasicBlock& entry = function.getEntryBlock();
    std::vector<AllocaInst*> slots;
    for (Instruction& instruction : instructions(function)) {
        if (auto* slot = dyn_cast<AllocaInst>(&instruction);
            slot != nullptr && isa<Constant>(slot->getArraySize())) {
            slots.push_back(slot);
        }
    }
    for (AllocaInst* slot : reverse(slots)) {
        slot->moveBefore(entry, entry.begin());
    }
    // The allocas get a block of their own, so that the checks never split it before start_.
    entry.splitBasicBlock(entry.getFirstNonPHIOrDbgOrAlloca());
    start_ = entry.getTerminator();
    start_->setDebugLoc({});
    for (AllocaInst* slot : slots) {
        if (slot->getAllocatedType()->isPointerTy() && isAllocaPromotable(slot)) {
            Builder build(start_);
            area_slots_[slot] = build.spill(area(ConstantPointerNull::get(build.getPtrTy())));
        }
        add_shadow(slot, slot->getAllocatedType());
    }
    for (Argument& argument : function.args()) {
        if (argument.hasByValAttr()) {
            add_shadow(&argument, argument.getParamByValType());
        }
    }
}

void Provenance::add_shadow(Value* variable, Type* type) {
    Builder build(start_);
    const auto* slot = dyn_cast<AllocaInst>(variable);
    const uint64_t size = slot != nullptr ? *slot->getAllocationSize(build.module().getDataLayout())
                                          : build.size_of(type);
    AllocaInst* shadow_bytes = build.slot(ArrayType::get(build.getInt8Ty(), size));
    shadow_bytes->setAlignment(Align(8));
    build.CreateMemSet(shadow_bytes, build.getInt8(shadow::written), size, Align(8));
    places_[variable] = {variable, shadow_bytes, build.getInt64(0), size, has_pointers(type)};
}

const Provenance::Private* Provenance::private_place(Value* pointer) const {
    const auto found = places_.find(pointer);
    return found == places_.end() ? nullptr : &found->second;
}

Value* Provenance::area(Value* pointer) {
    if (Value* known = areas_.lookup(pointer)) {
        return known;
    }
    if (pointer->getType()->isAggregateType()) {
        auto* instruction = dyn_cast<Instruction>(pointer);
        Builder build(instruction != nullptr ? &**instruction->getInsertionPointAfterDef()
                                             : start_);
        Value* found = gather_areas(build, pointer->getType(), [&](ArrayRef<unsigned> path) {
            return area(member(build, pointer, path));
        });
        return areas_[pointer] = found;
    }
    auto* base = const_cast<Value*>(base_of(pointer));
    if (base != pointer) {
        return area(base);
    }
    Builder build(start_);
    Value* made = nullptr;
    if (is_trusted(base)) {
        made = constant_area(build.call<Service::trusted>({}));
    } else if (const Private* place = private_place(base)) {
        made = constant_area(build.call<Service::variable>(
            {build.plain_pointer(base), place->shadow, build.getInt32(tables_.variable(*base))}));
    } else if (isa<GlobalVariable>(base)) {
        made = constant_area(build.call<Service::variable>(
            {build.plain_pointer(base), ConstantPointerNull::get(build.getPtrTy()),
             build.getInt32(tables_.variable(*base))}));
    } else if (auto* instruction = dyn_cast<Instruction>(base)) {
        Value* source =
            isa<IntToPtrInst>(base) ? source_pointer(instruction->getOperand(0)) : nullptr;
        made = source != nullptr ? area(source)
                                 : find_area(&**instruction->getInsertionPointAfterDef(), base);
    } else {
        made = find_area(start_, base);
    }
    return areas_[base] = made;
}

void Provenance::propagate(Instruction& instruction) {
    Builder build(&instruction);
    if (isa<PtrToIntInst>(instruction) && instruction.getType()->isIntegerTy(64)) {
        // The integer may become a pointer again, and the engine must then find its area by
        // address.
        build.call<Service::expose>({area(instruction.getOperand(0))});
    }
    if (!has_pointers(instruction.getType())) {
        return;
    }
    if (auto* step = dyn_cast<GetElementPtrInst>(&instruction)) {
        step->setNoWrapFlags(GEPNoWrapFlags::none());
    }
    if (isa<GetElementPtrInst, AddrSpaceCastInst>(instruction) &&
        private_place(instruction.getOperand(0)) != nullptr) {
        Private place = *private_place(instruction.getOperand(0));
        if (isa<GetElementPtrInst>(instruction)) {
            place.offset =
                build.CreateAdd(place.offset, emitGEPOffset(&build, build.module().getDataLayout(),
                                                            &instruction, true));
        }
        places_[&instruction] = place;
    } else if (auto* phi = dyn_cast<PHINode>(&instruction)) {
        phis_.push_back(phi);
        areas_[phi] = build.CreatePHI(areas_type(phi->getType()), phi->getNumIncomingValues());
    } else if (auto* choice = dyn_cast<SelectInst>(&instruction)) {
        Value* chosen = build.CreateSelect(choice->getCondition(), area(choice->getTrueValue()),
                                           area(choice->getFalseValue()));
        areas_[choice] = chosen;
    } else if (auto* part = dyn_cast<ExtractValueInst>(&instruction)) {
        Value* found = member(build, area(part->getAggregateOperand()), part->getIndices());
        areas_[part] = found;
    } else if (auto* whole = dyn_cast<InsertValueInst>(&instruction)) {
        Value* found = area(whole->getAggregateOperand());
        if (Value* added = whole->getInsertedValueOperand(); has_pointers(added->getType())) {
            found = build.CreateInsertValue(found, area(added), whole->getIndices());
        }
        areas_[whole] = found;
    }
}

void Provenance::recall(LoadInst& load) {
    Value* slot = load.getPointerOperand();
    Builder build(load.getNextNode());
    build.SetCurrentDebugLocation(load.getDebugLoc());
    Value* found = nullptr;
    if (const auto index = mark::get(&load, mark::argument);
        index && load.getType()->isPointerTy()) {
        found = constant_area(Builder(start_).call<Service::argument>({build.getInt32(*index)}));
    } else if (Value* kept = area_slots_.lookup(slot)) {
        found = build.CreateLoad(area_pointer_type(build.getContext()), kept);
    } else if (!is_trusted(slot)) {
        found = gather_areas(build, load.getType(), [&](ArrayRef<unsigned> path) {
            CallInst* call =
                build.call<Service::recall>({member_address(build, load.getType(), slot, path),
                                             build.plain_pointer(member(build, &load, path))});
            call->getCalledFunction()->setOnlyReadsMemory();
            return call;
        });
    }
    if (found != nullptr) {
        areas_[&load] = found;
    }
}

void Provenance::remember(StoreInst& store) {
    Value* value = store.getValueOperand();
    Value* source = area(value);
    Builder build(&store);
    if (Value* kept = area_slots_.lookup(store.getPointerOperand())) {
        build.CreateStore(source, kept);
        return;
    }
    for_each_pointer(value->getType(), [&](ArrayRef<unsigned> path) {
        build.call<Service::remember>(
            {member_address(build, value->getType(), store.getPointerOperand(), path),
             build.plain_pointer(member(build, value, path)), member(build, source, path)});
    });
}

void Provenance::finish() {
    for (PHINode* phi : phis_) {
        for (const Use& value : phi->incoming_values()) {
            Value* incoming = area(value);
            cast<PHINode>(areas_[phi])->addIncoming(incoming, phi->getIncomingBlock(value));
        }
    }
}

} // namespace offload::compiler
