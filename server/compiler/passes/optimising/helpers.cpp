#include "server/compiler/passes/optimising/helpers.h"

#include "server/compiler/ir/builder.h"
#include "server/compiler/ir/marks.h"
#include "server/compiler/targets/emit.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <map>

namespace offload::compiler {

using namespace llvm;

namespace {

/// How many instructions of helpers one function may inline. Several of LLVM's passes take time
/// that grows with the square of this.
constexpr size_t max_inlined_instructions = 4000;

/// The parameters of the checks of reads and writes that are the same for many accesses: the size,
/// the alignment, and whether races are checked.
constexpr unsigned races_parameter = 5;
constexpr std::array shared_parameters{2U, 3U, races_parameter};

struct HelperCall {
    CallInst* call = nullptr;
    unsigned loop_depth = 0;
};

/// The function's calls of helpers, with those in the deepest loops first.
std::vector<HelperCall> helper_calls(Function& function) {
    std::vector<HelperCall> calls;
    for (Instruction& instruction : instructions(function)) {
        auto* call = dyn_cast<CallInst>(&instruction);
        if (call != nullptr && call->getCalledOperand()->getName().starts_with(helper::prefix)) {
            calls.push_back({call});
        }
    }
    if (!calls.empty()) {
        const LoopInfo loops{DominatorTree(function)};
        for (HelperCall& each : calls) {
            each.loop_depth = loops.getLoopDepth(each.call->getParent());
        }
    }
    std::ranges::stable_sort(calls, std::greater(), &HelperCall::loop_depth);
    return calls;
}

/// A few checks without stamps cost little to compile, and run some percent faster if LLVM first
/// sees them in their places.
bool are_few_and_short(const std::vector<HelperCall>& calls) {
    constexpr size_t few = 16;
    return calls.size() <= few && std::ranges::none_of(calls, [](const HelperCall& each) {
               return each.call->arg_size() > races_parameter &&
                      each.call->getArgOperand(races_parameter) ==
                          ConstantInt::getTrue(each.call->getContext());
           });
}

class Versions {
public:
    /// Makes the call go to a version of its helper in which the shared arguments are constants.
    void specialise(CallInst& call) {
        Function* general = call.getCalledFunction();
        const bool has_shared =
            is_contained({helper::try_read, helper::try_write, helper::read_pack,
                          helper::write_pack, helper::read_same},
                         general->getName());
        std::map<unsigned, Constant*> constants;
        for (const unsigned position : shared_parameters) {
            if (auto* value =
                    has_shared ? dyn_cast<Constant>(call.getArgOperand(position)) : nullptr) {
                constants[position] = value;
            }
        }
        Function*& version = specialised_[{general, constants}];
        if (version == nullptr) {
            version = clone(*general);
            for (const auto& [position, value] : constants) {
                version->getArg(position)->replaceAllUsesWith(value);
            }
        }
        call.setCalledFunction(version);
    }

    /// Makes the call go to a version that is never inlined. That saves the general registers
    /// that it uses, so the caller need not keep its values on the stack. PreserveAll would save
    /// the vector registers too, but LLVM clears their upper halves just before such a function
    /// returns.
    void keep_out_of_line(CallInst& call) {
        Function*& version = out_of_line_[call.getCalledFunction()];
        if (version == nullptr) {
            version = clone(*call.getCalledFunction());
            version->removeFnAttr(Attribute::AlwaysInline);
            version->addFnAttr(Attribute::NoInline);
            version->setCallingConv(CallingConv::PreserveMost);
        }
        call.setCalledFunction(version);
        call.setCallingConv(version->getCallingConv());
    }

private:
    static Function* clone(Function& function) {
        ValueToValueMapTy copies;
        return CloneFunction(&function, copies);
    }

    std::map<std::pair<Function*, std::map<unsigned, Constant*>>, Function*> specialised_;
    std::map<Function*, Function*> out_of_line_;
};

/// Passes leave a function with these attributes alone.
void simplify_only_helpers(Module& module, const Emitter& emitter) {
    std::vector<std::pair<Function*, AttributeList>> others;
    for (Function& function : module) {
        if (!function.isDeclaration() && !function.getName().starts_with(helper::prefix)) {
            others.emplace_back(&function, function.getAttributes());
            function.setAttributes({});
            function.addFnAttr(Attribute::OptimizeNone);
            function.addFnAttr(Attribute::NoInline);
        }
    }
    emitter.run_passes(module, "function(instsimplify,simplifycfg,loop(indvars,loop-deletion,"
                               "loop-unroll-full),early-cse,instcombine<no-verify-fixpoint>,"
                               "simplifycfg)");
    for (const auto& [function, attributes] : others) {
        function->setAttributes(attributes);
    }
}

} // namespace

bool specialise_helpers(Module& module, const Emitter& emitter) {
    std::vector<std::vector<HelperCall>> by_function;
    for (Function& function : module) {
        if (!function.getName().starts_with(helper::prefix)) {
            by_function.push_back(helper_calls(function));
        }
    }
    if (std::ranges::all_of(by_function, are_few_and_short)) {
        return !std::ranges::all_of(by_function, &std::vector<HelperCall>::empty);
    }
    Versions versions;
    for (const std::vector<HelperCall>& calls : by_function) {
        for (const HelperCall& each : calls) {
            versions.specialise(*each.call);
        }
    }
    simplify_only_helpers(module, emitter);
    for (const std::vector<HelperCall>& calls : by_function) {
        size_t inlined = 0;
        for (const HelperCall& each : calls) {
            inlined += each.call->getCalledFunction()->getInstructionCount();
            if (inlined > max_inlined_instructions) {
                versions.keep_out_of_line(*each.call);
            }
        }
    }
    return true;
}

} // namespace offload::compiler
