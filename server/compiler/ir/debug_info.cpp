#include "server/compiler/ir/debug_info.h"

#include "server/base/files.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DebugProgramInstruction.h>
#include <llvm/IR/Module.h>

namespace offload::compiler {

namespace {

/// The type of a number, or of a vector's numbers.
std::optional<Scalar> number_in(const llvm::DIType* type) {
    using namespace llvm::dwarf;
    if (const auto* vector = llvm::dyn_cast_or_null<llvm::DICompositeType>(type)) {
        return vector->isVector() ? number_in(vector->getBaseType()) : std::nullopt;
    }
    if (const auto* alias = llvm::dyn_cast_or_null<llvm::DIDerivedType>(type)) {
        return alias->getTag() == DW_TAG_typedef ? number_in(alias->getBaseType()) : std::nullopt;
    }
    const auto* basic = llvm::dyn_cast_or_null<llvm::DIBasicType>(type);
    if (basic == nullptr || basic->getSizeInBits() > 64) {
        return std::nullopt;
    }
    const auto integer = basic->getSignedness() == llvm::DIBasicType::Signedness::Signed
                             ? Scalar::Kind::signed_integer
                             : Scalar::Kind::unsigned_integer;
    return Scalar{basic->getEncoding() == DW_ATE_float ? Scalar::Kind::floating : integer,
                  static_cast<uint8_t>(basic->getSizeInBits() / 8)};
}

} // namespace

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
    for (const llvm::Instruction& instruction : function.getEntryBlock()) {
        for (const llvm::DbgVariableRecord& record :
             llvm::filterDbgVars(instruction.getDbgRecordRange())) {
            const llvm::DILocalVariable* info = record.getVariable();
            if (info->getArg() == argument.getArgNo() + 1 &&
                info->getScope() == function.getSubprogram()) {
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
            parameter.element_number = number_in(type);
            return;
        }
        pointer |= type->getTag() == llvm::dwarf::DW_TAG_pointer_type;
        derived = llvm::dyn_cast<llvm::DIDerivedType>(type);
    }
}

} // namespace offload::compiler
