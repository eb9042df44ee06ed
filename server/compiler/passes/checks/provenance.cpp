#include "server/compiler/passes/checks/provenance.h"

#include "server/compiler/ir/marks.h"
#include "server/contracts/check_interface.h"
#include "server/contracts/kernel_interface.h"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace offload::compiler {

using namespace llvm;

namespace {

const Value* base_of(const Value* pointer) {
    while (isa<GEPOperator, AddrSpaceCastOperator>(pointer)) {
        pointer = cast<User>(pointer)->getOperand(0);
    }
    return pointer;
}

bool is_argument_list(const Value* pointer) {
    const auto* argument = dyn_cast<Argument>(base_of(pointer));
    return argument != nullptr && argument->getParent()->getName().starts_with(entry_prefix) &&
           argument->getParent()->hasExternalLinkage();
}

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

/// The regions of a value of this type, given that of each pointer in it.
Value* gather(Builder& build, Type* type, function_ref<Value*(ArrayRef<unsigned>)> region_at) {
    Value* regions = PoisonValue::get(Provenance::regions_type(type));
    for_each_pointer(type, [&](ArrayRef<unsigned> path) {
        Value* region = region_at(path);
        regions = path.empty() ? region : build.CreateInsertValue(regions, region, path);
    });
    return regions;
}

/// The one pointer that an integer was computed from, if there is one.
Value* source_pointer(Value* number, int depth = 0) {
    if (auto* cast = dyn_cast<PtrToIntOperator>(number)) {
        return cast->getPointerOperand();
    }
    auto* operation = dyn_cast<BinaryOperator>(number);
    if (operation == nullptr || depth > 8) {
        return nullptr;
    }
    // A sum with the distance between two pointers may well be meant to reach the other.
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

} // namespace

bool has_pointers(const Type* type) {
    return type->isPointerTy() ||
           (type->isAggregateType() && any_of(type->subtypes(), has_pointers));
}

bool is_trusted(const Value* pointer) {
    const Value* base = base_of(pointer);
    const auto* load = dyn_cast<LoadInst>(base);
    return is_argument_list(base) ||
           (load != nullptr && is_argument_list(load->getPointerOperand())) ||
           (isa<GlobalValue>(base) && base->getName().starts_with("gdb_offload_") &&
            !unset_code(base));
}

std::optional<uint8_t> unset_code(const Value* pointer) {
    const Value* base = base_of(pointer);
    StringRef name = isa<GlobalValue>(base) ? base->getName() : "";
    return name.consume_front(mark::unset_prefix) ? parse_number(name) : std::nullopt;
}

bool Provenance::Private::has_room(uint64_t bytes) const {
    const auto* known = dyn_cast<ConstantInt>(offset);
    return known != nullptr && bytes <= size && known->getZExtValue() <= size - bytes;
}

PointerType* Provenance::region_type(LLVMContext& context) {
    constexpr unsigned constant_space = 2;
    return PointerType::get(context, constant_space);
}

Type* Provenance::regions_type(Type* type) {
    if (type->isPointerTy()) {
        return region_type(type->getContext());
    }
    if (!has_pointers(type)) {
        return StructType::get(type->getContext());
    }
    if (type->isArrayTy()) {
        return ArrayType::get(regions_type(type->getArrayElementType()),
                              type->getArrayNumElements());
    }
    return StructType::get(type->getContext(),
                           to_vector(map_range(type->subtypes(), regions_type)));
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
    // A block of its own, so that nothing added later lands between the allocas and this.
    entry.splitBasicBlock(entry.getFirstNonPHIOrDbgOrAlloca());
    start_ = entry.getTerminator();
    start_->setDebugLoc({});
    for (AllocaInst* slot : slots) {
        if (slot->getAllocatedType()->isPointerTy() && isAllocaPromotable(slot)) {
            Builder build(start_);
            region_slots_[slot] = build.spill(region(ConstantPointerNull::get(build.getPtrTy())));
        }
        add_twin(slot, slot->getAllocatedType());
    }
    for (Argument& argument : function.args()) {
        if (argument.hasByValAttr()) {
            add_twin(&argument, argument.getParamByValType());
        }
    }
}

void Provenance::add_twin(Value* variable, Type* type) {
    Builder build(start_);
    const auto* slot = dyn_cast<AllocaInst>(variable);
    const uint64_t size = slot != nullptr ? *slot->getAllocationSize(build.module().getDataLayout())
                                          : build.size_of(type);
    AllocaInst* twin = build.slot(ArrayType::get(build.getInt8Ty(), size));
    twin->setAlignment(Align(8));
    build.CreateMemSet(twin, build.getInt8(shadow::written), size, Align(8));
    places_[variable] = {variable, twin, build.getInt64(0), size, has_pointers(type)};
}

const Provenance::Private* Provenance::private_place(Value* pointer) const {
    const auto found = places_.find(pointer);
    return found == places_.end() ? nullptr : &found->second;
}

/// Calls a function of the agent whose answer never changes during a launch.
Value* Provenance::ask(Instruction* before, const char* name, ArrayRef<Value*> arguments) {
    Builder build(before);
    SmallVector<Value*> plain;
    for (Value* argument : arguments) {
        plain.push_back(argument->getType()->isPointerTy() ? build.plain_pointer(argument)
                                                           : argument);
    }
    CallInst* call = build.call(name, region_type(build.getContext()), plain);
    Function& callee = *call->getCalledFunction();
    callee.setDoesNotAccessMemory();
    callee.setSpeculatable();
    callee.addRetAttr(
        Attribute::getWithDereferenceableBytes(build.getContext(), sizeof(AreaHeader)));
    callee.addRetAttr(Attribute::getWithAlignment(build.getContext(), Align(alignof(AreaHeader))));
    return call;
}

Value* Provenance::region(Value* pointer) {
    if (Value* known = regions_.lookup(pointer)) {
        return known;
    }
    if (pointer->getType()->isAggregateType()) {
        auto* instruction = dyn_cast<Instruction>(pointer);
        Builder build(instruction != nullptr ? &**instruction->getInsertionPointAfterDef()
                                             : start_);
        Value* found = gather(build, pointer->getType(), [&](ArrayRef<unsigned> path) {
            return region(member(build, pointer, path));
        });
        return regions_[pointer] = found;
    }
    auto* base = const_cast<Value*>(base_of(pointer));
    if (base != pointer) {
        return region(base);
    }
    Builder build(start_);
    Value* made = nullptr;
    if (is_trusted(base)) {
        made = ask(start_, "gdb_offload_trusted", {});
    } else if (const Private* place = private_place(base)) {
        made = ask(start_, "gdb_offload_variable",
                   {base, place->shadow, build.getInt32(tables_.variable(*base))});
    } else if (isa<GlobalVariable>(base)) {
        made = ask(start_, "gdb_offload_variable",
                   {base, ConstantPointerNull::get(build.getPtrTy()),
                    build.getInt32(tables_.variable(*base))});
    } else if (auto* instruction = dyn_cast<Instruction>(base)) {
        Value* source =
            isa<IntToPtrInst>(base) ? source_pointer(instruction->getOperand(0)) : nullptr;
        made = source != nullptr
                   ? region(source)
                   : ask(&**instruction->getInsertionPointAfterDef(), "gdb_offload_find", {base});
    } else {
        made = ask(start_, "gdb_offload_find", {base});
    }
    return regions_[base] = made;
}

void Provenance::propagate(Instruction& instruction) {
    Builder build(&instruction);
    if (isa<PtrToIntInst>(instruction) && instruction.getType()->isIntegerTy(64)) {
        // The integer may become a pointer again, and must then be found by its address.
        build.call("gdb_offload_expose", build.getVoidTy(), {region(instruction.getOperand(0))});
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
        regions_[phi] = build.CreatePHI(regions_type(phi->getType()), phi->getNumIncomingValues());
    } else if (auto* choice = dyn_cast<SelectInst>(&instruction)) {
        Value* chosen = build.CreateSelect(choice->getCondition(), region(choice->getTrueValue()),
                                           region(choice->getFalseValue()));
        regions_[choice] = chosen;
    } else if (auto* part = dyn_cast<ExtractValueInst>(&instruction)) {
        Value* found = member(build, region(part->getAggregateOperand()), part->getIndices());
        regions_[part] = found;
    } else if (auto* whole = dyn_cast<InsertValueInst>(&instruction)) {
        Value* found = region(whole->getAggregateOperand());
        if (Value* added = whole->getInsertedValueOperand(); has_pointers(added->getType())) {
            found = build.CreateInsertValue(found, region(added), whole->getIndices());
        }
        regions_[whole] = found;
    }
}

void Provenance::recall(LoadInst& load) {
    Value* slot = load.getPointerOperand();
    Builder build(load.getNextNode());
    build.SetCurrentDebugLocation(load.getDebugLoc());
    Value* found = nullptr;
    if (const auto index = mark::get(&load, mark::argument);
        index && load.getType()->isPointerTy()) {
        found = ask(start_, "gdb_offload_argument", {build.getInt32(*index)});
    } else if (Value* kept = region_slots_.lookup(slot)) {
        found = build.CreateLoad(region_type(build.getContext()), kept);
    } else if (!is_trusted(slot)) {
        found = gather(build, load.getType(), [&](ArrayRef<unsigned> path) {
            CallInst* call = build.call("gdb_offload_recall", region_type(build.getContext()),
                                        {member_address(build, load.getType(), slot, path),
                                         build.plain_pointer(member(build, &load, path))});
            call->getCalledFunction()->setOnlyReadsMemory();
            return call;
        });
    }
    if (found != nullptr) {
        regions_[&load] = found;
    }
}

void Provenance::remember(StoreInst& store) {
    Value* value = store.getValueOperand();
    Value* source = region(value);
    Builder build(&store);
    if (Value* kept = region_slots_.lookup(store.getPointerOperand())) {
        build.CreateStore(source, kept);
        return;
    }
    for_each_pointer(value->getType(), [&](ArrayRef<unsigned> path) {
        build.call("gdb_offload_remember", build.getVoidTy(),
                   {member_address(build, value->getType(), store.getPointerOperand(), path),
                    build.plain_pointer(member(build, value, path)), member(build, source, path)});
    });
}

void Provenance::finish() {
    for (PHINode* phi : phis_) {
        for (const Use& value : phi->incoming_values()) {
            Value* incoming = region(value);
            cast<PHINode>(regions_[phi])->addIncoming(incoming, phi->getIncomingBlock(value));
        }
    }
}

} // namespace offload::compiler
