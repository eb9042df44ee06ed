#include "server/compiler/ir/services.h"

#include "server/base/error.h"
#include "server/compiler/ir/address_spaces.h"

#include <llvm/IR/Module.h>

namespace offload::compiler {

namespace {

template <typename Native> llvm::Type* llvm_type(llvm::LLVMContext& context) {
    if constexpr (std::is_void_v<Native>) {
        return llvm::Type::getVoidTy(context);
    } else if constexpr (std::is_same_v<Native, AreaHeader*>) {
        return area_pointer_type(context);
    } else if constexpr (std::is_pointer_v<Native>) {
        return llvm::PointerType::get(context, 0);
    } else if constexpr (std::is_same_v<Native, double>) {
        return llvm::Type::getDoubleTy(context);
    } else {
        // A narrower integer would need an attribute that says how the caller extends it.
        static_assert((std::is_integral_v<Native> || std::is_enum_v<Native>) &&
                      sizeof(Native) >= 4);
        return llvm::IntegerType::get(context, 8 * sizeof(Native));
    }
}

template <typename Signature> struct TypeOf;
template <typename Result, typename... Parameters> struct TypeOf<Result(Parameters...)> {
    static llvm::FunctionType* get(llvm::LLVMContext& context) {
        return llvm::FunctionType::get(llvm_type<Result>(context),
                                       {llvm_type<Parameters>(context)...}, false);
    }
};

struct Row {
    const char* name;
    llvm::FunctionType* (*type)(llvm::LLVMContext&);
};

constexpr std::array rows{
#define OFFLOAD_SERVICE(name, result, parameters) Row{#name, TypeOf<result parameters>::get},
#include "server/contracts/services.def"
#undef OFFLOAD_SERVICE
};

} // namespace

std::string service_symbol(Service service) {
    return std::string(imports::prefix) + rows[static_cast<size_t>(service)].name;
}

llvm::FunctionType* service_type(Service service, llvm::LLVMContext& context) {
    return rows[static_cast<size_t>(service)].type(context);
}

llvm::FunctionCallee declare_service(llvm::Module& module, Service service,
                                     llvm::ArrayRef<llvm::Value*> arguments) {
    llvm::FunctionType* type = service_type(service, module.getContext());
    if (!llvm::equal(type->params(),
                     llvm::map_range(arguments, std::mem_fn(&llvm::Value::getType)))) {
        throw Error("gdb-offload generated a call of " + service_symbol(service) +
                    " with arguments of the wrong types");
    }
    return module.getOrInsertFunction(service_symbol(service), type);
}

llvm::PointerType* area_pointer_type(llvm::LLVMContext& context) {
    return llvm::PointerType::get(context, constant_space);
}

} // namespace offload::compiler
