// A vector copy has no way to report anything. Wherever an ordinary checked copy would tell the
// engine of something unusual, it gives up, and the launch is run again in that copy. So a check
// needs no vector form of its own, and no value needs a shadow once it has been loaded.
#pragma once

namespace llvm {
class Function;
}

namespace offload::compiler {

/// The engine checks most copies and fills itself, at which a pack would give up. This turns the
/// short ones into loads and stores. Call it before the checks are added.
void split_short_copies(llvm::Function& entry);

/// Makes `entry`, which has its checks and calls no other function of the module, give up at each
/// service that a pack cannot use. Throws Error there instead if `may_give_up` is false.
void give_up_at_reports(llvm::Function& entry, bool may_give_up);

/// Replaces each branch that leads to giving up with a call of mark::expect, so that lanes do not
/// part there. Throws Error if the kernel always gives up.
void expect_no_reports(llvm::Function& entry);

/// Lets an atomic addition go straight to the thread's own counter, once the word has one.
void shorten_counting(llvm::Function& entry);

} // namespace offload::compiler
