// Lets the engine follow broadcasts and shuffles, so that a value from a lane that does not exist
// gets a shadow, and keeps it as it moves between lanes.
#include "server/compiler/ir/debug_info.h"
#include "server/compiler/passes/checks/markers.h"
#include "server/contracts/check_interface.h"

#include <llvm/IR/DebugInfoMetadata.h>

namespace offload::compiler {

using namespace llvm;

namespace {

std::optional<LaneChoice> lane_choice_of(std::string_view name) {
    static const std::map<std::string_view, LaneChoice> choices{
        {"work_group_broadcast", LaneChoice::group_broadcast},
        {"sub_group_broadcast", LaneChoice::broadcast},
        {"sub_group_non_uniform_broadcast", LaneChoice::broadcast},
        {"sub_group_shuffle", LaneChoice::index},
        {"sub_group_shuffle_xor", LaneChoice::exclusive_or},
        {"sub_group_shuffle_up", LaneChoice::up},
        {"sub_group_shuffle_down", LaneChoice::down}};
    take_prefix(name, "intel_");
    const auto found = choices.find(name);
    return found != choices.end() ? std::optional(found->second) : std::nullopt;
}

/// SYCL's shifts give an unspecified value past the sub-group's edge, although its headers pass a
/// second value to Intel's built-in.
bool is_in_library(const CallInst& call) {
    const DILocation* at = call.getDebugLoc().get();
    return at != nullptr && !is_user_code(*at->getScope()->getSubprogram());
}

/// The index in the work-group of the work-item with these local ids.
Value* flatten_ids(Builder& build, ArrayRef<Value*> ids) {
    Value* index = build.CreateZExt(ids.back(), build.getInt64Ty());
    for (size_t axis = ids.size() - 1; axis-- > 0;) {
        Value* size =
            build.CreateLoad(build.getInt64Ty(), build.ids_field(offsetof(WorkItemIds, local_size) +
                                                                 (axis * sizeof(uint64_t))));
        index = build.CreateAdd(build.CreateMul(index, size),
                                build.CreateZExt(ids[axis], build.getInt64Ty()));
    }
    return index;
}

} // namespace

bool check_shuffle(CallInst& call, const BuiltinName& name, const Instrumentation& with) {
    std::optional<LaneChoice> choice = lane_choice_of(name.base);
    if (!choice || call.arg_size() < 2) {
        return false;
    }
    const SmallVector<Value*> given(call.args());
    const bool up = choice == LaneChoice::up;
    const bool has_spare = (up || choice == LaneChoice::down) && given.size() == 3;
    if (has_spare && !is_in_library(call)) {
        choice = up ? LaneChoice::up_with_spare : LaneChoice::down_with_spare;
    }
    const ArrayRef<Value*> ids = ArrayRef(given).drop_front(has_spare ? 2 : 1);
    Builder build(&call);
    build.call<Service::offer>(
        {build.getInt32(static_cast<uint32_t>(*choice)), flatten_ids(build, ids),
         with.doubt(build, given[has_spare && up ? 1 : 0]), with.doubt(build, ids)});
    Builder after(call.getNextNode());
    after.SetCurrentDebugLocation(call.getDebugLoc());
    Value* code = after.call<Service::receive>({after.getInt32(with.tables.site(call))});
    with.shadows.set(&call, with.shadows.filled(after, after.CreateTrunc(code, after.getInt8Ty()),
                                                call.getType()));
    return true;
}

} // namespace offload::compiler
