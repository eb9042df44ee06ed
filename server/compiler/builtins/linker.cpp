#include "server/compiler/builtins/linker.h"

#include "server/base/error.h"
#include "server/base/text.h"
#include "server/compiler/builtins/conversions.h"
#include "server/compiler/builtins/generated.h"
#include "server/compiler/ir/builder.h"
#include "server/compiler/ir/marks.h"
#include "server/contracts/locations.h"

#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>

#include <map>

namespace offload::compiler {

namespace {

using llvm::Function;
using Library = std::unique_ptr<llvm::Module>;

Library open_library(const std::string& name, llvm::Module& user) {
    llvm::SMDiagnostic error;
    Library library =
        llvm::getLazyIRFileModule(helper_path(name).native(), error, user.getContext());
    if (!library) {
        throw Error("cannot read " + helper_path(name).string() + ": " + error.getMessage().str());
    }
    library->setTargetTriple(user.getTargetTriple());
    library->setDataLayout(user.getDataLayout());
    return library;
}

void link_needed(llvm::Module& module, Library library) {
    if (llvm::Linker::linkModules(module, std::move(library), llvm::Linker::LinkOnlyNeeded)) {
        throw Error("the built-ins could not be linked");
    }
}

bool is_to_be_linked(const Function& function) {
    return function.isDeclaration() && !function.use_empty() &&
           function.getIntrinsicID() == llvm::Intrinsic::not_intrinsic;
}

llvm::Value* fit_to_type(Builder& build, llvm::Value* value, llvm::Type* type) {
    if (value->getType() == type) {
        return value;
    }
    if (type->isPointerTy()) {
        return build.CreateAddrSpaceCast(value, type);
    }
    return type->isFPOrFPVectorTy() ? build.CreateFPCast(value, type)
                                    : build.CreateSExtOrTrunc(value, type);
}

void forward_to(Function& function, const Function& target) {
    Builder build(function);
    llvm::SmallVector<llvm::Value*> arguments;
    for (llvm::Argument& argument : function.args()) {
        const auto index = argument.getArgNo();
        arguments.push_back(
            fit_to_type(build, &argument, target.getFunctionType()->getParamType(index)));
    }
    llvm::Value* result = build.call_named(target.getName(), target.getReturnType(), arguments);
    build.finish(fit_to_type(build, result, function.getReturnType()));
}

/// The symbol of the float overload that can stand in for a built-in on halves. It is empty if
/// single precision would not give the same answer.
std::string single_precision_overload(const Function& function, const BuiltinName& name) {
    static const Strings bit_exact{"nextafter", "isnormal", "select",
                                   "bitselect", "shuffle",  "shuffle2"};
    if (!contains(name.parameters, "Dh") || name.parameters.starts_with("P") ||
        contains(name.parameters, "PU") || contains(name.parameters, "PD") ||
        contains(bit_exact, name.base) || function.getReturnType()->isVoidTy()) {
        return {};
    }
    return "_Z" + std::to_string(name.base.size()) + name.base +
           replace_all(name.parameters, "Dh", "f");
}

/// libclc has so many functions that opening it takes longer than compiling a small kernel. So it
/// is opened only for a built-in that our own library lacks.
class Libclc {
public:
    explicit Libclc(llvm::Module& user) : user_(user) {}

    const llvm::Module& get() {
        if (!library_) {
            library_ = open_library("libclc.bc", user_);
        }
        return *library_;
    }

    void link() {
        get();
        link_needed(user_, std::move(library_));
    }

private:
    llvm::Module& user_;
    Library library_;
};

const Function* definition_in(const llvm::Module& library, llvm::StringRef symbol) {
    const Function* found = library.getFunction(symbol);
    return found != nullptr && !found->isDeclaration() && !found->hasLocalLinkage() ? found
                                                                                    : nullptr;
}

class Resolver {
public:
    Resolver(const llvm::Module& own, Libclc& libclc) : own_(own), libclc_(libclc) {}

    /// If neither library has this exact overload, makes `function` call an equivalent one.
    void adapt(Function& function) {
        if (function.getName().starts_with(imports::prefix) ||
            find(function.getName()) != nullptr) {
            return;
        }
        const BuiltinName name(function.getName());
        const Function* target = find_overload(function.getName(), name);
        target = target != nullptr ? target : find(single_precision_overload(function, name));
        if (target != nullptr && target->arg_size() == function.arg_size()) {
            forward_to(function, *target);
        }
    }

private:
    [[nodiscard]] const Function* find(llvm::StringRef symbol) const {
        const Function* found = definition_in(own_, symbol);
        return found != nullptr ? found : definition_in(libclc_.get(), symbol);
    }

