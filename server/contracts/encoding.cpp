#include "server/base/cbor.h"
#include "server/base/error.h"
#include "server/contracts/json.h"
#include "server/contracts/launch.h"
#include "server/contracts/messages.h"

template <typename Value> struct nlohmann::adl_serializer<std::optional<Value>> {
    static void to_json(json& document, const std::optional<Value>& value) {
        document = value ? json(*value) : json();
    }
    static void from_json(const json& document, std::optional<Value>& value) {
        value = document.is_null() ? std::nullopt : std::optional(document.get<Value>());
    }
};

template <typename Value> struct nlohmann::adl_serializer<std::shared_ptr<const Value>> {
    static void to_json(json& document, const std::shared_ptr<const Value>& value) {
        document = *value;
    }
    static void from_json(const json& document, std::shared_ptr<const Value>& value) {
        value = std::make_shared<const Value>(document.get<Value>());
    }
};

namespace offload {

using nlohmann::json;

// The cache keeps recipes, and those of earlier releases lack some members.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Unit, language, text, options, headers,
                                                compiled_alone)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(VendorOptions, replacement, for_building, for_compiling)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(DeviceTraits, version, default_standard, extensions,
                                                images, defined, undefined, processor, options,
                                                name, limits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CarriedFiles, texts, sources, generated, include_directories)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Recipe, units, device, directory, carried)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Range, dimensions, global, local, offset, sub_group_size,
                                   sub_groups_by_row)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ImageShape, channel_order, channel_type, dimensions, size,
                                   layers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Block, size, writable, address, image)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Argument, kind, bytes, block, offset, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Launch, program, kernel, range, blocks, arguments)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Scalar, kind, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ElementPart, offset, number)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Parameter, name, kind, size, writable, element_type,
                                   element_bytes, number, element_parts, is_only_read, variable)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceTarget, format, version, kernel)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Variant, checks, fast, traces, selections, varies, numeric,
                                   device, vectors)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BoundsTest, site, bytes, writes, inner_array)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GivenPointer, parameter, member_offset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TracedAccess, place, column, kind, bytes, grain, parameter,
                                   is_member, is_indirect, in_loop)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Site, place, element_bytes, in_library)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Variable, name, place, size, space, unset_code, element_bytes,
                                   is_identifier)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(InnerArray, member, is_row, length, writes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Operation::Value, scalar, lanes, offset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Operation, check, name, values, mixes_lanes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProgramVariable::Link, offset, target, target_offset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProgramVariable, declared, symbol, host_name, initial, links,
                                   may_be_written, may_hold_links)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Kernel, name, display_name, file, line, parameters, functions,
                                   unsupported, stack_bytes, uses_sub_groups, needs_uniform_groups,
                                   local_bytes, uses_atomic_or_volatile_result, selected,
                                   required_sub_group_size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Manifest, kernels, function_count, has_debug_info, optimised,
                                   flushes_denormals, files, includes, sites, variables, accesses,
                                   selected_lines, build_options, inner_arrays, operations,
                                   omits_operations, program_variables, bounds_tests,
                                   given_pointers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompileRequest, recipe, binary, command_line, executable,
                                   variant, only_outline)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelRequest, outline, index, manifest, variant)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LocateRequest::Address, object, address)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LocateRequest, stack)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LocateReply::Frame, place, object)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LocateReply, frames)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RememberRequest, recipe, binaries)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RecallRequest, binary)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompileReply, problem, module, manifest, sources, is_outline)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompileJob, recipe, include_directories, variant,
                                   generated_files, breakpoint_files, copies, only_outline)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CachedModule, manifest, module_hash, stamps, is_outline)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProgramBuilt, id, compiled, rejected, functions, kernel_states)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelLaunched, program, kernel, fate, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceImage, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FrameRequest, code)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FrameReply::Variable, name, offset, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FrameReply, variables)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LostWritesRequest, region, return_address, directive, is_by_gcc,
                                   scalars)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LostWritesReply::LostWrite, name, size, write, read,
                                   is_also_used)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LostWritesReply, writes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RegionLaunched, name, place)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Remark, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FindingMade, finding, can_stop)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Capturing, file, saves_findings, only_guards)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Analysis, capturing, checks, result_directory, kernels,
                                   launch_skip, launch_count, executable, suppression_files,
                                   stop_at, diagnoses, compares, ulps, traces, selections,
                                   sample_groups, start_paused, jobs, host_traps, numeric,
                                   sub_group_size, prefers_device)

namespace {

constexpr int schema = 1;

template <typename Message> void store(json& document, const Message& message) {
    document["body"] = message;
}

template <typename... Kinds> void store(json& document, const std::variant<Kinds...>& message) {
    document["kind"] = message.index();
    std::visit([&](const auto& body) { document["body"] = body; }, message);
}

template <typename Message> void load(const json& document, Message& message) {
    document.at("body").get_to(message);
}

template <typename... Kinds> void load(const json& document, std::variant<Kinds...>& message) {
    size_t index = 0;
    const size_t kind = document.at("kind");
    if (kind >= sizeof...(Kinds)) {
        throw Error("a message is of an unknown kind");
    }
    ((index++ == kind ? load(document, message.template emplace<Kinds>()) : void()), ...);
}

} // namespace

template <typename Message> std::string encode(const Message& message) {
    json document{{"schema", schema}};
    store(document, message);
    std::string bytes;
    json::to_cbor(document, bytes);
    return bytes;
}

template <typename Message> Message decode(std::string_view bytes) {
    check_cbor_shape(bytes);
    try {
        const json document = json::from_cbor(bytes);
        if (document.at("schema") != schema) {
            throw Error("a message comes from another version of gdb-offload");
        }
        Message message;
        load(document, message);
        return message;
    } catch (const json::exception& error) {
        throw Error(std::string("a message is damaged: ") + error.what());
    }
}

#define OFFLOAD_MESSAGE(Message)                                                                   \
    template std::string encode(const Message&);                                                   \
    template Message decode(std::string_view)

OFFLOAD_MESSAGE(Request);
OFFLOAD_MESSAGE(CompileReply);
OFFLOAD_MESSAGE(CompileJob);
OFFLOAD_MESSAGE(CompilerJob);
OFFLOAD_MESSAGE(Variant);
OFFLOAD_MESSAGE(CachedModule);
OFFLOAD_MESSAGE(Manifest);
OFFLOAD_MESSAGE(Recipe);
OFFLOAD_MESSAGE(Launch);
OFFLOAD_MESSAGE(Notice);
OFFLOAD_MESSAGE(LocateReply);
OFFLOAD_MESSAGE(Analysis);
OFFLOAD_MESSAGE(DeviceImage);
OFFLOAD_MESSAGE(FrameReply);
OFFLOAD_MESSAGE(LostWritesReply);

} // namespace offload
