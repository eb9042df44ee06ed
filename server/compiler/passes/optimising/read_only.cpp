#include "server/compiler/passes/optimising/read_only.h"

#include "server/contracts/kernel_interface.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace offload::compiler {

namespace {

/// Whether a call leaves the memory at one of its arguments alone, and keeps no pointer to it.
bool call_only_reads(const llvm::CallBase& call, const llvm::Use& use) {
    return call.isArgOperand(&use) &&
           (llvm::isa<llvm::IntrinsicInst>(call) && call.onlyReadsMemory()
                ? !call.getType()->isPtrOrPtrVectorTy()
                : call.onlyReadsMemory(use.getOperandNo()) &&
                      call.doesNotCapture(use.getOperandNo()));
}

bool is_only_read(const llvm::Value& pointer) {
    llvm::SetVector<const llvm::Value*> derived;
    derived.insert(&pointer);
    // NOLINTNEXTLINE(modernize-loop-convert): the set grows meanwhile.
    for (size_t index = 0; index < derived.size(); ++index) {
        for (const llvm::Use& use : derived[index]->uses()) {
            const llvm::User* user = use.getUser();
            const auto* call = llvm::dyn_cast<llvm::CallBase>(user);
            if (llvm::isa<llvm::GetElementPtrInst, llvm::CastInst, llvm::PHINode, llvm::SelectInst,
                          llvm::BinaryOperator, llvm::FreezeInst, llvm::InsertElementInst,
                          llvm::ExtractElementInst, llvm::ShuffleVectorInst>(user)) {
                derived.insert(user);
            } else if (!llvm::isa<llvm::LoadInst, llvm::ICmpInst>(user) &&
                       (call == nullptr || !call_only_reads(*call, use))) {
                return false;
            }
        }
    }
    return true;
}

/// An entry gets a table with the address of each argument. Returns nothing if it uses that table
/// in a way that we cannot follow.
std::optional<std::vector<bool>> written_parameters(const llvm::Function& entry, size_t count) {
    std::vector<bool> written(count);
    std::vector<std::pair<const llvm::Value*, uint64_t>> slots{{entry.getArg(0), 0}};
    while (!slots.empty()) {
        const auto [slot, offset] = slots.back();
        slots.pop_back();
        for (const llvm::User* user : slot->users()) {
            const auto* step = llvm::dyn_cast<llvm::GEPOperator>(user);
            llvm::APInt more(64, 0);
            const size_t index = offset / sizeof(void*);
            if (step != nullptr && step->accumulateConstantOffset(entry.getDataLayout(), more)) {
                slots.emplace_back(step, offset + more.getZExtValue());
            } else if (llvm::isa<llvm::LoadInst>(user) && user->getType()->isPointerTy() &&
                       index < count) {
                written[index] =
                    written[index] || !llvm::all_of(user->users(), [](const llvm::User* value) {
                        return llvm::isa<llvm::LoadInst>(value) && is_only_read(*value);
                    });
            } else {
                return std::nullopt;
            }
        }
    }
    return written;
}

} // namespace

void find_read_only_parameters(const llvm::Module& module, Manifest& manifest) {
    for (const auto& [index, kernel] : llvm::enumerate(manifest.kernels)) {
        const llvm::Function* entry =
            module.getFunction(group_entry_prefix + std::to_string(index));
        entry = entry != nullptr ? entry : module.getFunction(entry_prefix + std::to_string(index));
        const auto written =
            entry != nullptr ? written_parameters(*entry, kernel.parameters.size()) : std::nullopt;
        for (size_t at = 0; written && at < written->size(); ++at) {
            kernel.parameters[at].is_only_read =
                kernel.parameters[at].kind == ParameterKind::buffer && !(*written)[at];
        }
    }
}

} // namespace offload::compiler
