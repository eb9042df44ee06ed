#include "server/compiler/ir/extra_parameters.h"

namespace offload::compiler {

namespace {

std::string parameter_marker(uint32_t position) {
    return imports::prefix + ("parameter_" + std::to_string(position));
}

llvm::Value* extra_parameter(Builder& build, uint32_t position, llvm::Type* type) {
    llvm::CallInst* call = build.call_named(parameter_marker(position), type, {});
    llvm::Function& marker = *call->getCalledFunction();
    marker.setDoesNotAccessMemory();
    marker.setDoesNotThrow();
    marker.setWillReturn();
    marker.setSpeculatable();
    return call;
}

} // namespace

llvm::Value* report_parameter(Builder& build) {
    return extra_parameter(build, 0, build.getPtrTy(global_space));
}

llvm::Value* number_parameter(Builder& build, uint32_t index) {
    return extra_parameter(build, 1 + index, build.getInt64Ty());
}

llvm::Function& add_extra_parameters(llvm::Function& kernel, uint32_t numbers) {
    llvm::Module& module = *kernel.getParent();
    llvm::LLVMContext& context = kernel.getContext();
    llvm::SmallVector<llvm::Type*> types(kernel.getFunctionType()->params());
    types.push_back(llvm::PointerType::get(context, global_space));
    types.append(numbers, llvm::Type::getInt64Ty(context));
    llvm::Function& longer =
        *llvm::Function::Create(llvm::FunctionType::get(kernel.getReturnType(), types, false),
                                kernel.getLinkage(), "", module);
    longer.copyAttributesFrom(&kernel);
    longer.addParamAttr(kernel.arg_size(),
                        llvm::Attribute::getWithAlignment(context, llvm::Align(8)));
    longer.takeName(&kernel);
    // The other notes describe the old parameters, or are only hints.
    for (const char* note : {"reqd_work_group_size", "intel_reqd_sub_group_size"}) {
        longer.setMetadata(note, kernel.getMetadata(note));
    }
    longer.splice(longer.begin(), &kernel);
    for (llvm::Argument& argument : kernel.args()) {
        argument.replaceAllUsesWith(longer.getArg(argument.getArgNo()));
    }
    for (uint32_t position = 0; position <= numbers; ++position) {
        if (llvm::Function* marker = module.getFunction(parameter_marker(position))) {
            for (llvm::User* call : llvm::make_early_inc_range(marker->users())) {
                call->replaceAllUsesWith(longer.getArg(kernel.arg_size() + position));
                llvm::cast<llvm::Instruction>(call)->eraseFromParent();
            }
            marker->eraseFromParent();
        }
    }
    kernel.eraseFromParent();
    return longer;
}

} // namespace offload::compiler
