// The order in which a pack runs a kernel's blocks, and where its lanes part and meet.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

namespace offload::compiler {

/// A pack visits each block once for each round of the loops around it, with the lanes that have
/// come there. The blocks form a tree: one can be reached only through its parent, so a pack that
/// skips a block skips all those below it.
class Flow {
public:
    /// The function's loops must be simplified. Throws Error if one has several entries.
    explicit Flow(llvm::Function& function);

    /// Each block comes after all that lead to it, and a loop's blocks are next to each other.
    [[nodiscard]] const std::vector<llvm::BasicBlock*>& order() const { return order_; }
    [[nodiscard]] llvm::ArrayRef<llvm::BasicBlock*> children(const llvm::BasicBlock& block) const;
    /// Null unless a loop begins with this block.
    [[nodiscard]] const llvm::Loop* loop_headed_by(const llvm::BasicBlock& block) const;
    /// Whether every lane that runs `parent` goes on to `child`, in the same round.
    [[nodiscard]] bool always_follows(const llvm::BasicBlock& child,
                                      const llvm::BasicBlock& parent) const;

    /// Notes that the lanes may take different ways at the end of this block.
    void part_at(const llvm::BasicBlock& fork);
    /// Whether lanes may come to this block by different edges, or in different rounds.
    [[nodiscard]] bool is_meeting(const llvm::BasicBlock& block) const {
        return meetings_.contains(&block);
    }
    /// Whether some lanes may leave the loop while others go round again.
    [[nodiscard]] bool loses_lanes(const llvm::Loop& loop) const { return leaky_.contains(&loop); }
    [[nodiscard]] size_t fork_count() const { return forks_.size(); }

private:
    void add_to_order(llvm::BasicBlock& block);
    [[nodiscard]] bool is_before(const llvm::BasicBlock* one, const llvm::BasicBlock* other) const {
        return positions_.lookup(one) < positions_.lookup(other);
    }

    llvm::DominatorTree dominators_;
    llvm::LoopInfo loops_;
    llvm::DenseMap<const llvm::BasicBlock*, std::vector<llvm::BasicBlock*>> children_;
    std::vector<llvm::BasicBlock*> order_;
    llvm::DenseMap<const llvm::BasicBlock*, size_t> positions_;
    llvm::DenseSet<const llvm::BasicBlock*> forks_;
    llvm::DenseSet<const llvm::BasicBlock*> meetings_;
    llvm::DenseSet<const llvm::Loop*> leaky_;
};

} // namespace offload::compiler
