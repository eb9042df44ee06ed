#include "gdb-plugin/executor/conditions/operands.h"

#include "gdb-plugin/gdb/expressions.h"

#include <map>

namespace offload::plugin {

namespace {

using Operation = GateStep::Operation;
using Steps = std::vector<GateStep>;

constexpr Scalar word{Scalar::Kind::unsigned_integer, 8};

Code loaded(Steps address, uint64_t offset, Scalar type) {
    address.insert(
        address.end(),
        {{Operation::constant, word, offset}, {Operation::add, word}, {Operation::load, type}});
    return {type, std::move(address)};
}

/// "a.get(1)" gives "get" and 1, and "a[1]" gives "" and 1.
std::pair<std::string, std::optional<uint64_t>> selector(const std::string& suffix) {
    const Strings parts = split(suffix, ".[]()");
    return {suffix.starts_with('.') ? parts.at(0) : "",
            parts.empty() || parts.size() > 2 ? std::nullopt : parse_number(parts.back())};
}

std::optional<Code> work_item_id(const std::string& name, std::optional<uint64_t> axis,
                                 uint64_t ids) {
    if (!axis && (name == "$_simd_lane" || name == "$_sub_group_id")) {
        return loaded({{Operation::constant, word, ids}},
                      name == "$_simd_lane" ? offsetof(WorkItemIds, sub_group_local_id)
                                            : offsetof(WorkItemIds, sub_group_id),
                      Scalar{});
    }
    static const std::map<std::string, size_t> fields{
        {"$_workitem_global_id", offsetof(WorkItemIds, global_id)},
        {"get_global_id", offsetof(WorkItemIds, global_id)},
        {"$_workitem_local_id", offsetof(WorkItemIds, local_id)},
        {"get_local_id", offsetof(WorkItemIds, local_id)},
        {"$_thread_workgroup", offsetof(WorkItemIds, group_id)},
        {"get_group_id", offsetof(WorkItemIds, group_id)},
        {"get_group", offsetof(WorkItemIds, group_id)},
        {"$_workitem_global_size", offsetof(WorkItemIds, global_size)},
        {"get_global_size", offsetof(WorkItemIds, global_size)},
        {"get_local_size", offsetof(WorkItemIds, local_size)},
        {"$_workitem_local_size", offsetof(WorkItemIds, local_size)}};
    const auto field = fields.find(name);
    if (field == fields.end() || !axis || *axis > 2) {
        return std::nullopt;
    }
    return loaded({{Operation::constant, word, ids}}, field->second + (*axis * sizeof(uint64_t)),
                  word);
}

/// Returns steps that push the variable's address.
std::optional<Steps> locate(const std::string& name, const gdb::Inspected& variable) {
    if (!variable.address || variable.type.is_reference) {
        return std::nullopt;
    }
    const uint64_t address = *variable.address;
    if (!gdb::is_variable(name)) {
        // The name may be a lambda's capture, which is a member of `*this`.
        const auto self = gdb::inspect("this");
        const auto object = gdb::inspect("*this");
        const auto slot = self && object && address - self->bits < object->type.size
                              ? locate("this", *self)
                              : std::nullopt;
        if (!slot) {
            return std::nullopt;
        }
        Steps steps = loaded(*slot, 0, word).steps;
        steps.insert(steps.end(),
                     {{Operation::constant, word, address - self->bits}, {Operation::add, word}});
        return steps;
    }
    const uint64_t sp = gdb::read_register("sp");
    const uint64_t bp = gdb::read_register("rbp");
    if (address >= sp && address < bp) {
        return Steps{{Operation::stack_address, word, address - sp}};
    }
    const std::string where = gdb::capture("info address " + name);
    if (contains(where, "static storage")) {
        return Steps{{Operation::constant, word, address}};
    }
    // What remains may be an argument that was passed on the stack.
    return address > bp && !contains(where, "deref") && contains(where, "DW_OP_fbreg")
               ? std::optional(Steps{{Operation::frame_address, word, address - bp}})
               : std::nullopt;
}

std::optional<Code> sycl_index(const std::string& type, const std::string& suffix,
                               const std::optional<Steps>& object, uint64_t ids) {
    const Strings parts = split(type.substr(std::string_view("sycl::_V1::").size()), "<,>");
    const uint64_t dimensions = parts.size() > 1 ? parse_number(parts[1]).value_or(0) : 0;
    const auto [method, dimension] = suffix.empty() && dimensions == 1
                                         ? std::pair(std::string(), std::optional<uint64_t>(0))
                                         : selector(suffix);
    if (!dimension || *dimension >= dimensions) {
        return std::nullopt;
    }
    if (parts[0] == "nd_item") {
        return work_item_id(method, dimensions - 1 - *dimension, ids);
    }
    if (!object || (parts[0] != "id" && parts[0] != "item") ||
        (!method.empty() && method != "get" && method != "get_id")) {
        return std::nullopt;
    }
    // A sycl::item stores its range before its id.
    return loaded(*object, sizeof(uint64_t) * (*dimension + (parts[0] == "item" ? dimensions : 0)),
                  word);
}

} // namespace

std::optional<Code> resolve_operand(const std::string& operand, uint64_t ids) {
    const bool literal = contains("0123456789.'", operand.substr(0, 1));
    const std::string name = literal ? operand : operand.substr(0, operand.find_first_of(".[("));
    const std::string suffix = operand.substr(name.size());
    if (name.starts_with('$') || suffix.starts_with('(')) {
        return work_item_id(name, selector(suffix).second, ids);
    }
    const std::optional<gdb::Inspected> root = gdb::inspect(name);
    if (!root) {
        return std::nullopt;
    }
    if (root->type.scalar && !root->address && suffix.empty() &&
        (literal || !gdb::is_variable(name))) {
        return Code{*root->type.scalar, {{Operation::constant, *root->type.scalar, root->bits}}};
    }
    const std::optional<Steps> address = locate(name, *root);
    if (root->type.name.starts_with("sycl::_V1::")) {
        return sycl_index(root->type.name, suffix, address, ids);
    }
    const auto part =
        address && !contains(suffix, "(") ? gdb::inspect(name + suffix) : std::nullopt;
    // A part outside the variable was reached through a pointer. A gate must not follow that
    // pointer, since it may be invalid in another work-item.
    if (!part || !part->type.scalar || !part->address ||
        *part->address - *root->address >= root->type.size) {
        return std::nullopt;
    }
    return loaded(*address, *part->address - *root->address, *part->type.scalar);
}

} // namespace offload::plugin
