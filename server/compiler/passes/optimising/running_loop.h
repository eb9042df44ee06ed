// Lets the plugin find the loop and the work-item that a fast copy is running, after Ctrl-C.
#pragma once

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace offload::compiler {

/// Makes the module keep its `running_loop_symbol` up to date. That costs a store on the way into
/// and out of each of the user's loops, and nothing in each round.
void record_running_loops(llvm::Module& module);
/// If the kernel has such a loop, makes its loop over a work-group store each work-item's ids
/// before it runs that work-item. LLVM could otherwise put those stores off.
void keep_ids_current(llvm::Function& loop_over_group);

} // namespace offload::compiler
