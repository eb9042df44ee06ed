#include "server/compiler/builtins/generated.h"
#include "server/compiler/ir/builder.h"
#include "server/contracts/kernel_interface.h"

#include <bit>
#include <map>

namespace offload::compiler {

namespace {

struct Parsed {
    CollectiveCall call{};
    bool logical = false; ///< Any value but 0 counts as 1.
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

std::optional<Parsed> parse(std::string_view name) {
    static const std::map<std::string_view, Collective> plain{
        {"barrier", Collective::barrier},       {"broadcast", Collective::broadcast},
        {"shuffle", Collective::shuffle},       {"shuffle_xor", Collective::shuffle_xor},
        {"shuffle_up", Collective::shuffle_up}, {"shuffle_down", Collective::shuffle_down}};
    static const std::map<std::string_view, Collective> combining{
        {"reduce_", Collective::reduce},
        {"scan_inclusive_", Collective::inclusive_scan},
        {"scan_exclusive_", Collective::exclusive_scan}};

    Parsed parsed;
    if (take_prefix(name, "sub_group_") || take_prefix(name, "intel_sub_group_")) {
        parsed.call.scope = Scope::sub_group;
        take_prefix(name, "non_uniform_");
    } else if (name != "barrier" && !take_prefix(name, "work_group_")) {
        return std::nullopt;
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

llvm::Value* describe(Builder& build, const CollectiveCall& call) {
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
        packed = build.CreateOr(packed, build.CreateShl(id, uint64_t{20} * (index - first)));
    }
    return packed;
}

} // namespace

bool is_collective(const BuiltinName& name) {
    return !name.parameters.empty() && parse(name.base).has_value();
}

bool define_collective(llvm::Function& function, const BuiltinName& name) {
    std::optional<Parsed> parsed = parse(name.base);
    if (!parsed || function.arg_empty()) {
        return false;
    }
    CollectiveCall& call = parsed->call;
    Builder build(function);
    const auto meet = [&](llvm::Value* data, llvm::Value* operand) {
        build.call<Service::collective>({describe(build, call), data, operand});
    };
    if (call.operation == Collective::barrier) {
        meet(llvm::ConstantPointerNull::get(build.getPtrTy()), build.getInt64(0));
        build.CreateRetVoid();
        return true;
    }

    const bool up = call.operation == Collective::shuffle_up;
    const bool has_spare =
        (up || call.operation == Collective::shuffle_down) && function.arg_size() == 3;
    llvm::Value* value = function.getArg(has_spare && up ? 1 : 0);
    if (parsed->logical) {
        value = build.CreateIsNotNull(value);
    }
    if (value->getType()->isIntegerTy(1)) {
        value = build.CreateZExt(value, build.getInt8Ty());
    }
    llvm::Type* type = value->getType();
    call.has_spare = has_spare ? 1 : 0;
    call.bytes = static_cast<uint32_t>(build.size_of(type));
    call.element_bytes = static_cast<uint32_t>(build.size_of(type->getScalarType()));
    if (type->isFPOrFPVectorTy()) {
        call.arithmetic = Arithmetic::floating;
    } else if (name.is_unsigned()) {
        call.arithmetic = Arithmetic::unsigned_integer;
    }

    llvm::Value* data = build.slot(llvm::ArrayType::get(type, 2));
    build.CreateStore(value, data);
    if (has_spare) {
        build.CreateStore(function.getArg(up ? 0 : 1), build.CreateConstGEP1_32(type, data, 1));
    }
    meet(data, pack_ids(build, function, has_spare ? 2 : 1));
    llvm::Value* result = build.CreateLoad(type, data);
    if (parsed->logical) {
        result = build.CreateIsNotNull(result);
    }
    build.finish(result->getType() == function.getReturnType()
                     ? result
                     : build.CreateZExtOrTrunc(result, function.getReturnType()));
    return true;
}

} // namespace offload::compiler
