#include "gdb-plugin/executor/conditions/operands.h"

#include "gdb-plugin/executor/conditions/objects.h"
#include "gdb-plugin/gdb/expressions.h"

#include <map>
#include <regex>

namespace offload::plugin {

namespace {

/// A work-item function such as `get_global_id`, or the convenience variable for the same ids.
class WorkItemFunction : public Object {
public:
    WorkItemFunction(std::string name, uint64_t ids) : name_(std::move(name)), ids_(ids) {}

    [[nodiscard]] Code call(const std::string& method,
                            const std::vector<Code>& arguments) const override {
        const auto dimension =
            arguments.empty() ? std::nullopt : std::optional(value_of(arguments[0]));
        const auto code = method.empty() && arguments.size() <= 1 && dimension.value_or(0) < 3
                              ? call_work_item_function(name_, dimension, ids_at(ids_))
                              : std::nullopt;
        return code ? *code : throw Unsupported();
    }
    [[nodiscard]] Code element(const Code& index) const override { return call("", {index}); }

private:
    std::string name_;
    uint64_t ids_;
};

Code convenience_variable(const std::string& name, uint64_t ids) {
    static const std::map<std::string, std::string> functions{
        {"$_workitem_global_id", "get_global_id"},   {"$_workitem_local_id", "get_local_id"},
        {"$_thread_workgroup", "get_group_id"},      {"$_workitem_global_size", "get_global_size"},
        {"$_workitem_local_size", "get_local_size"}, {"$_simd_lane", "get_sub_group_local_id"},
        {"$_sub_group_id", "get_sub_group_id"}};
    const auto function = functions.find(name);
    const auto value = function != functions.end() ? gdb::Value::named(name) : std::nullopt;
    if (!value) {
        throw Unsupported();
    }
    const Code code = object_code<WorkItemFunction>(function->second, ids);
    const std::optional<Scalar> number = value->type().scalar();
    return number ? converted(code.object->call("", {}), *number) : code;
}

Code in_frame(bool from_stack_pointer, uint64_t offset) {
    using Operation = GateStep::Operation;
    return {size_type,
            {{from_stack_pointer ? Operation::stack_address : Operation::frame_address, size_type,
              offset}}};
}

/// `where` is gdb's listing of a DWARF expression. A large argument has one that follows a pointer
/// in the frame, and so has a lambda's capture. The result must be `address` in this work-item.
Code follow_location(const std::string& where, uint64_t address) {
    static const std::regex step(R"(DW_OP_(\w+)(?: (-?\d+))?)");
    std::optional<Code> code;
    uint64_t here = 0;
    for (std::sregex_iterator at(where.begin(), where.end(), step), end; at != end; ++at) {
        const std::string operation = at->str(1);
        const auto operand = static_cast<uint64_t>((*at)[2].matched ? std::stoll(at->str(2)) : 0);
        if (!code && (operation == "fbreg" || operation == "breg6" || operation == "breg7")) {
            code = in_frame(operation == "breg7", operand);
            here = gdb::read_register(operation == "breg7" ? "sp" : "rbp") + operand;
        } else if (code && operation == "deref") {
            code = loaded(*code, size_type);
            here = gdb::read<uint64_t>(here);
        } else if (code && operation == "plus_uconst") {
            code = indexed(*code, constant(size_type, operand), 1);
            here += operand;
        } else {
            throw Unsupported();
        }
    }
    return code && here == address ? *code : throw Unsupported();
}

/// Returns code that finds the variable, which is at `address` in this work-item.
Code locate_variable(const std::string& name, uint64_t address) {
    const uint64_t sp = gdb::read_register("sp");
    if (address >= sp && address < gdb::read_register("rbp")) {
        return in_frame(true, address - sp);
    }
    const std::string where = gdb::capture("info address " + name);
    return contains(where, "static storage") ? constant(size_type, address)
                                             : follow_location(where, address);
}

Code named_operand(const std::string& name, uint64_t ids) {
    const bool is_literal = contains("0123456789.'(", name.substr(0, 1));
    const bool is_variable = !is_literal && gdb::is_variable(name);
    const std::optional<gdb::Value> value = gdb::Value::named(name);
    if (!value) {
        throw Unsupported();
    }
    const gdb::ValueType type = value->type();
    if (is_literal && type.kind() == gdb::ValueType::Kind::pointer) {
        return pointer_code(type, constant(size_type, 0), ids);
    }
    if (!value->address()) {
        return type.scalar() && !is_variable ? constant(*type.scalar(), gdb::inspect(name)->bits)
                                             : throw Unsupported();
    }
    if (!is_variable) {
        // The name may be a lambda's capture, which is a member of `*this`.
        return name != "this" ? object_in(named_operand("this", ids)).member(name)
                              : throw Unsupported();
    }
    if (const auto declared = gdb::inspect(name); declared && declared->type.is_reference) {
        // This is how gdb gives the address of the reference itself.
        const auto slot = gdb::inspect("&(&" + name + ")");
        return slot ? code_for(type.reference(), {locate_variable(name, slot->bits), false, ids})
                    : throw Unsupported();
    }
    return code_for(type, {locate_variable(name, *value->address()), false, ids});
}

} // namespace

Code resolve_operand(const std::string& operand, uint64_t ids) {
    if (operand.ends_with("()")) {
        return object_code<WorkItemFunction>(operand.substr(0, operand.size() - 2), ids);
    }
    return operand.starts_with('$') ? convenience_variable(operand, ids)
                                    : named_operand(operand, ids);
}

} // namespace offload::plugin
