#include "tests/fuzz/parsers.h"

#include "client/patterns/reports.h"
#include "client/reports/reports.h"
#include "gdb-plugin/logic/condition.h"
#include "server/base/error.h"
#include "server/compiler/ir/builtin_name.h"
#include "server/contracts/spirv.h"
#include "server/daemon/source_map.h"
#include "server/engine/executor/printf.h"
#include "server/results/sanitizer.h"
#include "server/results/suppressions.h"
#include "tests/fuzz/captures.h"

#include <algorithm>

namespace offload::fuzz {

namespace {

void require(bool holds, const char* promise) {
    if (!holds) {
        throw std::logic_error(std::string("it is not true that ") + promise);
    }
}

/// Splits an input into exactly `count` parts.
Strings parts_of(std::string_view input, size_t count) {
    Strings parts;
    while (parts.size() + 1 < count) {
        const size_t end = input.find(divider);
        parts.emplace_back(input.substr(0, end));
        input.remove_prefix(end == std::string_view::npos ? input.size() : end + divider.size());
    }
    parts.emplace_back(input);
    return parts;
}

template <typename Message> void round_trip(std::string_view bytes) {
    const std::string again = encode(decode<Message>(bytes));
    require(encode(decode<Message>(again)) == again, "a message survives encoding");
}

/// The first byte says which message it is.
void messages(const std::string& input, const Path& /*scratch*/) {
    constexpr std::array kinds{round_trip<Request>,    round_trip<Notice>,
                               round_trip<Analysis>,   round_trip<CompileReply>,
                               round_trip<CompileJob>, round_trip<CachedModule>,
                               round_trip<LocateReply>};
    if (!input.empty()) {
        kinds.at(static_cast<uint8_t>(input[0]) % kinds.size())(std::string_view(input).substr(1));
    }
}

void spirv_modules(const std::string& input, const Path& /*scratch*/) {
    const std::string changed = spirv::specialise(
        spirv::allow_optimisation(input), {{0, ""}, {1, "\x01"}, {2, std::string(16, 'x')}});
    require(changed.size() == input.size() &&
                spirv::is_complete(changed) == spirv::is_complete(input),
            "a module keeps its shape");
}

/// A file of rules, then a finding's kernel, file, function and source line.
void suppressions(const std::string& input, const Path& scratch) {
    const Strings parts = parts_of(input, 5);
    // Real names come from C strings, so they never hold a zero byte.
    const auto name = [&](size_t part) { return parts[part].substr(0, parts[part].find('\0')); };
    const Finding finding{
        .kind = FindingKind::data_race,
        .kernel = name(1),
        .locations = {{.place = {name(2), 9, name(3)}, .context = {parts[4]}, .context_line = 9}},
        .buffer = BufferFacts{"x"}};
    const Path file = scratch / "rules";
    write_file(file, Suppressions::rule_for(finding));
    try {
        require(Suppressions({file}).silence(finding), "a written rule matches its finding");
    } catch (const Error&) {
        require(false, "a written rule can be read");
    }
    write_file(file, parts[0]);
    static_cast<void>(Suppressions({file}).silence(finding));
}

void results(const std::string& input, const Path& scratch) {
    using namespace client;
    Strings parts = parts_of(input, result_files.size());
    // Counters of any other size are refused unread.
    parts.back().resize(parts.back().empty() ? 0 : sizeof(Counters));
    for (size_t index = 0; index < parts.size(); ++index) {
        write_file(scratch / result_files.at(index), parts[index]);
    }
    const Results read = read_results(scratch);
    const auto reports =
        read.record.traces
            ? std::vector{patterns::json_report, patterns::xml_report, patterns::csv_report,
                          patterns::html_report}
            : std::vector{json_report, sarif_report, xml_report, csv_report, html_report};
    for (const auto report : reports) {
        require(!report(read).empty(), "each format gives a report");
    }
    require(
        !contains((read.record.traces ? patterns::text_report : text_report)(read, false), "\033"),
        "a report cannot drive a terminal");
    require(!read_run(scratch).command.empty(), "a run that can be read has a command");
}

void sanitizer(const std::string& input, const Path& /*scratch*/) {
    for (const Finding& finding : parse_sanitizer_log(input).in_regions) {
        require(finding.locations.size() == 2 && !finding.kernel.empty(),
                "a race has two sides and a region");
    }
}

/// An operand's first letter gives its type, and its digits its value.
std::optional<plugin::Code> resolve(const std::string& operand) {
    const auto kind = static_cast<Scalar::Kind>(static_cast<uint8_t>(operand[0]) % 3);
    const Scalar type{kind, static_cast<uint8_t>(1U << (static_cast<uint8_t>(operand[0]) / 3 % 4))};
    const uint64_t value = parse_number(operand.substr(1), 16).value_or(1);
    return plugin::Code{
        type, {{GateStep::Operation::constant, type, value}, {GateStep::Operation::convert, type}}};
}

void conditions(const std::string& input, const Path& /*scratch*/) {
    plugin::item_in_condition(input);
    if (const std::optional<Gate> gate = plugin::compile_condition(input, resolve)) {
        evaluate(*gate, 0, 0);
    }
}

void formats(const std::string& input, const Path& /*scratch*/) {
    // A format may read any eight-byte argument as a string, so that argument points to one.
    const char* text = "text";
    const std::array<int32_t, 4> numbers{-1, 0, INT32_MIN, 0x7fc00000};
    const std::array<PrintArgument, 5> arguments{{{numbers.data(), 4, 1},
                                                  {static_cast<const void*>(&text), 8, 1},
                                                  {numbers.data(), 4, 4},
                                                  {numbers.data(), 2, 8},
                                                  {numbers.data(), 1, 16}}};
    engine::format_print(input, arguments);
}

void names(const std::string& input, const Path& /*scratch*/) {
    const compiler::BuiltinName name(input);
    static_cast<void>(name.is_unsigned());
    require(contains(input, name.base) && input.ends_with(name.parameters),
            "a name's parts are in the symbol");
}

/// A program's text, then two kernel files and a host's source that it may have come from.
void sources(const std::string& input, const Path& scratch) {
    const Strings parts = parts_of(input, 4);
    const TemporaryDirectory cache(scratch, ".cache-");
    write_file(scratch / "a.cl", parts[1]);
    write_file(scratch / "b.cl", parts[2]);
    write_file(scratch / "host.py", parts[3]);
    // A second space tells the input's own directives from those that mapping adds.
    std::string source = replace_all(parts[0], "#undef __LINE__", "#undef  __LINE__");
    source = replace_all(source, "#define __LINE__", "#define  __LINE__");
    const server::MappedSource mapped =
        server::map_source(source, {{}, {scratch}}, server::Cache(cache.path()));
    const auto letters = [&](const std::string& text) {
        Strings lines = split(text, "\n");
        std::erase_if(lines, [&](const std::string& line) {
            return (line.starts_with("#line ") && contains(line, scratch.native())) ||
                   line == "#undef __LINE__" || line.starts_with("#define __LINE__ ");
        });
        return join(split(join(lines, ""), " \t\r\n\f\v"), "");
    };
    require(letters(mapped.text) == letters(server::normalise(source)),
            "mapping adds only directives and white space");
}

} // namespace

const std::map<std::string, Parser>& parsers() {
    static const std::map<std::string, Parser> all{{"captures", capture_files},
                                                   {"capture-descriptions", capture_descriptions},
                                                   {"conditions", conditions},
                                                   {"messages", messages},
                                                   {"names", names},
                                                   {"printf", formats},
                                                   {"results", results},
                                                   {"sanitizer", sanitizer},
                                                   {"sources", sources},
                                                   {"spirv", spirv_modules},
                                                   {"suppressions", suppressions}};
    return all;
}

} // namespace offload::fuzz
