#include "server/compiler/builtins/linker.h"

#include "server/common/error.h"
#include "server/common/locations.h"
#include "server/common/text.h"
#include "server/compiler/builder.h"
#include "server/compiler/builtins/generated.h"
#include "server/compiler/checks/marks.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>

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

bool is_wanted(const Function& function) {
    return function.isDeclaration() && !function.use_empty() &&
           function.getIntrinsicID() == llvm::Intrinsic::not_intrinsic;
}

llvm::Value* convert(Builder& build, llvm::Value* value, llvm::Type* type) {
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
            convert(build, &argument, target.getFunctionType()->getParamType(index)));
    }
    llvm::Value* result = build.call(target.getName(), target.getReturnType(), arguments);
    build.finish(convert(build, result, function.getReturnType()));
}

/// Half-precision maths is done in single precision, where that gives the same answer.
std::string single_precision_twin(const Function& function, const BuiltinName& name) {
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

class Resolver {
public:
    Resolver(const llvm::Module& own, const llvm::Module& libclc) : libraries_{&own, &libclc} {}

    /// Makes `function` call a library's overload, if the libraries lack this very one.
    void adapt(Function& function) const {
        if (find(function.getName()) != nullptr) {
            return;
        }
        const BuiltinName name(function.getName());
        const Function* target = find_overload(function.getName(), name);
        target = target != nullptr ? target : find(single_precision_twin(function, name));
        if (target != nullptr && target->arg_size() == function.arg_size()) {
            forward_to(function, *target);
        }
    }

private:
    [[nodiscard]] const Function* find(llvm::StringRef symbol) const {
        for (const llvm::Module* library : libraries_) {
            const Function* found = library->getFunction(symbol);
            if (found != nullptr && !found->isDeclaration() && !found->hasLocalLinkage()) {
                return found;
            }
        }
        return nullptr;
    }

    [[nodiscard]] const Function* find_overload(llvm::StringRef symbol,
                                                const BuiltinName& name) const {
        const llvm::StringRef stem = symbol.drop_back(name.parameters.size());
        const std::string signature = signature_without_qualifiers(symbol);
        for (const llvm::Module* library : libraries_) {
            for (const Function& candidate : *library) {
                if (candidate.getName().starts_with(stem) && !candidate.isDeclaration() &&
                    signature_without_qualifiers(candidate.getName()) == signature) {
                    return &candidate;
                }
            }
        }
        return nullptr;
    }

    std::array<const llvm::Module*, 2> libraries_;
};

std::vector<Function*> wanted_functions(llvm::Module& module) {
    std::vector<Function*> wanted;
    for (Function& function : module) {
        if (is_wanted(function)) {
            wanted.push_back(&function);
        }
    }
    return wanted;
}

void generate(llvm::Module& module) {
    for (Function* function : wanted_functions(module)) {
        const BuiltinName name(function->getName());
        if (!define_atomic(*function, name) && !define_collective(*function, name)) {
            define_image_function(*function, name);
        }
    }
}

/// libclc indexes tables with converted floats, and counts on a GPU's saturation to stay inside.
void saturate_conversions(Function& function) {
    for (llvm::Instruction& cast : llvm::make_early_inc_range(llvm::instructions(function))) {
        if (llvm::isa<llvm::FPToSIInst, llvm::FPToUIInst>(cast)) {
            const auto id = llvm::isa<llvm::FPToSIInst>(cast) ? llvm::Intrinsic::fptosi_sat
                                                              : llvm::Intrinsic::fptoui_sat;
            cast.replaceAllUsesWith(
                Builder(&cast).CreateIntrinsic(cast.getType(), id, {cast.getOperand(0)}));
            cast.eraseFromParent();
        }
    }
}

} // namespace

std::set<std::string> link_builtins(llvm::Module& module) {
    lower_printing(module);
    for (Function& function : module) {
        if (!function.isDeclaration()) {
            function.addFnAttr(mark::program_code);
        }
    }
    generate(module);

    Library own = open_library("builtins.bc", module);
    Library libclc = open_library("libclc.bc", module);
    const Resolver resolver(*own, *libclc);
    for (Function* function : wanted_functions(module)) {
        resolver.adapt(*function);
    }
    std::set<std::string> from_libm;
    for (const Function& function : *own) {
        if (function.isDeclaration() && !function.getName().starts_with("_Z")) {
            from_libm.emplace(function.getName());
        }
    }
    // Ours come first because some replace libclc's, and again because libclc's need ours.
    link_needed(module, std::move(own));
    link_needed(module, std::move(libclc));
    link_needed(module, open_library("builtins.bc", module));
    generate(module);

    std::set<std::string> missing;
    for (Function& function : module) {
        // Only libclc's functions carry the features of a GPU.
        if (function.getFnAttribute("target-features").getValueAsString().contains("ptx") &&
            !BuiltinName(function.getName()).base.starts_with("convert_")) {
            saturate_conversions(function);
        }
        const std::string symbol = function.getName().str();
        if (is_wanted(function) && !symbol.starts_with("gdb_offload_") &&
            !from_libm.contains(symbol)) {
            missing.insert(symbol);
        }
    }
    return missing;
}

void link_check_helpers(llvm::Module& module) {
    for (Function* marker : {module.getFunction(mark::atomic), module.getFunction(mark::pin)}) {
        while (marker != nullptr && !marker->use_empty()) {
            llvm::cast<llvm::Instruction>(marker->user_back())->eraseFromParent();
        }
    }
    std::vector<std::string> helpers;
    for (const Function* function : wanted_functions(module)) {
        if (function->getName().starts_with("gdb_offload_try_")) {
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
