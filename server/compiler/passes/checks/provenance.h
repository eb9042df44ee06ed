#pragma once

#include "server/compiler/passes/checks/tables.h"

namespace offload::compiler {

/// Whether it is a pointer, or a struct or an array with one inside.
bool has_pointers(const llvm::Type* type);
/// Whether it points into the launch's arguments or the agent's own state, which need no check.
bool is_trusted(const llvm::Value* pointer);
/// The shadow code, if it points to what an unwritten variable starts as.
std::optional<uint8_t> unset_code(const llvm::Value* pointer);

/// Knows, for each pointer in one function, the memory that it was derived from.
class Provenance {
public:
    /// A place in a private variable of this very function.
    struct Private {
        llvm::Value* variable = nullptr;
        llvm::Value* shadow = nullptr; ///< Its twin on the stack.
        llvm::Value* offset = nullptr;
        uint64_t size = 0;
        bool holds_pointers = false;

        /// Whether `bytes` from here are known to be inside it.
        [[nodiscard]] bool has_room(uint64_t bytes) const;
    };

    /// Gives each variable its twin.
    Provenance(llvm::Function& function, Tables& tables);

    static llvm::PointerType* region_type(llvm::LLVMContext& context);
    /// The same shape as `type`, with a AreaHeader* for each pointer and nothing else.
    static llvm::Type* regions_type(llvm::Type* type);
    /// Where code can go that must run before all that was in the function, but for its allocas.
    [[nodiscard]] llvm::Instruction* start() const { return start_; }

    [[nodiscard]] const Private* private_place(llvm::Value* pointer) const;
    /// A AreaHeader* that is valid wherever `pointer` is; for a struct or an array, one for each
    /// pointer in it.
    llvm::Value* region(llvm::Value* pointer);
    void set_region(llvm::Value* pointer, llvm::Value* region) { regions_[pointer] = region; }
    /// For an instruction that neither touches memory nor calls the program.
    void propagate(llvm::Instruction& instruction);
    /// For a load or a store of a value that has pointers.
    void recall(llvm::LoadInst& load);
    void remember(llvm::StoreInst& store);
    void finish();

private:
    void add_twin(llvm::Value* variable, llvm::Type* type);
    llvm::Value* ask(llvm::Instruction* before, const char* name,
                     llvm::ArrayRef<llvm::Value*> arguments);

    Tables& tables_;
    llvm::Instruction* start_;
    llvm::DenseMap<llvm::Value*, Private> places_;
    llvm::DenseMap<llvm::Value*, llvm::Value*> regions_;
    /// For a variable that is one pointer and has no address: where its AreaHeader* is.
    llvm::DenseMap<llvm::Value*, llvm::Value*> region_slots_;
    std::vector<llvm::PHINode*> phis_;
};

} // namespace offload::compiler
