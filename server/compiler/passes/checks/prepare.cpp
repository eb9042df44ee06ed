#include "server/compiler/ir/builder.h"
#include "server/compiler/ir/builtin_name.h"
#include "server/compiler/ir/debug_info.h"
#include "server/compiler/ir/marks.h"
#include "server/compiler/passes/checks/checks.h"
#include "server/compiler/passes/checks/markers.h"
#include "server/compiler/passes/optimising/optimise.h"
#include "server/contracts/check_interface.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>

namespace offload::compiler {

namespace {

using namespace llvm;

/// llvm-spirv casts pointers to their own type, which makes equal pointers look different.
void remove_needless_casts(Function& function) {
    for (Instruction* cast : snapshot(function)) {
        if (isa<BitCastInst>(cast) && cast->getType() == cast->getOperand(0)->getType()) {
            cast->replaceAllUsesWith(cast->getOperand(0));
            cast->eraseFromParent();
        }
    }
}

/// SYCL reaches every variable through a cast to a generic pointer, which hides that the variable
/// is private. This makes loads and stores use the variable directly.
void bypass_casts(Function& function) {
    for (Instruction* cast : snapshot(function)) {
        if (!isa<AddrSpaceCastInst>(cast) || !isa<AllocaInst>(cast->getOperand(0))) {
            continue;
        }
        for (Use& use : make_early_inc_range(cast->uses())) {
            if (isa<LoadInst>(use.getUser()) ||
                (isa<StoreInst>(use.getUser()) && use.getOperandNo() == 1)) {
                use.set(cast->getOperand(0));
            }
        }
        for (DbgVariableRecord* record : findDVRDeclares(cast)) {
            record->replaceVariableLocationOp(cast, cast->getOperand(0));
        }
        if (cast->use_empty()) {
            cast->eraseFromParent();
        }
    }
}

/// Returns `value` if it is a plain load with one use, from `pointer` if that is given; or else
/// null.
LoadInst* sole_load(Value* value, const Value* pointer = nullptr) {
    auto* load = dyn_cast<LoadInst>(value);
    const bool fits = load != nullptr && load->hasOneUse() && !load->isAtomic() &&
                      (pointer == nullptr || load->getPointerOperand() == pointer);
    return fits ? load : nullptr;
}

/// clang writes one lane of a vector by loading and storing all of them, which would look like a
/// race with writes to the other lanes. This stores only the lanes that change.
void narrow_store(StoreInst& store) {
    auto* change = dyn_cast<Instruction>(store.getValueOperand());
    Value* pointer = store.getPointerOperand();
    if (!isa_and_nonnull<InsertElementInst, ShuffleVectorInst>(change) || !change->hasOneUse()) {
        return;
    }
    LoadInst* load = sole_load(change->getOperand(0), pointer);
    const auto* shuffle = dyn_cast<ShuffleVectorInst>(change);
    if (load == nullptr || (shuffle != nullptr && (shuffle->changesLength() ||
                                                   isa<UndefValue>(shuffle->getOperand(1))))) {
        return;
    }
    Builder build(&store);
    const auto store_lane = [&](Value* value, Value* lane) {
        build.CreateAlignedStore(value, build.CreateGEP(value->getType(), pointer, lane), Align(1),
                                 store.isVolatile());
    };
    if (shuffle == nullptr) {
        store_lane(change->getOperand(1), change->getOperand(2));
    } else {
        const auto lanes = static_cast<int>(shuffle->getShuffleMask().size());
        for (int lane = 0; lane < lanes; ++lane) {
            if (const int from = shuffle->getMaskValue(lane);
                from >= 0 && from < lanes && from != lane) {
                return;
            }
        }
        for (int lane = 0; lane < lanes; ++lane) {
            if (const int from = shuffle->getMaskValue(lane); from >= lanes) {
                store_lane(build.CreateExtractElement(change->getOperand(1), from - lanes),
                           build.getInt32(lane));
            }
        }
    }
    store.eraseFromParent();
    change->eraseFromParent();
    load->eraseFromParent();
}

/// clang loads a vector even where it assigns to all lanes, as in `v.zyxw = ...`.
void drop_needless_load(StoreInst& store) {
    if (!isa<ShuffleVectorInst>(store.getValueOperand())) {
        return;
    }
    for (Instruction* before = store.getPrevNode(); before != nullptr;
         before = before->getPrevNode()) {
        if (auto* load = dyn_cast<LoadInst>(before)) {
            if (load->use_empty() && load->getPointerOperand() == store.getPointerOperand()) {
                load->eraseFromParent();
            }
            return;
        }
    }
}

/// Loads one lane of a vector, where clang loads them all and then picks that one.
void narrow_load(ExtractElementInst& extract) {
    LoadInst* load = sole_load(extract.getVectorOperand());
    if (load == nullptr || !isa<Constant>(extract.getIndexOperand()) ||
        isa<AllocaInst>(load->getPointerOperand())) {
        return;
    }
    Builder build(load);
    Value* lane =
        build.CreateGEP(extract.getType(), load->getPointerOperand(), extract.getIndexOperand());
    extract.replaceAllUsesWith(
        build.CreateAlignedLoad(extract.getType(), lane, Align(1), load->isVolatile()));
    extract.eraseFromParent();
    load->eraseFromParent();
}

/// Marks `*p = (*p & MASK) | bits`, which is how a bit-field is written. The other bits may well be
/// unwritten, so reading them is not a use.
void mark_partial_load(StoreInst& store) {
    const auto* merged = dyn_cast<BinaryOperator>(store.getValueOperand());
    auto* kept = merged != nullptr && merged->getOpcode() == Instruction::Or
                     ? dyn_cast<BinaryOperator>(merged->getOperand(0))
                     : nullptr;
    if (kept != nullptr && kept->getOpcode() == Instruction::And &&
        isa<Constant>(kept->getOperand(1))) {
        if (sole_load(kept->getOperand(0), store.getPointerOperand()) != nullptr) {
            mark::set(*kept, mark::partial);
        }
    }
}

void mark_printed_values(CallInst& call) {
    if (BuiltinName(call.getCalledOperand()->getName()).base != "printf") {
        return;
    }
    Builder build(&call);
    for (Value* value : drop_begin(call.args())) {
        std::string name = mark::printed;
        raw_string_ostream(name) << *value->getType();
        build.call_named(name, build.getVoidTy(), {value});
    }
}

bool swaps(const Instruction& instruction) {
    const auto* call = dyn_cast<CallInst>(&instruction);
    const StringRef name = call != nullptr ? call->getCalledOperand()->getName() : "";
    return name.contains("cmpxchg") || name.contains("compare_exchange");
}

void mark_instructions(Function& function) {
    const bool guesses = any_of(instructions(function), swaps);
    for (Instruction* instruction : snapshot(function)) {
        const bool converts_bool = instruction->getType()->isIntOrIntVectorTy(1) ||
                                   (isa<CastInst>(instruction) &&
                                    instruction->getOperand(0)->getType()->isIntOrIntVectorTy(1));
        if (auto* store = dyn_cast<StoreInst>(instruction)) {
            mark_partial_load(*store);
        } else if (auto* call = dyn_cast<CallInst>(instruction)) {
            mark_printed_values(*call);
        } else if (isa<LoadInst>(instruction) && guesses) {
            mark::set(*instruction, mark::guess);
        } else if (isa<BinaryOperator, CastInst>(instruction) && function.hasOptNone() &&
                   !converts_bool) {
            mark::set(*instruction, mark::computes);
        }
    }
}

/// Whether one store fills the whole variable before every other use of it.
bool is_written_at_once(const AllocaInst& slot, const DominatorTree& dominators) {
    return any_of(slot.users(), [&](const User* user) {
        const auto* store = dyn_cast<StoreInst>(user);
        return store != nullptr && store->getValueOperand()->getType() == slot.getAllocatedType() &&
               all_of(slot.users(), [&](const User* other) {
                   return other == store || dominators.dominates(store, cast<Instruction>(other));
               });
    });
}

bool has_array_of_the_user(const Type* type) {
    const auto* record = dyn_cast<StructType>(type);
    if (record != nullptr && record->hasName() && record->getName().contains("sycl::")) {
        return false;
    }
    return type->isArrayTy() ||
           (record != nullptr && any_of(record->elements(), has_array_of_the_user));
}

void leave_unwritten(Builder& build, Value* storage, Variable& variable, uint32_t& unset_count) {
    variable.unset_code = shadow::of_variable(unset_count++);
    fill_from_unset(build, storage, variable.unset_code, variable.size);
}

void mark_variables(Function& function, Manifest& manifest, uint32_t& unset_count) {
    const DominatorTree dominators(function);
    const DISubprogram& owner = *function.getSubprogram();
    const std::vector<Instruction*> original = snapshot(function);
    Builder build(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    build.SetCurrentDebugLocation({});
    // A variable that is returned may live in the caller's memory from the start.
    if (Type* result = function.arg_empty() ? nullptr : function.getParamStructRetType(0)) {
        Variable variable{"the result of " + owner.getName().str(),
                          {file_of(owner), owner.getLine(), owner.getName().str()},
                          build.size_of(result)};
        variable.is_identifier = false;
        leave_unwritten(build, function.getArg(0), variable, unset_count);
        manifest.variables.push_back(std::move(variable));
    }
    for (Instruction* instruction : original) {
        auto* slot = dyn_cast<AllocaInst>(instruction);
        if (slot == nullptr || !slot->isStaticAlloca() || findDVRDeclares(slot).empty()) {
            continue;
        }
        const DILocalVariable& info = *findDVRDeclares(slot).front()->getVariable();
        Variable variable{info.getName().str(),
                          {file_of(*info.getScope()), info.getLine(), owner.getName().str()},
                          *slot->getAllocationSize(function.getDataLayout())};
        variable.element_bytes = element_bytes(slot->getAllocatedType(), function.getDataLayout());
        if (!slot->comesBefore(&*build.GetInsertPoint())) {
            slot->moveBefore(function.getEntryBlock(), function.getEntryBlock().begin());
        }
        if (!info.isParameter() && !is_written_at_once(*slot, dominators)) {
            leave_unwritten(build, slot, variable, unset_count);
        }
        if (has_array_of_the_user(slot->getAllocatedType())) {
            build.call_named(mark::pin, build.getVoidTy(), {slot});
        }
        mark::set(*slot, mark::variable, static_cast<uint32_t>(manifest.variables.size()));
        manifest.variables.push_back(std::move(variable));
    }
}

bool reaches_memory(const Function& builtin) {
    return !builtin.hasFnAttribute(mark::program_code) &&
           !contains(BuiltinName(builtin.getName()).parameters, "ocl_image") &&
           any_of(builtin.args(),
                  [](const Argument& argument) { return argument.getType()->isPointerTy(); });
}

} // namespace

void expose_accesses(Module& module) {
    for (Function& function : module) {
        remove_needless_casts(function);
        bypass_casts(function);
        // Narrowing erases only this instruction and earlier ones, so the snapshot stays valid.
        for (Instruction* instruction : snapshot(function)) {
            if (auto* store = dyn_cast<StoreInst>(instruction);
                store != nullptr && !isa<AllocaInst>(store->getPointerOperand())) {
                drop_needless_load(*store);
                narrow_store(*store);
            } else if (auto* extract = dyn_cast<ExtractElementInst>(instruction)) {
                narrow_load(*extract);
            }
        }
    }
}

void mark_for_checks(Module& module, const Variant& variant, Manifest& manifest) {
    uint32_t unset_count = 0;
    for (Function& function : module) {
        if (function.isDeclaration()) {
            continue;
        }
        mark_instructions(function);
        if (is_user_code(function)) {
            mark_variables(function, manifest, unset_count);
        }
    }
    mark_inner_arrays(module, manifest);
    for (Function& function : module) {
        if (!function.isDeclaration() && is_user_code(function) && is_as_written(function) &&
            function.getCallingConv() != CallingConv::SPIR_KERNEL) {
            mark_escapes(function);
            mark_missing_return(function);
        }
    }
    mark_copies(module);
    if (variant.numeric) {
        mark_operations(module, manifest);
    }
}

void inline_memory_builtins(Module& module) {
    mark_copiers(module);
    for (Function& function : module) {
        if (function.hasFnAttribute(mark::program_code) && !function.isDeclaration()) {
            inline_calls(function, reaches_memory);
        }
    }
}

} // namespace offload::compiler
