#include "server/compiler/passes/kernels/sycl_names.h"

#include "server/compiler/ir/builtin_name.h"
#include "server/compiler/ir/debug_info.h"
#include "server/contracts/kernel_interface.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace offload::compiler {

namespace {

constexpr size_t max_name_length = 48;

/// Splits a C++ name where `separator` stands outside all brackets.
Strings split_outside_brackets(std::string_view name, std::string_view separator) {
    Strings parts(1);
    int depth = 0;
    while (!name.empty()) {
        if (depth == 0 && take_prefix(name, separator)) {
            parts.emplace_back();
            continue;
        }
        const std::string_view letter = name.substr(0, 1);
        depth +=
            static_cast<int>(contains("<(", letter)) - static_cast<int>(contains(">)", letter));
        parts.back() += letter;
        name.remove_prefix(1);
    }
    return parts;
}

std::string without_long_arguments(const std::string& name) {
    return name.size() > max_name_length ? name.substr(0, name.find('<')) : name;
}

/// The name of a type that is local to a function template starts with that template's return
/// type. This drops it.
std::string without_return_type(const std::string& name) {
    Strings words = split_outside_brackets(replace_all(name, "(anonymous namespace)::", ""), " ");
    const auto function = std::ranges::find_if(words, [](const std::string& word) {
        int depth = 0;
        return !word.starts_with("decltype") && std::ranges::any_of(word, [&](char letter) {
            depth += static_cast<int>(letter == '<') - static_cast<int>(letter == '>');
            return letter == '(' && depth == 0;
        });
    });
    if (function != words.end()) {
        words.erase(words.begin(), function);
    }
    return join(words, " ");
}

/// The type that a kernel is named after, from inside any of the library's wrappers.
std::string naming_type(const std::string& name) {
    std::string type = without_return_type(name);
    const std::string last = split_outside_brackets(type, "::").back();
    const size_t open = last.find('<');
    if (!type.starts_with("sycl::") || open == std::string::npos || last.starts_with("'")) {
        return type;
    }
    // Most wrappers take the user's type first. Those that round a range up take it last.
    const Strings arguments =
        split_outside_brackets(last.substr(open + 1, last.size() - open - 2), ", ");
    return naming_type(last.starts_with("RoundedRange") ? arguments.back() : arguments.front());
}

std::string type_of(const Kernel& kernel) {
    return naming_type(replace_all(llvm::demangle(kernel.name), "typeinfo name for ", ""));
}

/// The class that the user named a kernel with; empty for a bare lambda.
std::string given_name(const std::string& type) {
    const std::string last = split_outside_brackets(type, "::").back();
    const bool unnamed =
        type.starts_with("sycl::") || last.starts_with("'") || last.starts_with("$");
    return unnamed ? "" : without_long_arguments(last);
}

/// The named function in which a local type or function was written, read from its full name.
std::string enclosing_function(const std::string& name) {
    std::string found;
    for (const std::string& part : split_outside_brackets(without_return_type(name), "::")) {
        if (part.starts_with("'") || part.starts_with("$")) {
            break;
        }
        found = part.substr(0, part.find_first_of("<("));
        if (contains(part, "(")) {
            break;
        }
    }
    return found.substr(found.rfind(' ') + 1);
}

bool is_lambda(const llvm::DISubprogram& info) {
    const auto* owner = llvm::dyn_cast_or_null<llvm::DICompositeType>(info.getScope());
    return info.getName().starts_with("operator()") && owner != nullptr &&
           (owner->getName().empty() || owner->getName().starts_with("_ZTS"));
}

/// Renames a function in the debug info. gdb builds the name that it shows from the function's
/// scopes and linkage name too, so this removes them.
void rename(llvm::DISubprogram& info, const std::string& name) {
    constexpr unsigned scope_operand = 1;
    constexpr unsigned name_operand = 2;
    constexpr unsigned declaration_operand = 6;
    constexpr unsigned template_operand = 9;
    // gdb would add the types of a generic lambda's parameters to its name.
    if (is_lambda(info) && info.getNumOperands() > template_operand) {
        info.replaceOperandWith(template_operand, nullptr);
    }
    llvm::DIScope* scope = info.getScope();
    while (scope != nullptr && !llvm::isa<llvm::DINamespace>(scope)) {
        scope = scope->getScope();
    }
    // A named namespace stays, so that expressions still find its members.
    const bool named = scope != nullptr && !scope->getName().empty();
    info.replaceOperandWith(scope_operand, named ? scope : info.getFile());
    info.replaceOperandWith(name_operand, llvm::MDString::get(info.getContext(), name));
    info.replaceOperandWith(declaration_operand, nullptr);
    info.replaceLinkageName(nullptr);
}

/// The wrapper that the SYCL compiler generates has the kernel's name and first line. Without this,
/// a breakpoint on the kernel would stop in the wrapper too.
void hide_wrapper(llvm::Function& wrapper) {
    llvm::stripDebugInfo(wrapper);
    wrapper.setName(std::string(entry_prefix) + "wrapper");
}

void shorten_function_names(llvm::Module& module) {
    for (const llvm::Function& function : module) {
        llvm::DISubprogram* info = function.getSubprogram();
        if (!is_user_code(function)) {
            continue;
        }
        if (is_lambda(*info)) {
            rename(*info, enclosing_function(llvm::demangle(function.getName())) + "_lambda_" +
                              std::to_string(info->getLine()));
        } else if (info->getName().contains('<') && info->getName().size() > max_name_length) {
            rename(*info, without_long_arguments(info->getName().str()));
        }
    }
}

} // namespace

