#include "server/compiler/ir/element_parts.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfoMetadata.h>

namespace offload::compiler {

using namespace llvm;

namespace {

constexpr size_t max_parts = 256;

/// Looks through typedefs and qualifiers.
const DIType* sized_type(const DIType* type) {
    while (isa_and_nonnull<DIDerivedType>(type) && type->getTag() != dwarf::DW_TAG_pointer_type) {
        type = cast<DIDerivedType>(type)->getBaseType();
    }
    return type;
}

Scalar::Kind kind_of(const DIBasicType& type) {
    if (type.getEncoding() == dwarf::DW_ATE_float) {
        return Scalar::Kind::floating;
    }
    return type.getSignedness() == DIBasicType::Signedness::Signed ? Scalar::Kind::signed_integer
                                                                   : Scalar::Kind::unsigned_integer;
}

bool add_parts(const DIType* given, uint64_t offset, std::vector<ElementPart>& parts);

bool add_array(const DICompositeType& array, uint64_t offset, std::vector<ElementPart>& parts) {
    const DIType* element = sized_type(array.getBaseType());
    // The type's size is no guide to the count, since a vector of three has room for four.
    uint64_t count = 1;
    for (const DINode* node : array.getElements()) {
        const auto* range = dyn_cast<DISubrange>(node);
        const auto* length =
            range != nullptr ? dyn_cast_if_present<ConstantInt*>(range->getCount()) : nullptr;
        count = length != nullptr ? SaturatingMultiply(count, length->getZExtValue()) : UINT64_MAX;
    }
    bool is_known = element != nullptr && count <= max_parts;
    for (uint64_t index = 0; is_known && index < count; ++index) {
        is_known = add_parts(element, offset + (index * element->getSizeInBits() / 8), parts);
    }
    return is_known;
}

bool add_members(const DICompositeType& record, uint64_t offset, std::vector<ElementPart>& parts) {
    return all_of(record.getElements(), [&](const DINode* node) {
        const auto* member = dyn_cast_or_null<DIDerivedType>(node);
        if (member == nullptr || member->isStaticMember() ||
            (member->getTag() != dwarf::DW_TAG_member &&
             member->getTag() != dwarf::DW_TAG_inheritance)) {
            return true;
        }
        return !member->isBitField() &&
               add_parts(member->getBaseType(), offset + (member->getOffsetInBits() / 8), parts);
    });
}

bool add_parts(const DIType* given, uint64_t offset, std::vector<ElementPart>& parts) {
    const DIType* type = sized_type(given);
    if (type == nullptr || type->isForwardDecl() || parts.size() >= max_parts) {
        return false;
    }
    const auto add = [&](Scalar::Kind kind, uint64_t bytes) {
        parts.push_back({static_cast<uint32_t>(offset), {kind, static_cast<uint8_t>(bytes)}});
        return isPowerOf2_64(bytes) && bytes <= sizeof(uint64_t);
    };
    switch (type->getTag()) {
    case dwarf::DW_TAG_base_type:
        return add(kind_of(cast<DIBasicType>(*type)), type->getSizeInBits() / 8);
    case dwarf::DW_TAG_enumeration_type:
        return add(Scalar::Kind::signed_integer, type->getSizeInBits() / 8);
    case dwarf::DW_TAG_pointer_type:
        return add(Scalar::Kind::unsigned_integer, sizeof(uint64_t));
    case dwarf::DW_TAG_array_type:
        return add_array(cast<DICompositeType>(*type), offset, parts);
    case dwarf::DW_TAG_structure_type:
    case dwarf::DW_TAG_class_type:
        return add_members(cast<DICompositeType>(*type), offset, parts);
    default:
        return false;
    }
}

} // namespace

std::vector<ElementPart> parts_of(const DIType& type) {
    std::vector<ElementPart> parts;
    return add_parts(&type, 0, parts) ? parts : std::vector<ElementPart>();
}

} // namespace offload::compiler
