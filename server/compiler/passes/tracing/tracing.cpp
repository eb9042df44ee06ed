#include "server/compiler/passes/tracing/tracing.h"

#include "server/compiler/ir/builder.h"
#include "server/compiler/ir/debug_info.h"
#include "server/compiler/ir/marks.h"
#include "server/compiler/ir/memory.h"
#include "server/contracts/kernel_interface.h"
#include "server/contracts/trace_state.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <numeric>

namespace offload::compiler {

using namespace llvm;

namespace {

constexpr uint64_t max_grain = 8;
constexpr size_t max_operands_followed = 200;

/// One read or write by an instruction. A copy makes two.
struct Touch {
    Instruction* instruction;
    Value* pointer;
    AccessKind kind;
    uint64_t bytes;
    uint64_t grain;
};

/// Whether `pointer` may lead to the user's global, local or constant memory.
bool is_shared_memory(const Value* pointer) {
    SmallVector<const Value*> objects;
    getUnderlyingObjects(pointer, objects, nullptr, 0);
    return any_of(objects, [](const Value* object) {
        const auto* global = dyn_cast<GlobalVariable>(object);
        // Constants that have no name hold initialisers and format strings.
        const bool literal =
            global != nullptr && global->isConstant() && describe_global(*global).name.empty();
        return object->getType()->getPointerAddressSpace() != 0 && !isa<AllocaInst>(object) &&
               !literal && (mark::get(object, mark::argument) || !is_trusted(object));
    });
}

std::vector<Touch> touches_of(Instruction& instruction) {
    const auto typed = [&](Value* pointer, AccessKind kind, Type* type) {
        const DataLayout& layout = instruction.getDataLayout();
        return std::vector<Touch>{{&instruction, pointer, kind, layout.getTypeAllocSize(type),
                                   layout.getTypeAllocSize(type->getScalarType())}};
    };
    if (auto* load = dyn_cast<LoadInst>(&instruction)) {
        return load->use_empty() ? std::vector<Touch>()
                                 : typed(load->getPointerOperand(),
                                         load->isAtomic() ? AccessKind::atomic : AccessKind::read,
                                         load->getType());
    }
    if (auto* store = dyn_cast<StoreInst>(&instruction)) {
        return typed(store->getPointerOperand(),
                     store->isAtomic() ? AccessKind::atomic : AccessKind::write,
                     store->getValueOperand()->getType());
    }
    if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) {
        return typed(instruction.getOperand(0), AccessKind::atomic,
                     instruction.getOperand(1)->getType());
    }
    auto* bulk = dyn_cast<MemIntrinsic>(&instruction);
    const auto* length = bulk != nullptr ? dyn_cast<ConstantInt>(bulk->getLength()) : nullptr;
    if (length == nullptr || length->isZero()) {
        return {};
    }
    std::vector<Touch> both{{bulk, bulk->getRawDest(), AccessKind::write, length->getZExtValue(),
                             bulk->getDestAlign().valueOrOne().value()}};
    if (auto* copy = dyn_cast<MemTransferInst>(bulk)) {
        both.push_back({bulk, copy->getRawSource(), AccessKind::read, length->getZExtValue(),
                        copy->getSourceAlign().valueOrOne().value()});
    }
    return both;
}

/// Whether `touch` covers only part of an array's element: a struct's member or a vector's lane.
bool is_member(const Touch& touch) {
    for (const auto* step = dyn_cast<GEPOperator>(touch.pointer->stripPointerCasts());
         step != nullptr;
         step = dyn_cast<GEPOperator>(step->getPointerOperand()->stripPointerCasts())) {
        for (auto index = gep_type_begin(step); index != gep_type_end(step); ++index) {
            if (Type* element = index.getIndexedType();
                !isa<Constant>(index.getOperand()) &&
                (element->isStructTy() || element->isVectorTy()) &&
                touch.instruction->getDataLayout().getTypeAllocSize(element) > touch.bytes) {
                return true;
            }
        }
    }
    return false;
}

/// Whether the address of `touch` is computed from something that the kernel read from memory.
bool is_indirect(const Touch& touch) {
    SetVector<const Value*> seen;
    seen.insert(touch.pointer);
    for (size_t index = 0; index < std::min(seen.size(), max_operands_followed); ++index) {
        if (const auto* load = dyn_cast<LoadInst>(seen[index])) {
            if (is_shared_memory(load->getPointerOperand())) {
                return true;
            }
        } else if (const auto* step = dyn_cast<Instruction>(seen[index])) {
            seen.insert(step->value_op_begin(), step->value_op_end());
        }
    }
    return false;
}

class Tracer {
public:
    Tracer(Function& function, Manifest& manifest)
        : function_(function), manifest_(manifest), dominators_(function), loops_(dominators_),
          library_(library_facts_), assumptions_(function),
          evolution_(function, library_, assumptions_, dominators_, loops_) {}

