#include "client/patterns/advice.h"
#include "client/patterns/reports.h"
#include "client/reports/reports.h"

#include <fmt/core.h>

namespace offload::client::patterns {

std::string text_report(const Results& results, bool colour) {
    const auto paint = [&](const char* code, const std::string& text) {
        return colour ? fmt::format("\033[{}m{}\033[0m", code, printable(text)) : printable(text);
    };
    std::string text;
    for (const Pattern& pattern : results.patterns) {
        const Advice advice = advise(pattern);
        text += paint(advice.text.empty() ? "1" : "1;33",
                      id_of(results, pattern) + " " + title_of(pattern)) +
                printable(": " + describe(pattern.location.place) +
                          (pattern.column != 0 ? ":" + std::to_string(pattern.column) : "") +
                          ", kernel " + pattern.location.kernel +
                          describe_origin(pattern.annotation, pattern.ranks)) +
                "\n";
        if (const std::string source = pattern.location.source(); !source.empty()) {
            text += "      " + paint("36", source) + "\n";
        }
        for (const std::string& fact : facts_of(pattern)) {
            text += "  " + fact + ".\n";
        }
        text += (advice.text.empty() ? "" : "  " + printable(advice.text) + "\n") + "\n";
    }
    for (const std::string& line : summary_of(results)) {
        text += printable(line) + "\n";
    }
    return text + (results.patterns.empty() ? "" : "The model: " + model_text() + "\n");
}

std::string csv_report(const Results& results) {
    std::string text =
        "id,file,line,column,kernel,access,buffer,memory,element_bytes,count,"
        "footprint_bytes,items_class,items_stride,iterations_class,iterations_stride,"
        "cache_line_use,bank_conflict_ways,fetched_bytes,wasted_bytes,sampled,pattern,"
        "advice,annotation,ranks,source\r\n";
    for (const Pattern& pattern : results.patterns) {
        const Measures& measures = pattern.measures;
        const auto stride = [&](const Strides& strides) {
            const std::optional<double> step = stride_of(strides, pattern);
            return strides.total() == 0 ? ","
                                        : fmt::format("{},{}", name_of(strides.commonest()),
                                                      step ? fmt::format("{:.10g}", *step) : "");
        };
        const Location& at = pattern.location;
        const Advice advice = advise(pattern);
        text += fmt::format(
            "{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{}\r\n",
            id_of(results, pattern), csv_field(at.place.file), at.place.line, pattern.column,
            csv_field(at.kernel), name_of(pattern.kind), csv_field(pattern.buffer),
            name_of(pattern.space), pattern.bytes, measures.accesses, measures.footprint,
            stride(measures.across_items), stride(measures.across_iterations),
            pattern.space == MemorySpace::local ? fmt::format(",{:.4g}", average_ways(measures))
                                                : fmt::format("{:.4g},", line_use(measures)),
            measures.fetched, measures.wasted, measures.sampled_launches > 0, advice.pattern,
            csv_field(advice.text), csv_field(pattern.annotation),
            csv_field(format_ranks(pattern.ranks)), csv_field(at.source()));
    }
    return text;
}

} // namespace offload::client::patterns
