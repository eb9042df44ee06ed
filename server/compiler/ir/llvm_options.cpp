#include "server/compiler/ir/llvm_options.h"

#include "server/base/error.h"

#include <llvm/Support/CommandLine.h>

namespace offload::compiler {

LlvmOptions::LlvmOptions(std::initializer_list<std::pair<const char*, const char*>> options) {
    for (const auto& [name, value] : options) {
        llvm::cl::Option* option = llvm::cl::getRegisteredOptions().lookup(name);
        if (option == nullptr || option->addOccurrence(0, name, value)) {
            throw Error(std::string("this LLVM does not accept the option ") + name);
        }
        changed_.push_back(option);
    }
}

LlvmOptions::~LlvmOptions() {
    for (llvm::cl::Option* option : changed_) {
        option->reset();
    }
}

} // namespace offload::compiler
