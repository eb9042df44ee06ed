// Answers questions about the source from a module's debug info.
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
} // namespace llvm

namespace offload::compiler {

std::string file_of(const llvm::DIScope& scope);
/// Whether the user wrote the function, rather than the compiler or the authors of a library
/// header.
bool is_user_code(const llvm::Function& function);
bool is_user_code(const llvm::DISubprogram& info);
/// The innermost line of the user's code that `instruction` is on or was inlined into, or null.
const llvm::DILocation* users_location(const llvm::Instruction& instruction);
Place place_of(const llvm::DILocation& at);
/// The debug info of a function's parameter, or null if it has none.
const llvm::DILocalVariable* parameter_info(const llvm::Argument& argument);
/// Notes what `type` points to, if it is a pointer.
void describe_pointee(const llvm::DIType* type, Parameter& parameter);

} // namespace offload::compiler
