#pragma once

#include "server/compiler/passes/checks/tables.h"

namespace offload::compiler {

/// Whether `type` is a pointer, or a struct or an array with a pointer inside.
bool has_pointers(const llvm::Type* type);

/// The one pointer that an integer was computed from, if there is one.
llvm::Value* source_pointer(llvm::Value* number, int depth = 0);

/// Knows, for each pointer in one function, the area of memory that it was derived from. An access
/// is checked against that area, so an overrun is seen even if it lands in another buffer.
class Provenance {
public:
    /// A place in a private variable of this very function.
    struct Private {
        llvm::Value* variable = nullptr;
        llvm::Value* shadow = nullptr; ///< The variable's shadow bytes, also on the stack.
        llvm::Value* offset = nullptr;
        uint64_t size = 0;
        bool holds_pointers = false;

        /// Whether `bytes` bytes from this place are known to lie inside the variable.
        [[nodiscard]] bool has_room(uint64_t bytes) const;
    };

    /// Gives each private variable its shadow bytes.
    Provenance(llvm::Function& function, Tables& tables);

    /// A type shaped like `type`, with an AreaHeader* for each pointer and nothing for other
    /// members.
    static llvm::Type* areas_type(llvm::Type* type);
    /// The place for code that must run after the function's allocas and before all else.
    [[nodiscard]] llvm::Instruction* start() const { return start_; }

    [[nodiscard]] const Private* private_place(llvm::Value* pointer) const;
    /// The AreaHeader* of `pointer`, which may be used wherever `pointer` may. For a struct or an
    /// array, the result holds one for each pointer inside.
    llvm::Value* area(llvm::Value* pointer);
    void set_area(llvm::Value* pointer, llvm::Value* area) { areas_[pointer] = area; }
    /// Derives the area of an instruction that neither touches memory nor calls the program.
    void propagate(llvm::Instruction& instruction);
    /// These two carry areas through memory, for a load or a store of a value that has pointers.
    void recall(llvm::LoadInst& load);
    void remember(llvm::StoreInst& store);
    /// Completes the phis, once every instruction has been visited.
    void finish();

private:
    void add_shadow(llvm::Value* variable, llvm::Type* type);

    Tables& tables_;
    llvm::Instruction* start_;
    llvm::DenseMap<llvm::Value*, Private> places_;
    llvm::DenseMap<llvm::Value*, llvm::Value*> areas_;
    /// For each pointer variable whose address is never taken, the stack slot with its AreaHeader*.
    llvm::DenseMap<llvm::Value*, llvm::Value*> area_slots_;
    std::vector<llvm::PHINode*> phis_;
};

} // namespace offload::compiler
