// The helpers are the functions that a checked or traced copy calls before each access.
#pragma once

namespace llvm {
class Module;
} // namespace llvm

namespace offload::compiler {

class Emitter;

/// Makes a version of each helper for each kind of access, so that LLVM simplifies it once and not
/// at every access. The accesses in the deepest loops then get theirs inlined, up to a limit, and
/// the others call it. Returns whether there was any access.
bool specialise_helpers(llvm::Module& module, const Emitter& emitter);

} // namespace offload::compiler
