#include "server/compiler/builtins/generated.h"
#include "server/compiler/ir/builder.h"

namespace offload::compiler {

namespace {

void lower_printf(llvm::CallInst& call) {
    Builder build(&call);
    // This type must have the layout of PrintArgument.
    auto* entry = llvm::StructType::get(build.getPtrTy(), build.getInt32Ty(), build.getInt32Ty());
    const unsigned count = call.arg_size() - 1;
    llvm::Value* table = build.slot(llvm::ArrayType::get(entry, count));
    for (unsigned index = 0; index < count; ++index) {
        llvm::Value* argument = call.getArgOperand(index + 1);
        llvm::Type* type = argument->getType();
        const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
        const auto store = [&](unsigned field, llvm::Value* value) {
            build.CreateStore(value, build.CreateConstGEP2_32(entry, table, index, field));
        };
        store(0, build.spill(argument));
        store(1, build.getInt32(static_cast<uint32_t>(build.size_of(type->getScalarType()))));
        store(2, build.getInt32(vector != nullptr ? vector->getNumElements() : 1));
    }
    llvm::Value* format = build.plain_pointer(call.getArgOperand(0));
    call.replaceAllUsesWith(build.call<Service::printf>({format, table, build.getInt32(count)}));
    call.eraseFromParent();
}

/// Makes a failed assertion call the engine. DPC++'s own handler only fills in a variable, which
/// the host later reads from the device.
void replace_assert(llvm::Function& function) {
    function.deleteBody();
    Builder build(function);
    build.call<Service::assert_fail>(
        {build.plain_pointer(function.getArg(0)), build.plain_pointer(function.getArg(1)),
         build.CreateZExtOrTrunc(function.getArg(2), build.getInt32Ty()),
         build.plain_pointer(function.getArg(3))});
    build.CreateRetVoid();
}

} // namespace

void lower_printing(llvm::Module& module) {
    for (llvm::Function& function : module) {
        const std::string name = BuiltinName(function.getName()).base;
        if (name == "printf" && function.isDeclaration()) {
            for (llvm::User* user : llvm::make_early_inc_range(function.users())) {
                if (auto* call = llvm::dyn_cast<llvm::CallInst>(user)) {
                    lower_printf(*call);
                }
            }
        } else if ((name == "__assert_fail" || name == "__devicelib_assert_fail") &&
                   function.arg_size() >= 4) {
            replace_assert(function);
        }
    }
}

} // namespace offload::compiler
