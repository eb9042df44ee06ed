// Finds expressions such as `x * 0.1`, in which a constant without its `f` is the only reason why
// floats are computed with as doubles.
#include "server/compiler/ir/debug_info.h"
#include "server/compiler/passes/checks/markers.h"
#include "server/contracts/finding.h"

#include <llvm/IR/DebugInfoMetadata.h>

namespace offload::compiler {

using namespace llvm;

namespace {

/// Whether `value` is an operator or a library's function, applied to some doubles.
bool computes_on_doubles(const Instruction& value) {
    const auto* call = dyn_cast<CallInst>(&value);
    const Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
    return (isa<BinaryOperator, UnaryOperator, FCmpInst>(value) ||
            (callee != nullptr && !is_user_code(*callee))) &&
           any_of(value.operand_values(),
                  [](const Value* operand) { return operand->getType()->isDoubleTy(); });
}

/// The part of an expression that is computed in double.
struct DoubleExpression {
    bool widens = false;             ///< A float is converted to double.
    bool has_double_data = false;    ///< It uses a double that is no constant.
    Instruction* promoter = nullptr; ///< The first operation that takes a constant.
    ConstantFP* constant = nullptr;

    void add(Value& value, int depth = 32) {
        auto* instruction = dyn_cast<Instruction>(&value);
        if (isa<ConstantFP, FPExtInst, SIToFPInst, UIToFPInst>(value)) {
            widens |= isa<FPExtInst>(value);
            return;
        }
        const bool computes = instruction != nullptr && computes_on_doubles(*instruction);
        if (depth == 0 || (!computes && !isa<PHINode, SelectInst>(value))) {
            has_double_data = true;
            return;
        }
        for (Value* operand : instruction->operand_values()) {
            if (!operand->getType()->isDoubleTy()) {
                continue;
            }
            add(*operand, depth - 1);
            if (computes && promoter == nullptr && isa<ConstantFP>(operand)) {
                promoter = instruction;
                constant = cast<ConstantFP>(operand);
            }
        }
    }
};

/// A cast that the user wrote compiles to the same code as a promotion, so only the line's text
/// shows that doubles are meant.
bool line_asks_for_double(const Instruction& instruction) {
    const DILocation* at = instruction.getDebugLoc().get();
    if (at == nullptr) {
        return false;
    }
    Location location{place_of(*at)};
    add_context(location);
    const std::string line = location.source();
    return contains(line.substr(0, std::min(line.find("//"), line.find("/*"))), "double");
}

} // namespace

void mark_promotions(Function& function, Manifest& manifest) {
    // Each of these instructions ends the part of its expression that is in double.
    for (Instruction* end : snapshot(function)) {
        if (!isa<FPTruncInst, FPToSIInst, FPToUIInst, FCmpInst>(end) ||
            !end->getOperand(0)->getType()->isDoubleTy()) {
            continue;
        }
        DoubleExpression expression;
        expression.add(isa<FCmpInst>(end) ? *end : *end->getOperand(0));
        if (expression.widens && !expression.has_double_data && expression.promoter != nullptr &&
            !line_asks_for_double(*expression.promoter)) {
            add_operation(*expression.promoter, {Operation::Check::promotion},
                          {expression.constant}, manifest);
        }
    }
}

} // namespace offload::compiler
