#include "gdb-plugin/executor/conditions/spelling.h"

#include "gdb-plugin/executor/values/layouts.h"
#include "server/contracts/expression_built_ins.h"

#include <fmt/core.h>
#include <regex>
#include <utility>

namespace offload::plugin {

namespace {

using MaybeType = std::optional<gdb::ValueType>;

MaybeType without_reference(const MaybeType& type) {
    return type && type->kind() == gdb::ValueType::Kind::reference ? type->target() : type;
}

bool has_elements(const MaybeType& type) {
    return type && (type->kind() == gdb::ValueType::Kind::pointer ||
                    type->kind() == gdb::ValueType::Kind::array);
}

/// Copies the condition token by token, and follows the type of the operand that it is in.
class Speller {
public:
    explicit Speller(uint64_t address) : address_(address) {}

    std::string spell(const std::string& condition) {
        static const std::regex pattern(
            R"re(\s+|'(?:\\.|[^'])*'|"(?:\\.|[^"])*"|\.?\d[\w.]*|(?:\.|->)?[$\w](?:\w|::)*|&&|\|\||.)re");
        for (std::sregex_iterator at(condition.begin(), condition.end(), pattern), end; at != end;
             ++at) {
            const std::string token = at->str();
            trim(token).empty() ? void(text_ += token) : add(token);
        }
        finish_operand("");
        return text_;
    }

private:
    struct Operand {
        MaybeType type;
        size_t start = 0;   ///< Where it starts in the text.
        std::string before; ///< The token before it.
    };

    void add(const std::string& token) {
        const bool is_name =
            std::isalpha(static_cast<unsigned char>(token[0])) != 0 || token[0] == '_';
        if ((token.starts_with('.') && token.size() > 1) || token.starts_with("->")) {
            add_member(token);
        } else if (token == "[" || token == "(") {
            outer_.push_back(std::exchange(operand_, {}));
            text_ += token;
        } else {
            finish_operand(token);
            operand_ = {is_name ? without_reference(gdb::ValueType::of_variable(token, address_))
                                : std::nullopt,
                        text_.size(), previous_};
            if ((token == "]" || token == ")") && !outer_.empty()) {
                operand_ = outer_.back();
                outer_.pop_back();
                operand_.type = token == "]" && has_elements(operand_.type)
                                    ? operand_.type->target()
                                    : MaybeType();
            }
            text_ += token;
        }
        previous_ = token;
    }

    void add_member(const std::string& token) {
        const std::string name = token.substr(token.starts_with('.') ? 1 : 2);
        const bool points = operand_.type && operand_.type->kind() == gdb::ValueType::Kind::pointer;
        const MaybeType type = points ? operand_.type->target() : operand_.type;
        const std::vector<uint64_t> lanes =
            type && type->is_vector() ? lanes_named(name, type->length()) : std::vector<uint64_t>();
        if (lanes.empty()) {
            const auto member = type ? type->member(name) : std::nullopt;
            operand_.type = member ? without_reference(member->type) : std::nullopt;
            text_ += token;
            return;
        }
        text_ += points ? "[0]" : "";
        if (lanes.size() == 1) {
            text_ += fmt::format("[{}]", lanes[0]);
            operand_.type.reset();
        } else {
            text_ = fmt::format("{}${}(\".{}\", {})", text_.substr(0, operand_.start),
                                expressions::function, name, text_.substr(operand_.start));
            operand_.type = type->target().vector(lanes.size());
        }
    }

    /// An id of one dimension stays as it is where gdb can use it: as an argument, as an accessor's
    /// subscript, and on the left of an operator.
    void finish_operand(const std::string& next) {
        const SyclName name(operand_.type ? operand_.type->name() : "");
        if ((name.family != "id" && name.family != "item") || name.number(0) != 1) {
            return;
        }
        const std::string& before = operand_.before;
        const bool starts = before.empty() || contains(split("( [ , && ||"), before);
        const bool is_left_side = !next.empty() && contains("=!<>+-*/%", next);
        const bool is_argument = (before == "(" || before == ",") && (next == ")" || next == ",");
        const bool is_subscript =
            before == "[" && next == "]" && !outer_.empty() && !has_elements(outer_.back().type);
        if (!(starts && is_left_side) && !is_argument && !is_subscript && before != "&") {
            text_.insert(text_.find_last_not_of(" \t") + 1, "[0]");
        }
    }

    uint64_t address_;
    std::string text_;
    std::string previous_;
    Operand operand_;
    std::vector<Operand> outer_; ///< What stands before each bracket that is open.
};

} // namespace

std::string spelt_for_gdb(const std::string& condition, uint64_t address) {
    constexpr size_t max_length = 1000;
    return condition.size() <= max_length ? Speller(address).spell(condition) : condition;
}

} // namespace offload::plugin
