#pragma once

#include "server/compiler/ir/builder.h"

namespace offload::compiler {

/// Bytes that an instruction reads or writes. They begin at `pointer + index * stride`.
struct Footprint {
    llvm::Value* pointer = nullptr;
    uint64_t bytes = 0;
    bool writes = false;
    llvm::Value* index = nullptr; ///< Null if they begin at the pointer.
    uint64_t stride = 0;
};

/// All the memory that a load, a store, a copy or a built-in touches, with a copy's source first.
/// Throws Error if that is not known.
llvm::SmallVector<Footprint, 2> footprints_of(llvm::Instruction& instruction);
/// Whether this is a call of to_global or its kin, which gives back its pointer or null.
bool narrows_space(const llvm::Value& value);
/// Returns " at k.cl:12" for a message, or nothing if the line is not known.
std::string at_line_of(const llvm::Value& value);

} // namespace offload::compiler
