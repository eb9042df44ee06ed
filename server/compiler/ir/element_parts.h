#pragma once

#include "server/contracts/kernel.h"

namespace llvm {
class DIType;
}

namespace offload::compiler {

/// The numbers that make up a value of the type. The result is empty if there are many, or if some
/// part's type is not certain, as in a union.
std::vector<ElementPart> parts_of(const llvm::DIType& type);

} // namespace offload::compiler
