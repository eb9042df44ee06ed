#include "server/compiler/ir/llvm_tool.h"

#include "server/base/error.h"
#include "server/base/process.h"

namespace offload::compiler {

Path llvm_tool(const std::string& name) {
    for (const std::string& candidate : {name + "-19", OFFLOAD_LLVM_BIN "/" + name}) {
        if (auto found = find_program(candidate)) {
            return *found;
        }
    }
    throw Error(name +
                "-19 was not found; install Debian's package of that name, or put it on PATH");
}

} // namespace offload::compiler
