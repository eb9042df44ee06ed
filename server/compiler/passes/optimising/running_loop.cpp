#include "server/compiler/passes/optimising/running_loop.h"

#include "server/compiler/ir/builder.h"
#include "server/compiler/ir/debug_info.h"
#include "server/compiler/ir/reach.h"
#include "server/contracts/running_loop.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>

#include <map>

namespace offload::compiler {

using namespace llvm;

namespace {

class LoopRecorder {
public:
    explicit LoopRecorder(Module& module)
        : module_(module),
          none_(ConstantPointerNull::get(PointerType::get(module.getContext(), 0))),
          variable_(new GlobalVariable(module, none_->getType(), false,
                                       GlobalValue::ExternalLinkage, none_, running_loop_symbol)) {
        variable_->setVisibility(GlobalValue::ProtectedVisibility);
    }

    void record_edges(const LoopInfo& loops) {
        for (const Loop* loop : loops.getLoopsInPreorder()) {
            for (BasicBlock* before : predecessors(loop->getHeader())) {
                if (!loop->contains(before)) {
                    record(loop, *before->getTerminator());
                }
            }
            SmallVector<BasicBlock*> exits;
            loop->getUniqueExitBlocks(exits);
            for (BasicBlock* exit : exits) {
                record(loops.getLoopFor(exit), *exit->getFirstInsertionPt());
            }
        }
    }

    /// A callee's loops overwrite the record, and so do those of other work-items during a barrier.
    void record_after_calls(Function& function, const LoopInfo& loops) {
        for (Instruction& instruction : instructions(function)) {
            const auto* call = dyn_cast<CallInst>(&instruction);
            Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
            if (callee != nullptr && overwrites(*callee)) {
                record(loops.getLoopFor(instruction.getParent()), *instruction.getNextNode());
            }
        }
    }

private:
    bool overwrites(Function& callee) {
        const auto [entry, fresh] = overwrites_.try_emplace(&callee);
        if (fresh) {
            const Reach reach(callee);
            entry->second = reach.has(running_loop_symbol) ||
                            reach.has(service_symbol(Service::collective)) ||
                            reach.has(service_symbol(Service::poll));
        }
        return entry->second;
    }

    Constant* describe(const Loop& loop) {
        const DILocation* start = loop.getStartLoc().get();
        if (start == nullptr || start->getLine() == 0) {
            return none_;
        }
        const std::string file = file_of(*start->getScope());
        const RunningLoop header{start->getLine(), static_cast<uint32_t>(file.size())};
        const std::string bytes =
            std::string(reinterpret_cast<const char*>(&header), sizeof header) + file;
        GlobalVariable*& known = descriptions_[bytes];
        if (known == nullptr) {
            Constant* data = ConstantDataArray::getString(module_.getContext(), bytes, false);
            known = new GlobalVariable(module_, data->getType(), true, GlobalValue::PrivateLinkage,
                                       data);
        }
        return known;
    }

    void record(const Loop* loop, Instruction& before) {
        Builder(&before).CreateStore(loop != nullptr ? describe(*loop) : none_, variable_, true);
    }

    Module& module_;
    Constant* none_;
    GlobalVariable* variable_;
    std::map<std::string, GlobalVariable*> descriptions_;
    std::map<const Function*, bool> overwrites_;
};

} // namespace

void record_running_loops(Module& module) {
    LoopRecorder recorder(module);
    std::vector<std::pair<Function*, LoopInfo>> functions;
    for (Function& function : module) {
        if (!function.isDeclaration() && is_user_code(function)) {
            recorder.record_edges(
                functions.emplace_back(&function, LoopInfo(DominatorTree(function))).second);
        }
    }
    for (const auto& [function, loops] : functions) {
        recorder.record_after_calls(*function, loops);
    }
}

void keep_ids_current(Function& loop_over_group) {
    if (!Reach(loop_over_group).has(running_loop_symbol)) {
        return;
    }
    for (Instruction& instruction : instructions(loop_over_group)) {
        if (auto* store = dyn_cast<StoreInst>(&instruction)) {
            store->setVolatile(true);
        }
    }
}

} // namespace offload::compiler