std::vector<llvm::Function*> sycl_bodies(llvm::Function& kernel) {
    llvm::SetVector<llvm::Function*> seen;
    seen.insert(&kernel);
    std::vector<llvm::Function*> bodies;
    for (size_t index = 0; index < seen.size(); ++index) {
        llvm::Function* function = seen[index];
        if (index > 0 && is_user_code(*function)) {
            // Constructors and a reduction's combiner are the user's too, but are not the body.
            const llvm::DISubprogram* info = function->getSubprogram();
            if (function->getReturnType()->isVoidTy() && !function->hasStructRetAttr() &&
                (info->getLinkageName().empty() || info->getName().starts_with("operator()"))) {
                bodies.push_back(function);
            }
            continue;
        }
        for (llvm::Instruction& instruction : llvm::instructions(*function)) {
            const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
            if (call != nullptr && call->getCalledFunction() != nullptr) {
                seen.insert(call->getCalledFunction());
            }
        }
    }
    return bodies;
}

void name_sycl_kernels(llvm::Module& module, const std::vector<llvm::Function*>& functions,
                       std::vector<Kernel>& kernels) {
    std::vector<llvm::DISubprogram*> bodies(kernels.size());
    for (size_t index = 0; index < kernels.size(); ++index) {
        if (!is_sycl_kernel(kernels[index])) {
            continue;
        }
        const std::string name = kernels[index].display_name = given_name(type_of(kernels[index]));
        if (const auto found = sycl_bodies(*functions[index]); !found.empty()) {
            bodies[index] = found.front()->getSubprogram();
            if (!name.empty() && is_lambda(*bodies[index])) {
                rename(*bodies[index], name);
            }
            hide_wrapper(*functions[index]);
        }
    }
    shorten_function_names(module);

    for (size_t index = 0; index < kernels.size(); ++index) {
        Kernel& kernel = kernels[index];
        if (const llvm::DISubprogram* body = bodies[index]) {
            kernel.file = file_of(*body);
            kernel.line = body->getLine();
            if (kernel.display_name.empty()) {
                const bool functor = body->getName().starts_with("operator()");
                kernel.display_name = without_long_arguments(
                    (functor ? body->getScope()->getName() : body->getName()).str());
            }
        } else if (kernel.display_name.empty()) {
            const std::string type = type_of(kernel);
            kernel.display_name =
                type.starts_with("sycl::") ? "sycl_library" : enclosing_function(type) + "_lambda";
        }
    }
}

} // namespace offload::compiler
