// The compiler's view of server/contracts/services.def, which lists the services: the engine's
// functions that kernels call.
#pragma once

#include "server/contracts/module_imports.h"

#include <llvm/IR/DerivedTypes.h>

#include <array>
#include <string>

namespace llvm {
class Module;
}

namespace offload::compiler {

enum class Service {
#define OFFLOAD_SERVICE(name, result, parameters) name,
#include "server/contracts/services.def"
#undef OFFLOAD_SERVICE
};

/// One value for each parameter of `Signature`. A list of any other length does not compile.
template <typename Signature> struct ArgumentList;
template <typename Result, typename... Parameters> struct ArgumentList<Result(Parameters...)> {
    template <typename> using ValueFor = llvm::Value*;

    ArgumentList(ValueFor<Parameters>... given) : values{given...} {}

    std::array<llvm::Value*, sizeof...(Parameters)> values;
};

template <Service> struct ServiceRow;
#define OFFLOAD_SERVICE(name, result, parameters)                                                  \
    template <> struct ServiceRow<Service::name> {                                                 \
        using Arguments = ArgumentList<result parameters>;                                         \
    };
#include "server/contracts/services.def"
#undef OFFLOAD_SERVICE

template <Service Called> using ServiceArguments = ServiceRow<Called>::Arguments;

/// The symbol by which a module imports `service`.
std::string service_symbol(Service service);
llvm::FunctionType* service_type(Service service, llvm::LLVMContext& context);
/// Declares `service` for a call with `arguments`. Throws Error if their types are not the row's.
llvm::FunctionCallee declare_service(llvm::Module& module, Service service,
                                     llvm::ArrayRef<llvm::Value*> arguments);

/// The type of an AreaHeader*. It is in the constant address space, as in the library's checks.cl.
llvm::PointerType* area_pointer_type(llvm::LLVMContext& context);

} // namespace offload::compiler
