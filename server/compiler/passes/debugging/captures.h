#pragma once

namespace llvm {
class Module;
} // namespace llvm

namespace offload::compiler {

/// Describes each capture of a lambda, and each member of a function object, as a local variable of
/// its body too. Such a variable has no line.
///
/// gdb would find them through `this`, but it does not tie a watchpoint on such a name to its
/// frame, and then fails to evaluate it in every other. `info locals` and editors now show them as
/// well.
void describe_captures_as_locals(llvm::Module& module);

} // namespace offload::compiler
