#pragma once

#include "server/contracts/kernel.h"

namespace llvm {
class Argument;
class DILocalVariable;
class DILocation;
class DIScope;
class DISubprogram;
class DIType;
class Function;
class Instruction;
class Module;
} // namespace llvm

namespace offload::compiler {

/// Makes variables readable by gdb, and notes the user's files in `manifest`.
void prepare_debug_info(llvm::Module& module, Manifest& manifest);

std::string file_of(const llvm::DIScope& scope);
/// Whether the user wrote it, rather than the compiler or the authors of SYCL's headers.
bool is_user_code(const llvm::Function& function);
bool is_user_code(const llvm::DISubprogram& info);
/// The innermost line of the user's that it stands on or was inlined at; null if there is none.
const llvm::DILocation* users_location(const llvm::Instruction& instruction);
Place place_of(const llvm::DILocation& at);
/// Null if there is none.
const llvm::DILocalVariable* parameter_info(const llvm::Argument& argument);
/// Notes what `type` points to, if it is a pointer.
void describe_pointee(const llvm::DIType* type, Parameter& parameter);

} // namespace offload::compiler
