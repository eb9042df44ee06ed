#include "server/compiler/builtins/generated.h"
#include "server/compiler/ir/builder.h"
#include "server/contracts/kernel_interface.h"

#include <bit>
#include <map>

namespace offload::compiler {

namespace {

/// A collective that the compiler builds from a simpler one.
enum class Vote : uint8_t { none, ballot, elect, all_equal };

struct Parsed {
    CollectiveCall call{};
    bool logical = false; ///< Any value but 0 counts as 1.
    Vote vote = Vote::none;
};

bool parse_combiner(std::string_view name, Parsed& parsed) {
    static const std::map<std::string_view, Combiner> combiners{
        {"add", Combiner::add},    {"mul", Combiner::multiply}, {"min", Combiner::min},
        {"max", Combiner::max},    {"and", Combiner::bit_and},  {"or", Combiner::bit_or},
        {"xor", Combiner::bit_xor}};
    parsed.logical = take_prefix(name, "logical_");
    take_prefix(name, "bitwise_");
    const auto found = combiners.find(name);
    if (found != combiners.end()) {
        parsed.call.combiner = found->second;
    }
    return found != combiners.end();
}

/// Removes the part of the name that says which work-items take part.
bool parse_members(std::string_view& name, CollectiveCall& call) {
    if (!take_prefix(name, "sub_group_") && !take_prefix(name, "intel_sub_group_")) {
        // Waiting for a split barrier is the whole barrier here, and arriving does nothing.
        if (name == "intel_work_group_barrier_wait" || name == "async_work_group_copy_fence") {
            name = "barrier";
        }
        return name == "barrier" || take_prefix(name, "work_group_");
    }
    call.scope = Scope::sub_group;
    const bool is_non_uniform = take_prefix(name, "non_uniform_");
    call.is_clustered = take_prefix(name, "clustered_") ? 1 : 0;
    call.among_active = is_non_uniform || call.is_clustered != 0 || name.starts_with("shuffle") ||
                                name == "ballot" || name == "elect" || name == "broadcast_first" ||
                                name == "rotate"
                            ? 1
                            : 0;
    return true;
}

std::optional<Parsed> parse_collective(std::string_view name) {
    static const std::map<std::string_view, Collective> plain{
        {"barrier", Collective::barrier},
        {"broadcast", Collective::broadcast},
        {"broadcast_first", Collective::broadcast_first},
        {"rotate", Collective::rotate},
        {"shuffle", Collective::shuffle},
        {"shuffle_xor", Collective::shuffle_xor},
        {"shuffle_up", Collective::shuffle_up},
        {"shuffle_down", Collective::shuffle_down}};
    static const std::map<std::string_view, Collective> combining{
        {"reduce_", Collective::reduce},
        {"scan_inclusive_", Collective::inclusive_scan},
        {"scan_exclusive_", Collective::exclusive_scan}};
    static const std::map<std::string_view, std::pair<Vote, std::string_view>> votes{
        {"ballot", {Vote::ballot, "reduce_or"}},
        {"elect", {Vote::elect, "scan_exclusive_add"}},
        {"all_equal", {Vote::all_equal, "broadcast_first"}}};

    Parsed parsed;
    if (!parse_members(name, parsed.call)) {
        return std::nullopt;
    }
    if (const auto found = votes.find(name); found != votes.end()) {
        std::tie(parsed.vote, name) = found->second;
    }
    if (name == "all" || name == "any") {
        name = name == "all" ? "reduce_logical_and" : "reduce_logical_or";
    }
    if (const auto found = plain.find(name); found != plain.end()) {
        parsed.call.operation = found->second;
        return parsed;
    }
    for (const auto& [prefix, operation] : combining) {
        if (take_prefix(name, prefix) && parse_combiner(name, parsed)) {
            parsed.call.operation = operation;
            return parsed;
        }
    }
    return std::nullopt;
}

llvm::Value* describe_call(Builder& build, const CollectiveCall& call) {
    const auto words = std::bit_cast<std::array<uint32_t, sizeof call / sizeof(uint32_t)>>(call);
    llvm::Constant* data = llvm::ConstantDataArray::get(build.getContext(), words);
    return new llvm::GlobalVariable(build.module(), data->getType(), true,
                                    llvm::GlobalValue::PrivateLinkage, data);
}

/// Packs the ids from parameter `first` on into one number, with 20 bits each and the first lowest.
llvm::Value* pack_ids(Builder& build, llvm::Function& function, unsigned first) {
    llvm::Value* packed = build.getInt64(0);
    for (unsigned index = first; index < function.arg_size(); ++index) {
        llvm::Value* id = build.CreateZExt(function.getArg(index), build.getInt64Ty());
        // A rotation's distance may be negative.
        id = index + 1 < function.arg_size() ? build.CreateAnd(id, 0xfffff) : id;
        packed = build.CreateOr(packed, build.CreateShl(id, uint64_t{20} * (index - first)));
    }
    return packed;
}

/// Gives `value` to the collective, and returns this work-item's result. `spare` may be null.
llvm::Value* contribute(Builder& build, CollectiveCall call, llvm::Value* value, llvm::Value* spare,
                        llvm::Value* operand) {
    if (value->getType()->isIntegerTy(1)) {
        value = build.CreateZExt(value, build.getInt8Ty());
    }
    llvm::Type* type = value->getType();
    call.has_spare = spare != nullptr ? 1 : 0;
    call.bytes = static_cast<uint32_t>(build.size_of(type));
    call.element_bytes = static_cast<uint32_t>(build.size_of(type->getScalarType()));
    if (type->isFPOrFPVectorTy()) {
        call.arithmetic = Arithmetic::floating;
    }
    llvm::Value* data = build.slot(llvm::ArrayType::get(type, 2));
    build.CreateStore(value, data);
    if (spare != nullptr) {
        build.CreateStore(spare, build.CreateConstGEP1_32(type, data, 1));
    }
    build.call<Service::collective>({describe_call(build, call), data, operand});
    return build.CreateLoad(type, data);
}

llvm::Value* vote(Builder& build, llvm::Function& function, const Parsed& parsed) {
    const auto among_lanes = [&](const CollectiveCall& call, llvm::Value* value) {
        return contribute(build, call, value, nullptr, build.getInt64(0));
    };
    if (parsed.vote == Vote::elect) {
        return build.CreateIsNull(among_lanes(parsed.call, build.getInt32(1)));
    }
    llvm::Value* value = function.getArg(0);
    if (parsed.vote == Vote::ballot) {
        llvm::Type* mask = build.getInt128Ty();
        llvm::Value* lane = build.CreateLoad(
            build.getInt32Ty(), build.ids_field(offsetof(WorkItemIds, sub_group_local_id)));
        llvm::Value* bit = build.CreateShl(build.CreateZExt(build.CreateIsNotNull(value), mask),
                                           build.CreateZExt(lane, mask));
        return among_lanes(parsed.call, build.CreateBitCast(bit, function.getReturnType()));
    }
    llvm::Value* first = build.CreateTrunc(among_lanes(parsed.call, value), value->getType());
    llvm::Value* same = value->getType()->isFPOrFPVectorTy() ? build.CreateFCmpOEQ(value, first)
                                                             : build.CreateICmpEQ(value, first);
    return among_lanes(parse_collective("sub_group_non_uniform_all")->call,
                       same->getType()->isVectorTy() ? build.CreateAndReduce(same) : same);
}

llvm::Value* combine_or_exchange(Builder& build, llvm::Function& function, const Parsed& parsed) {
    const bool up = parsed.call.operation == Collective::shuffle_up;
    const bool has_spare =
        (up || parsed.call.operation == Collective::shuffle_down) && function.arg_size() == 3;
    llvm::Value* value = function.getArg(has_spare && up ? 1 : 0);
    llvm::Value* result =
        contribute(build, parsed.call, parsed.logical ? build.CreateIsNotNull(value) : value,
                   has_spare ? function.getArg(up ? 0 : 1) : nullptr,
                   pack_ids(build, function, has_spare ? 2 : 1));
    return parsed.logical ? build.CreateIsNotNull(result) : result;
}

} // namespace

bool is_collective(const BuiltinName& name) {
    return collective_named(name).has_value();
}

std::optional<CollectiveCall> collective_named(const BuiltinName& name) {
    const std::optional<Parsed> parsed =
        name.parameters.empty() ? std::nullopt : parse_collective(name.base);
    return parsed ? std::optional(parsed->call) : std::nullopt;
}

bool define_collective(llvm::Function& function, const BuiltinName& name) {
    std::optional<Parsed> parsed = parse_collective(name.base);
    if (!parsed || function.arg_empty() != (parsed->vote == Vote::elect)) {
        return false;
    }
    Builder build(function);
    if (parsed->call.operation == Collective::barrier) {
        build.call<Service::collective>({describe_call(build, parsed->call),
                                         llvm::ConstantPointerNull::get(build.getPtrTy()),
                                         build.getInt64(0)});
        build.CreateRetVoid();
        return true;
    }
    if (name.is_unsigned()) {
        parsed->call.arithmetic = Arithmetic::unsigned_integer;
    }
    llvm::Value* result = parsed->vote != Vote::none
                              ? vote(build, function, *parsed)
                              : combine_or_exchange(build, function, *parsed);
    build.finish(result->getType() == function.getReturnType()
                     ? result
                     : build.CreateZExtOrTrunc(result, function.getReturnType()));
    return true;
}

} // namespace offload::compiler
