#include "server/compiler/passes/debugging/ticks.h"

#include "server/compiler/ir/builder.h"
#include "server/compiler/ir/debug_info.h"
#include "server/contracts/ticks.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DebugProgramInstruction.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace offload::compiler {

namespace {

/// Filling a larger variable at each call would slow the kernel down.
constexpr uint64_t largest_preset = 4096;

bool gets_ticks(const llvm::Function& function) {
    return !function.empty() && is_user_code(function) && !function.getSubprogram()->isOptimized();
}

void define_clock(llvm::Module& module) {
    // The stub tests for 0 with jrcxz, because a comparison would change the flags.
    module.appendModuleInlineAsm(
        join({".section offload_ticks,\"a\"",
              ".p2align 2",
              ".Ltick_rows:",
              ".data",
              ".p2align 6",
              std::string(".globl ") + clock_symbol,
              std::string(clock_symbol) + ":",
              ".Lclock:",
              ".hidden __stop_offload_ticks",
              ".quad 0, 0, offload_tick, .Ltick_rows, __stop_offload_ticks",
              ".text",
              "offload_tick:",
              ".cfi_startproc",
              "pushq %rcx",
              ".cfi_def_cfa_offset 16",
              "movq .Lclock+8(%rip), %rcx",
              "jrcxz 1f",
              "popq %rcx",
              ".cfi_def_cfa_offset 8",
              "jmp *.Lclock+8(%rip)",
              ".cfi_def_cfa_offset 16",
              "1: popq %rcx",
              ".cfi_def_cfa_offset 8",
              "ret",
              ".cfi_endproc"},
             "\n"));
}

llvm::CallInst* assemble(Builder& build, const std::string& text, const char* constraints = "",
                         llvm::Value* operand = nullptr) {
    llvm::SmallVector<llvm::Type*> types;
    llvm::SmallVector<llvm::Value*> operands;
    if (operand != nullptr) {
        types.push_back(operand->getType());
        operands.push_back(operand);
    }
    auto* type = llvm::FunctionType::get(build.getVoidTy(), types, false);
    return build.CreateCall(llvm::InlineAsm::get(type, text, constraints, true), operands);
}

std::string tick_text(TickKind kind, uint64_t bytes) {
    Strings code;
    for (const uint8_t byte : idle_tick) {
        code.push_back(std::to_string(byte));
    }
    return "8: .byte " + join(code, ",") + "\n.pushsection offload_ticks,\"a\"\n.long 8b - ., " +
           std::to_string(static_cast<uint32_t>(kind)) + ", " + std::to_string(bytes) +
           "\n.popsection";
}

/// A gate is two pieces of assembly, and this is true of the second, which is its nop.
bool ends_gate(const llvm::Instruction& instruction) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    return call != nullptr && call->isInlineAsm() && instruction.getDebugLoc();
}

using SourceLine = std::pair<const llvm::DIFile*, unsigned>;

/// Returns nothing unless the instruction is sure to become code, at which gdb's `step` can stop.
std::optional<SourceLine> line_of_code(const llvm::Instruction& instruction) {
    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&instruction);
    const bool falls_through = branch != nullptr && branch->isUnconditional() &&
                               branch->getSuccessor(0) == branch->getParent()->getNextNode();
    const llvm::DILocation* at = users_location(instruction);
    if (at == nullptr || falls_through || instruction.isLifetimeStartOrEnd() ||
        llvm::isa<llvm::PHINode, llvm::AllocaInst, llvm::CastInst, llvm::GetElementPtrInst,
                  llvm::ExtractValueInst, llvm::UnreachableInst>(instruction)) {
        return std::nullopt;
    }
    return SourceLine{at->getFile(), at->getLine()};
}

/// The line on which every way into the block ends, if there is one such line.
std::optional<SourceLine> line_before(const llvm::BasicBlock& block) {
    std::optional<SourceLine> shared;
    llvm::SmallVector<const llvm::BasicBlock*> ways(llvm::predecessors(&block));
    llvm::SmallPtrSet<const llvm::BasicBlock*, 8> seen;
    while (!ways.empty()) {
        const llvm::BasicBlock* way = ways.pop_back_val();
        if (!seen.insert(way).second) {
            continue;
        }
        std::optional<SourceLine> last;
        for (auto at = way->rbegin(); at != way->rend() && !last; ++at) {
            last = line_of_code(*at);
        }
        if (last ? shared && shared != last : way->isEntryBlock()) {
            return std::nullopt;
        }
        if (last) {
            shared = last;
        } else {
            llvm::append_range(ways, llvm::predecessors(way));
        }
    }
    return shared;
}

void add_line_ticks(llvm::Function& function) {
    std::vector<std::pair<llvm::Instruction*, TickKind>> places;
    for (llvm::BasicBlock& block : function) {
        std::optional<SourceLine> previous = line_before(block);
        for (llvm::Instruction& instruction : block) {
            const std::optional<SourceLine> line = line_of_code(instruction);
            if (line && std::exchange(previous, line) != line) {
                places.emplace_back(&instruction, TickKind::line);
            } else if (line && ends_gate(instruction)) {
                places.emplace_back(&instruction, TickKind::part);
            }
        }
    }
    for (auto [first, kind] : places) {
        const bool has_gate = ends_gate(*first);
        // The line's code may begin with instructions that `line_of_code` could not be sure of.
        while (!has_gate && first->getPrevNode() != nullptr &&
               llvm::isa<llvm::CastInst, llvm::GetElementPtrInst>(first->getPrevNode()) &&
               users_location(*first->getPrevNode()) != nullptr &&
               users_location(*first->getPrevNode())->getLine() ==
                   users_location(*first)->getLine()) {
            first = first->getPrevNode();
        }
        // The tick has no line of its own, so that gdb stops after it.
        Builder build(has_gate ? first->getPrevNode() : first);
        assemble(build, tick_text(kind, has_gate ? gate_bytes : 0))->setDebugLoc({});
        if (!has_gate) {
            assemble(build, "nop");
        }
    }
}