    const Function* find_overload(llvm::StringRef symbol, const BuiltinName& name) {
        const llvm::StringRef stem = symbol.drop_back(name.parameters.size());
        const auto [entry, fresh] = overloads_.try_emplace(stem.str());
        const std::array libraries{&own_, &libclc_.get()};
        for (size_t index = 0; fresh && index < libraries.size(); ++index) {
            for (const Function& candidate : *libraries.at(index)) {
                if (candidate.getName().starts_with(stem) && !candidate.isDeclaration()) {
                    entry->second.try_emplace(signature_without_qualifiers(candidate.getName()),
                                              &candidate);
                }
            }
        }
        const auto found = entry->second.find(signature_without_qualifiers(symbol));
        return found != entry->second.end() ? found->second : nullptr;
    }

    /// The overloads of each name that was looked for, by their signatures.
    std::map<std::string, std::map<std::string, const Function*>> overloads_;
    const llvm::Module& own_;
    Libclc& libclc_;
};

std::vector<Function*> wanted_functions(llvm::Module& module) {
    std::vector<Function*> wanted;
    for (Function& function : module) {
        if (is_to_be_linked(function)) {
            wanted.push_back(&function);
        }
    }
    return wanted;
}

void generate(llvm::Module& module) {
    for (Function* function : wanted_functions(module)) {
        const BuiltinName name(function->getName());
        if (!define_atomic(*function, name) && !define_collective(*function, name) &&
            !define_block_access(*function, name) && !define_spirv_operation(*function, name)) {
            define_image_function(*function, name);
        }
    }
}

/// The unmangled functions that our built-ins import, which are libm's apart from a few services.
std::set<std::string> libm_functions(const llvm::Module& own) {
    std::set<std::string> names;
    for (const Function& function : own) {
        if (function.isDeclaration() && !function.getName().starts_with("_Z")) {
            names.emplace(function.getName());
        }
    }
    return names;
}

/// Programs that come from CUDA, and SYCL's device library, define `expf` as a call of `exp`. Our
/// `exp` calls libm's `expf`, and would recurse for ever unless the program's one is renamed.
void rename_libm_namesakes(llvm::Module& module, const std::set<std::string>& from_libm) {
    for (const std::string& name : from_libm) {
        llvm::GlobalValue* namesake = module.getNamedValue(name);
        if (namesake != nullptr && !namesake->isDeclaration()) {
            namesake->setName(name + ".program");
        }
    }
}

std::set<std::string> missing_functions(llvm::Module& module,
                                        const std::set<std::string>& from_libm) {
    std::set<std::string> missing;
    for (const Function* function : wanted_functions(module)) {
        const std::string symbol = function->getName().str();
        if (!symbol.starts_with(imports::prefix) && !from_libm.contains(symbol)) {
            missing.insert(symbol);
        }
    }
    return missing;
}

} // namespace

std::set<std::string> link_builtins(llvm::Module& module, Processor processor) {
    lower_printing(module);
    for (Function& function : module) {
        if (!function.isDeclaration()) {
            function.addFnAttr(mark::program_code);
        }
    }
    generate(module);

    Library own = open_library("builtins.bc", module);
    Libclc libclc(module);
    const std::set<std::string> from_libm = libm_functions(*own);
    rename_libm_namesakes(module, from_libm);
    Resolver resolver(*own, libclc);
    for (Function* function : wanted_functions(module)) {
        const BuiltinName name(function->getName());
        if (!define_maths(*function, name, *own) &&
            !define_conversion(*function, name, processor)) {
            resolver.adapt(*function);
        }
    }
    convert_as_device(module, processor);
    // Our built-ins are linked first because some replace libclc's, and again afterwards because
    // libclc's call ours.
    link_needed(module, std::move(own));
    if (!missing_functions(module, from_libm).empty()) {
        libclc.link();
        link_needed(module, open_library("builtins.bc", module));
    }
    generate(module);
    // libclc was built for NVIDIA's GPUs, and LLVM warns of each of their features.
    for (Function& function : module) {
        function.removeFnAttr("target-cpu");
        function.removeFnAttr("target-features");
    }
    return missing_functions(module, from_libm);
}

void remove_call_marks(llvm::Module& module) {
    for (Function* marker : {module.getFunction(mark::atomic), module.getFunction(mark::pin)}) {
        while (marker != nullptr && !marker->use_empty()) {
            llvm::cast<llvm::Instruction>(marker->user_back())->eraseFromParent();
        }
    }
}

void link_inline_helpers(llvm::Module& module) {
    remove_call_marks(module);
    std::vector<std::string> helpers;
    for (const Function* function : wanted_functions(module)) {
        if (function->getName().starts_with(helper::prefix)) {
            helpers.push_back(function->getName().str());
        }
    }
    if (!helpers.empty()) {
        link_needed(module, open_library("builtins.bc", module));
    }
    for (const std::string& name : helpers) {
        module.getFunction(name)->setLinkage(Function::InternalLinkage);
    }
}

} // namespace offload::compiler
