#pragma once

namespace llvm {
class Module;
}

namespace offload::compiler {

/// Changes the debug info of the types whose values or methods gdb would get wrong.
void make_types_readable(llvm::Module& module);

} // namespace offload::compiler
