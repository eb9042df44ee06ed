// Works out how each value of a kernel differs between the lanes of a pack.
#pragma once

#include "server/compiler/passes/vectorising/flow.h"

namespace offload::compiler {

struct Shape {
    enum class Kind : uint8_t {
        uniform, ///< All lanes have the same value, so it is computed once.
        strided, ///< Each lane's value is `stride` more than that of the lane before.
        varying,
    };

    Kind kind = Kind::uniform;
    int64_t stride = 0;
    /// The stride holds only if something narrower has not wrapped round, as in `a[(uint)i]`. The
    /// pack then tests that as it runs.
    bool may_wrap = false;

    [[nodiscard]] bool is_uniform() const { return kind == Kind::uniform; }
    [[nodiscard]] bool is_strided() const { return kind == Kind::strided; }
    bool operator==(const Shape&) const = default;
};

/// The offset in WorkItemIds that `instruction` reads, if it reads an id.
std::optional<uint64_t> id_read_by(const llvm::Instruction& instruction);
/// Whether a strided operand may wrap round inside this instruction, as in a sign extension.
bool may_break_stride(const llvm::Instruction& instruction);

class Shapes {
public:
    /// Also tells `flow` where lanes part.
    explicit Shapes(Flow& flow);

    [[nodiscard]] Shape of(const llvm::Value* value) const { return shapes_.lookup(value); }
    [[nodiscard]] bool has_uniform_operands(const llvm::Instruction& instruction) const;

private:
    [[nodiscard]] Shape derive(const llvm::Instruction& instruction) const;
    [[nodiscard]] Shape one_of(llvm::ArrayRef<const llvm::Value*> choices) const;
    [[nodiscard]] std::optional<int64_t> stride_of(const llvm::Instruction& instruction) const;

    const Flow& flow_;
    llvm::DenseMap<const llvm::Value*, Shape> shapes_;
};

} // namespace offload::compiler
