// Checks the index in `tile[y][x]` and `route.steps[i]`, where an overrun stays inside the buffer
// or variable. Only an element that is named like that is checked, since a pointer that is taken to
// one may be meant to walk over the whole.
#include "server/compiler/ir/debug_info.h"
#include "server/compiler/ir/marks.h"
#include "server/compiler/passes/checks/markers.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IntrinsicInst.h>

#include <set>

namespace offload::compiler {

using namespace llvm;

namespace {

/// Looks up the names of structs' members in the debug info.
class MemberNames {
public:
    explicit MemberNames(const Module& module) : module_(module) {}

    /// Empty if the name is not known for certain.
    std::string of(StructType& record, unsigned member) {
        if (!finder_) {
            finder_.emplace().processModule(module_);
        }
        const auto [entry, fresh] = known_.try_emplace({&record, member});
        if (fresh && record.hasName()) {
            entry->second = look_up(record, member);
        }
        return entry->second;
    }

private:
    [[nodiscard]] std::string look_up(StructType& record, unsigned member) const {
        // LLVM calls the type "struct.Route", "class.maps::Route" or "struct.Route.1".
        const std::string name = split(split(record.getName().str(), ".").at(1), ":").back();
        const StructLayout& layout = *module_.getDataLayout().getStructLayout(&record);
        std::set<std::string> names;
        for (const DIType* type : finder_->types()) {
            const auto* alias = dyn_cast<DIDerivedType>(type);
            const auto* whole =
                dyn_cast_or_null<DICompositeType>(alias != nullptr ? alias->getBaseType() : type);
            if (whole == nullptr || type->getName().split('<').first != name ||
                whole->getSizeInBits() != layout.getSizeInBits()) {
                continue;
            }
            for (const DINode* node : whole->getElements()) {
                const auto* field = dyn_cast_or_null<DIDerivedType>(node);
                if (field != nullptr && field->getTag() == dwarf::DW_TAG_member &&
                    !field->isStaticMember() &&
                    field->getOffsetInBits() == layout.getElementOffsetInBits(member)) {
                    names.insert(field->getName().str());
                }
            }
        }
        return names.size() == 1 ? *names.begin() : "";
    }

