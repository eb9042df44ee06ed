#include "server/compiler/ir/debug_info.h"

#include "server/compiler/ir/element_parts.h"

#include "server/base/files.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DebugProgramInstruction.h>
#include <llvm/IR/Module.h>

namespace offload::compiler {

std::string file_of(const llvm::DIScope& scope) {
    return (Path(scope.getDirectory().str()) / scope.getFilename().str()).lexically_normal();
}

bool is_user_code(const llvm::DISubprogram& info) {
    return !info.isArtificial() && !is_library_header(file_of(info));
}

bool is_user_code(const llvm::Function& function) {
    return function.getSubprogram() != nullptr && is_user_code(*function.getSubprogram());
}

const llvm::DILocation* users_location(const llvm::Instruction& instruction) {
    const llvm::DILocation* at = instruction.getDebugLoc().get();
    while (at != nullptr &&
           (at->getLine() == 0 || !is_user_code(*at->getScope()->getSubprogram()))) {
        at = at->getInlinedAt();
    }
    return at;
}

Place place_of(const llvm::DILocation& at) {
    return {file_of(*at.getScope()), at.getLine(), at.getScope()->getSubprogram()->getName().str()};
}

const llvm::DILocalVariable* parameter_info(const llvm::Argument& argument) {
    const llvm::Function& function = *argument.getParent();
    // An optimised SYCL kernel loses its unused parameters, but the debug info keeps their numbers.
    const llvm::DISubprogram* owner = function.getSubprogram();
    const bool is_renumbered = owner != nullptr && owner->getType() != nullptr &&
                               owner->getType()->getTypeArray().size() > function.arg_size() + 1;
    for (const llvm::Instruction& instruction : function.getEntryBlock()) {
        for (const llvm::DbgVariableRecord& record :
             llvm::filterDbgVars(instruction.getDbgRecordRange())) {
            const llvm::DILocalVariable* info = record.getVariable();
            const bool describes_it =
                is_renumbered
                    ? info->isParameter() && llvm::is_contained(record.location_ops(), &argument)
                    : info->getArg() == argument.getArgNo() + 1;
            if (describes_it && info->getScope() == owner) {
                return info;
            }
        }
    }
    return nullptr;
}

void describe_pointee(const llvm::DIType* type, Parameter& parameter) {
    bool pointer = false;
    for (const llvm::DIDerivedType* derived = nullptr; type != nullptr;
         type = derived != nullptr ? derived->getBaseType() : nullptr) {
        if (pointer && parameter.element_type.empty()) {
            parameter.element_type = type->getName().str();
        }
        if (pointer && type->getSizeInBits() != 0) {
            parameter.element_bytes = static_cast<uint32_t>(type->getSizeInBits() / 8);
            parameter.element_parts = parts_of(*type);
            return;
        }
        pointer |= type->getTag() == llvm::dwarf::DW_TAG_pointer_type;
        derived = llvm::dyn_cast<llvm::DIDerivedType>(type);
    }
}

} // namespace offload::compiler