    void run(const Selection& selection) {
        std::vector<Touch> touches;
        for (BasicBlock& block : function_) {
            const size_t first = touches.size();
            for (Instruction& instruction : block) {
                for (const Touch& touch : touches_of(instruction)) {
                    if (is_shared_memory(touch.pointer) && selection.covers(instruction) &&
                        !extend(MutableArrayRef(touches).drop_front(first), touch)) {
                        touches.push_back(touch);
                    }
                }
            }
        }
        for (const Touch& touch : touches) {
            trace(touch);
        }
    }

private:
    /// Merges `next` into an earlier access that it continues, and returns whether there was one.
    /// vloadn and a struct's copy arrive in pieces, but are one access to the user and to a device.
    bool extend(MutableArrayRef<Touch> earlier, const Touch& next) {
        const DILocation* at = users_location(*next.instruction);
        for (Touch& touch : reverse(earlier)) {
            if (at == nullptr || users_location(*touch.instruction) != at) {
                return false;
            }
            if (touch.kind == next.kind && touch.pointer->getType() == next.pointer->getType() &&
                evolution_.getMinusSCEV(evolution_.getSCEV(next.pointer),
                                        evolution_.getSCEV(touch.pointer)) ==
                    evolution_.getConstant(APInt(64, touch.bytes))) {
                touch.bytes += next.bytes;
                touch.grain = std::min(touch.grain, next.grain);
                return true;
            }
        }
        return false;
    }

    static TracedAccess describe(const Touch& touch) {
        const DILocation* at = users_location(*touch.instruction);
        at = at != nullptr ? at : touch.instruction->getDebugLoc().get();
        const auto parameter = mark::get(getUnderlyingObject(touch.pointer, 0), mark::argument);
        return {.place = at != nullptr ? place_of(*at) : Place{},
                .column = at != nullptr ? at->getColumn() : 0,
                .kind = touch.kind,
                .bytes = static_cast<uint32_t>(touch.bytes),
                .grain =
                    static_cast<uint32_t>(std::gcd(touch.grain, std::gcd(touch.bytes, max_grain))),
                .parameter = parameter,
                .is_member = is_member(touch),
                .is_indirect = is_indirect(touch)};
    }

    /// The bit that says that an access is the work-item's first since it entered `loop`. Entering
    /// the loop sets a flag, and the access clears it. Outside a loop, the bit is always set.
    static Value* fresh_bit(Builder& build, const Loop* loop) {
        Value* fresh = build.getInt64(uint64_t{1} << trace_fresh_shift);
        if (loop == nullptr) {
            return fresh;
        }
        AllocaInst* flag = build.slot(build.getInt64Ty());
        for (BasicBlock* before : predecessors(loop->getHeader())) {
            if (!loop->contains(before)) {
                Builder(before->getTerminator()).CreateStore(fresh, flag);
            }
        }
        Value* now = build.CreateLoad(build.getInt64Ty(), flag);
        build.CreateStore(build.getInt64(0), flag);
        return now;
    }

    void trace(const Touch& touch) {
        const auto index = static_cast<uint32_t>(manifest_.accesses.size());
        const Loop* loop = loops_.getLoopFor(touch.instruction->getParent());
        manifest_.accesses.emplace_back(describe(touch)).in_loop = loop != nullptr;
        Builder build(touch.instruction);
        build.call_named(helper::try_trace, build.getVoidTy(),
                         {build.getInt32(index),
                          build.CreatePtrToInt(touch.pointer, build.getInt64Ty()),
                          fresh_bit(build, loop)});
    }

    Function& function_;
    Manifest& manifest_;
    DominatorTree dominators_;
    LoopInfo loops_;
    TargetLibraryInfoImpl library_facts_;
    TargetLibraryInfo library_;
    AssumptionCache assumptions_;
    ScalarEvolution evolution_;
};

/// Exports the addresses of the module's variables, so that the engine can name memory that belongs
/// to no argument.
void export_variables(Module& module, Manifest& manifest) {
    auto* pointer = PointerType::get(module.getContext(), 0);
    std::vector<Constant*> addresses;
    for (GlobalVariable& global : module.globals()) {
        if (global.isDeclaration() || global.getName().starts_with("llvm.")) {
            continue;
        }
        if (Variable variable = describe_global(global);
            !variable.name.empty() || variable.space == Variable::Space::local) {
            manifest.variables.push_back(std::move(variable));
            addresses.push_back(ConstantExpr::getPointerBitCastOrAddrSpaceCast(&global, pointer));
        }
    }
    auto* type = ArrayType::get(pointer, addresses.size());
    cast<GlobalVariable>(module.getOrInsertGlobal(variable_table, type))
        ->setInitializer(ConstantArray::get(type, addresses));
}

} // namespace

void add_tracing(Module& module, const Selection& selection, Manifest& manifest) {
    for (Function& function : module) {
        if (function.hasFnAttribute(mark::program_code) && !function.isDeclaration()) {
            Tracer(function, manifest).run(selection);
        }
    }
    export_variables(module, manifest);
}

} // namespace offload::compiler