    const Module& module_;
    std::optional<DebugInfoFinder> finder_;
    std::map<std::pair<StructType*, unsigned>, std::string> known_;
};

/// Whether `step` picks an element or a member of the object that its pointer leads to.
bool steps_inside(const GEPOperator& step) {
    return step.getNumIndices() == 2 && is_zero(step.getOperand(1));
}

/// The step that leads to the object in which `step` picks a part; null if a cast lies between.
GEPOperator* step_before(GEPOperator& step) {
    auto* before = dyn_cast<GEPOperator>(step.getPointerOperand());
    return before != nullptr && before->getResultElementType() == step.getSourceElementType()
               ? before
               : nullptr;
}

/// Whether only padding can follow the member.
bool is_last_member(const GEPOperator& step) {
    const auto member = cast<ConstantInt>(step.getOperand(2))->getZExtValue();
    return all_of(drop_begin(step.getSourceElementType()->subtypes(), member + 1), [](Type* next) {
        return (next->isArrayTy() ? next->getArrayElementType() : next)->isIntegerTy(8);
    });
}

/// Whether the array that `member` picks may be meant to run on past its struct, as the `data` of
/// `struct { int count; int data[1]; }` is.
bool may_be_flexible(GEPOperator& member) {
    const uint64_t length = member.getResultElementType()->getArrayNumElements();
    for (GEPOperator* step = &member; is_last_member(*step);) {
        GEPOperator* before = step_before(*step);
        if (before == nullptr) {
            const Value* whole = step->getPointerOperand();
            if (const auto* generic = dyn_cast<AddrSpaceCastOperator>(whole)) {
                whole = generic->getPointerOperand();
            }
            const auto* slot = dyn_cast<AllocaInst>(whole);
            const auto* global = dyn_cast<GlobalVariable>(whole);
            const Type* record = step->getSourceElementType();
            return (slot == nullptr || slot->getAllocatedType() != record) &&
                   (global == nullptr || global->getValueType() != record);
        }
        if (!before->getSourceElementType()->isStructTy() || !steps_inside(*before)) {
            return length == 1 || is_zero(before->getOperand(before->getNumIndices()));
        }
        step = before;
    }
    return false;
}

/// Describes the array in which `element` picks an element, if its bounds are to be checked.
std::optional<InnerArray> inner_array_of(GEPOperator& element, MemberNames& names) {
    auto* array = dyn_cast<ArrayType>(element.getSourceElementType());
    if (array == nullptr || array->getNumElements() == 0) {
        return std::nullopt;
    }
    const uint64_t length = array->getNumElements();
    GEPOperator* before = step_before(element);
    if (before == nullptr) {
        // clang leaves out the step to the first member of a __local or __constant struct.
        const auto* global = dyn_cast<GlobalVariable>(element.getPointerOperand());
        auto* record = global != nullptr ? dyn_cast<StructType>(global->getValueType()) : nullptr;
        const bool is_first = record != nullptr && record->hasName() &&
                              !record->getName().starts_with("union") &&
                              record->getNumElements() > 1 && record->getElementType(0) == array;
        return is_first ? std::optional(InnerArray{names.of(*record, 0), false, length})
                        : std::nullopt;
    }
    auto* record = dyn_cast<StructType>(before->getSourceElementType());
    Value* position = before->getOperand(before->getNumIndices());
    if (record == nullptr) {
        // Programs write tile[0][i] to walk over the whole of tile.
        return is_zero(position) ? std::nullopt : std::optional(InnerArray{"", true, length});
    }
    if (!steps_inside(*before) || may_be_flexible(*before)) {
        return std::nullopt;
    }
    return InnerArray{names.of(*record, cast<ConstantInt>(position)->getZExtValue()), false,
                      length};
}

void mark_steps_to(Value* pointer, bool writes, MemberNames& names, Manifest& manifest) {
    while (isa<AddrSpaceCastInst>(pointer)) {
        pointer = cast<Instruction>(pointer)->getOperand(0);
    }
    for (auto* step = dyn_cast<GEPOperator>(pointer); step != nullptr && steps_inside(*step);
         step = step_before(*step)) {
        auto* instruction = dyn_cast<GetElementPtrInst>(step);
        const auto* index = dyn_cast<ConstantInt>(step->getOperand(2));
        const Type* whole = step->getSourceElementType();
        if (instruction == nullptr || !whole->isArrayTy() ||
            (index != nullptr && index->getZExtValue() < whole->getArrayNumElements())) {
            continue;
        }
        if (const auto marked = mark::get(instruction, mark::inner_array)) {
            manifest.inner_arrays[*marked].writes |= writes;
        } else if (std::optional<InnerArray> array = inner_array_of(*step, names)) {
            array->writes = writes;
            mark::set(*instruction, mark::inner_array, manifest.inner_arrays.size());
            manifest.inner_arrays.push_back(std::move(*array));
        }
    }
}

} // namespace

void mark_inner_arrays(Module& module, Manifest& manifest) {
    MemberNames names(module);
    for (Function& function : module) {
        // An optimiser folds arithmetic on pointers into the same steps.
        if (!is_user_code(function) || !is_as_written(function)) {
            continue;
        }
        for (Instruction* access : snapshot(function)) {
            const std::optional<BuiltinName> builtin = builtin_called(*access);
            if (isa<LoadInst, StoreInst>(access)) {
                mark_steps_to(getLoadStorePointerOperand(access), isa<StoreInst>(access), names,
                              manifest);
            } else if (auto* copy = dyn_cast<MemCpyInst>(access)) {
                // Only an assignment counts. memcpy(&a[i], ...) may copy nothing, or many elements.
                for (const unsigned side : {0, 1}) {
                    const auto* step = dyn_cast<GEPOperator>(copy->getArgOperand(side));
                    const auto* length = dyn_cast<ConstantInt>(copy->getLength());
                    if (step != nullptr && length != nullptr &&
                        step->getResultElementType()->isStructTy()) {
                        mark_steps_to(copy->getArgOperand(side), side == 0, names, manifest);
                    }
                }
            } else if (builtin && builtin->base.starts_with("atom") &&
                       builtin->parameters.starts_with("P")) {
                mark_steps_to(access->getOperand(0), !contains(builtin->base, "load"), names,
                              manifest);
            }
        }
    }
}

void check_inner_array(GetElementPtrInst& step, const Instrumentation& with) {
    const uint32_t number = *mark::get(&step, mark::inner_array);
    const Provenance::Private* place = with.provenance.private_place(&step);
    Builder build(&step);
    Value* index = build.CreateSExt(step.getOperand(step.getNumIndices()), build.getInt64Ty());
    Value* outside = build.CreateICmpUGE(
        index, build.getInt64(with.tables.manifest().inner_arrays.at(number).length));
    if (is_zero(outside)) {
        return;
    }
    Value* area = place != nullptr ? ConstantPointerNull::get(area_pointer_type(build.getContext()))
                                   : with.provenance.area(&step);
    Value* shadow = with.shadows.of(&step);
    Value* excused = nullptr;
    const auto merge = if_rarely(build, outside, [&](Builder& rare) {
        // An address that is unwritten or excused already has another cause.
        Value* sound = rare.CreateIsNull(shadow);
        excused = rare.CreateSelect(sound, Constant::getAllOnesValue(shadow->getType()), shadow);
        if_rarely(rare, sound, [&](Builder& report) {
            report.call<Service::overrun>(
                {area,
                 report.getInt32(place != nullptr ? with.tables.variable(*place->variable) : 0),
                 report.getInt32(number), index, report.getInt32(with.tables.site(step))});
        });
    });
    with.shadows.set(&step, merge(excused, shadow));
}

} // namespace offload::compiler