struct Written {
    llvm::Value* pointer = nullptr;
    llvm::Value* size = nullptr;
};

Written written_by(llvm::Instruction& instruction) {
    const auto sized = [&](llvm::Value* pointer, const llvm::Value* value) {
        return Written{
            pointer,
            llvm::ConstantInt::get(llvm::Type::getInt64Ty(instruction.getContext()),
                                   instruction.getDataLayout().getTypeStoreSize(value->getType()))};
    };
    if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
        return sized(store->getPointerOperand(), store->getValueOperand());
    }
    if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) {
        return sized(update->getPointerOperand(), update->getValOperand());
    }
    if (auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction)) {
        return sized(swap->getPointerOperand(), swap->getNewValOperand());
    }
    auto* bulk = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction);
    return bulk != nullptr ? Written{bulk->getRawDest(), bulk->getLength()} : Written{};
}

void announce_writes(llvm::Function& function) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
        const auto [pointer, size] = written_by(instruction);
        const llvm::Value* object =
            pointer != nullptr ? llvm::getUnderlyingObject(pointer, 0) : nullptr;
        if (object == nullptr || (llvm::isa<llvm::GlobalVariable>(object) &&
                                  object->getName().starts_with(imports::prefix))) {
            continue;
        }
        Builder build(&instruction);
        const auto* fixed = llvm::dyn_cast<llvm::ConstantInt>(size);
        // A variable on the stack needs no undoing, since the work-item starts afresh.
        if (!llvm::isa<llvm::AllocaInst>(object) || fixed == nullptr) {
            build.call<Service::keep>(
                {build.plain_pointer(pointer), build.CreateZExt(size, build.getInt64Ty())});
        } else if (gets_ticks(function)) {
            assemble(build, tick_text(TickKind::write, fixed->getZExtValue()), "{rdi}",
                     build.plain_pointer(pointer));
        }
    }
}

void announce_entry(llvm::Function& function) {
    Builder build(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    build.SetCurrentDebugLocation({});
    assemble(build, tick_text(TickKind::entry, 0));
    // The call itself has written these parameters.
    for (llvm::Argument& argument : function.args()) {
        if (argument.hasByValAttr()) {
            assemble(build, tick_text(TickKind::write, build.size_of(argument.getParamByValType())),
                     "{rdi}", build.plain_pointer(&argument));
        }
    }
}

/// Unoptimised code keeps its blocks in their order, so these are all the jumps to earlier
/// addresses.
void count_laps(llvm::Function& function) {
    llvm::SmallPtrSet<const llvm::BasicBlock*, 32> passed;
    for (llvm::BasicBlock& block : function) {
        passed.insert(&block);
        if (llvm::any_of(llvm::successors(&block),
                         [&](const llvm::BasicBlock* next) { return passed.contains(next); })) {
            Builder build(block.getTerminator());
            assemble(build, "incq .Lclock(%rip)", "~{flags}");
        }
    }
}

} // namespace

void add_ticks(llvm::Module& module) {
    define_clock(module);
    for (llvm::Function& function : module) {
        if (gets_ticks(function)) {
            add_line_ticks(function);
        }
        announce_writes(function);
        count_laps(function);
        if (gets_ticks(function)) {
            announce_entry(function);
        }
    }
}

void preset_variables(llvm::Module& module) {
    for (llvm::Function& function : module) {
        if (!gets_ticks(function)) {
            continue;
        }
        llvm::SetVector<llvm::AllocaInst*> variables;
        for (llvm::Instruction& instruction : llvm::instructions(function)) {
            for (llvm::DbgVariableRecord& record :
                 llvm::filterDbgVars(instruction.getDbgRecordRange())) {
                llvm::Value* address = record.isDbgDeclare() ? record.getAddress() : nullptr;
                auto* slot = llvm::dyn_cast_or_null<llvm::AllocaInst>(
                    address != nullptr ? address->stripPointerCasts() : nullptr);
                if (slot != nullptr && slot->isStaticAlloca() &&
                    !record.getVariable()->isParameter()) {
                    variables.insert(slot);
                }
            }
        }
        llvm::Instruction* start = &*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
        Builder build(start);
        build.SetCurrentDebugLocation({});
        for (llvm::AllocaInst* slot : variables) {
            if (!slot->comesBefore(start)) {
                slot->moveBefore(function.getEntryBlock(), function.getEntryBlock().begin());
            }
            // With all bits set, a float is NaN and an integer is -1, and both stand out.
            const uint64_t bytes = *slot->getAllocationSize(module.getDataLayout());
            if (bytes <= sizeof(uint64_t) && llvm::isPowerOf2_64(bytes)) {
                build.CreateAlignedStore(
                    llvm::Constant::getAllOnesValue(build.getIntNTy(8 * bytes)), slot,
                    slot->getAlign());
            } else if (bytes <= largest_preset) {
                build.CreateMemSet(slot, build.getInt8(UINT8_MAX), bytes, {});
            }
        }
    }
}

} // namespace offload::compiler
