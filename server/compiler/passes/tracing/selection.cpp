#include "server/compiler/passes/tracing/selection.h"

#include "server/compiler/ir/debug_info.h"
#include "server/compiler/ir/reach.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>

namespace offload::compiler {

using namespace llvm;

namespace {

using Line = std::pair<std::string, uint32_t>;

Line source_line(const DILocation& at) {
    return {file_of(*at.getScope()), at.getLine()};
}

bool is_at(const DILocation* at, const Place& wanted) {
    return at != nullptr && at->getLine() == wanted.line &&
           path_ends_with(source_line(*at).first, wanted.file);
}

/// The instructions of the loop that starts on the wanted line. Failing that, those of the
/// innermost loop around the line, or else those of the line itself.
std::vector<Instruction*> chosen_in(Function& function, const Place& wanted) {
    std::vector<Instruction*> chosen;
    for (Instruction& instruction : instructions(function)) {
        if (is_at(instruction.getDebugLoc().get(), wanted)) {
            chosen.push_back(&instruction);
        }
    }
    if (chosen.empty()) {
        return chosen;
    }
    const DominatorTree dominators(function);
    const LoopInfo loops(dominators);
    const SmallVector<Loop*, 4> all = loops.getLoopsInPreorder();
    const auto* starting =
        find_if(all, [&](const Loop* loop) { return is_at(loop->getStartLoc().get(), wanted); });
    const Loop* loop = starting != all.end() ? *starting : loops.getLoopFor(chosen[0]->getParent());
    if (loop != nullptr) {
        chosen.clear();
        for (BasicBlock* block : loop->blocks()) {
            append_range(chosen, make_pointer_range(*block));
        }
    }
    return chosen;
}

void add_line(const Instruction& instruction, std::set<Line>& lines) {
    if (const DILocation* at = instruction.getDebugLoc().get();
        at != nullptr && at->getLine() != 0) {
        lines.insert(source_line(*at));
    }
}

void add_called_lines(const Instruction& instruction, std::set<Line>& lines) {
    const auto* call = dyn_cast<CallInst>(&instruction);
    if (call == nullptr || call->getCalledFunction() == nullptr) {
        return;
    }
    const Reach reach(*call->getCalledFunction());
    for (GlobalValue* global : reach.globals()) {
        if (auto* callee = dyn_cast<Function>(global); callee != nullptr && is_user_code(*callee)) {
            for (const Instruction& inner : instructions(*callee)) {
                add_line(inner, lines);
            }
        }
    }
}

} // namespace

Selection::Selection(Module& module, const std::vector<Function*>& kernels,
                     const std::vector<Place>& wanted, Manifest& manifest)
    : everything_(wanted.empty()) {
    std::set<const GlobalValue*> owners;
    std::set<Line> reached;
    for (Function& function : module) {
        for (const Place& place : wanted) {
            for (const Instruction* instruction : chosen_in(function, place)) {
                owners.insert(&function);
                add_line(*instruction, lines_);
                add_line(*instruction, reached);
                add_called_lines(*instruction, reached);
            }
        }
    }
    for (const auto& [file, line] : reached) {
        manifest.selected_lines.push_back({file, line});
    }
    for (const auto& [function, kernel] : zip(kernels, manifest.kernels)) {
        kernel.selected =
            everything_ || any_of(Reach(*function).globals(),
                                  [&](const auto* global) { return owners.contains(global); });
    }
}

bool Selection::covers(const Instruction& instruction) const {
    for (const DILocation* at = instruction.getDebugLoc().get(); at != nullptr && !everything_;
         at = at->getInlinedAt()) {
        if (lines_.contains(source_line(*at))) {
            return true;
        }
    }
    return everything_;
}

} // namespace offload::compiler
