#include "client/patterns/advice.h"
#include "client/patterns/reports.h"
#include "client/reports/markup.h"

#include <algorithm>
#include <fmt/core.h>
#include <span>

namespace offload::client::patterns {

namespace {

using std::to_string;

constexpr uint64_t cell = 4;
constexpr uint64_t max_rows = 32;

void add_box(pugi::xml_node picture, const char* style, uint64_t x, uint64_t y, uint64_t width) {
    add(picture, "rect",
        {{"class", style},
         {"x", to_string(x)},
         {"y", to_string(y * (cell + 1))},
         {"width", to_string(width)},
         {"height", to_string(cell)}});
}

/// Draws one request, with a row for each cache line that it fetches or for each pass that it makes
/// over the banks.
void add_picture(pugi::xml_node card, const Pattern& pattern) {
    const bool local = pattern.space == MemorySpace::local;
    const uint64_t unit = local ? bank_bytes : 1;
    const uint64_t columns = local ? bank_count : cache_line_bytes;
    const uint64_t scale = cell * cache_line_bytes / columns;
    const Sample& sample = pattern.measures.sample;
    std::set<uint64_t> touched;
    for (const uint64_t offset :
         std::span(sample.offsets).first(std::min<size_t>(sample.lanes, sample.offsets.size()))) {
        for (uint64_t byte = 0;
             byte < std::min<uint64_t>(pattern.bytes, max_rows * cache_line_bytes); ++byte) {
            touched.insert((offset + byte) / unit);
        }
    }
    std::map<uint64_t, std::set<uint64_t>> rows;
    std::map<uint64_t, uint64_t> placed;
    for (const uint64_t at : touched) {
        const uint64_t row = local ? placed[at % columns]++
                                   : placed.try_emplace(at / columns, placed.size()).first->second;
        rows[row].insert(at % columns);
    }
    const pugi::xml_node figure = add(card, "figure");
    const std::string caption =
        fmt::format("One request by {}: {}", count_of(sample.lanes, "work-item"),
                    local ? count_of(rows.size(), "pass", "passes") + " over the banks"
                          : count_of(rows.size(), "cache line"));
    const pugi::xml_node picture =
        add(figure, "svg",
            {{"role", "img"},
             {"aria-label", caption},
             {"width", to_string(columns * scale)},
             {"height", to_string(std::min<uint64_t>(rows.size(), max_rows) * (cell + 1))}});
    for (const auto& [row, used] : rows) {
        if (row == max_rows) {
            break;
        }
        add_box(picture, "fetched", 0, row, columns * scale);
        for (auto column = used.begin(); column != used.end();) {
            const uint64_t first = *column;
            uint64_t end = first;
            for (; column != used.end() && *column == end; ++column) {
                ++end;
            }
            add_box(picture, "used", first * scale, row, (end - first) * scale);
        }
    }
    add(figure, "figcaption", {}, caption);
}

void add_card(pugi::xml_node parent, const std::string& id, const Pattern& pattern) {
    const Advice advice = advise(pattern);
    const Location& at = pattern.location;
    const pugi::xml_node card =
        add(parent, "article",
            {{"id", id},
             {"data-kernel", at.kernel},
             {"data-buffer", pattern.buffer},
             {"data-pattern", advice.pattern.empty() ? "(none)" : advice.pattern}});
    const pugi::xml_node heading = add(card, "h2");
    add(heading, "span", {{"class", advice.text.empty() ? "" : "kind"}},
        id + " " + title_of(pattern));
    add(heading, "span", {},
        describe(at.place) + ", kernel " + at.kernel +
            describe_origin(pattern.annotation, pattern.ranks));
    add(add(card, "div", {{"class", "source"}}), "code", {{"data-line", to_string(at.place.line)}},
        at.source());
    const pugi::xml_node body = add(card, "div", {{"class", "beside"}});
    const pugi::xml_node list = add(body, "ul");
    for (const std::string& fact : facts_of(pattern)) {
        add(list, "li", {}, fact);
    }
    add_picture(body, pattern);
    if (!advice.text.empty()) {
        add(card, "p", {{"class", "advice"}}, advice.text);
    }
}

/// Lists the source lines that the results hold for each file, with each line's accesses below it.
void add_listings(pugi::xml_node parent, const Results& results) {
    struct Line {
        std::string text;
        std::vector<const Pattern*> patterns;
    };
    std::map<std::string, std::map<uint32_t, Line>> files;
    for (const Pattern& pattern : results.patterns) {
        const Location& at = pattern.location;
        for (uint32_t index = 0; index < at.context.size(); ++index) {
            Line& line = files[at.place.file][at.context_line + index];
            line.text = at.context[index];
            if (at.context_line + index == at.place.line) {
                line.patterns.push_back(&pattern);
            }
        }
    }
    for (const auto& [file, lines] : files) {
        add(parent, "h2", {}, file);
        pugi::xml_node listing;
        for (const auto& [number, line] : lines) {
            if (!lines.contains(number - 1)) {
                listing = add(parent, "div", {{"class", "source"}});
            }
            add(listing, "code", {{"data-line", to_string(number)}}, line.text);
            for (const Pattern* pattern : line.patterns) {
                const std::string id = id_of(results, *pattern);
                const std::string stride = describe(pattern->measures.across_items, *pattern);
                add(listing, "a",
                    {{"href", "#" + id}, {"class", advise(*pattern).text.empty() ? "" : "here"}},
                    id + " " + title_of(*pattern) + ": " + (stride.empty() ? "" : stride + ". ") +
                        facts_of(*pattern).at(1));
            }
        }
    }
}

} // namespace

std::string html_report(const Results& results) {
    pugi::xml_document body;
    add(add_header(body, "access", results), "p", {{"class", "comment"}},
        "The model: " + model_text());
    const pugi::xml_node main = add(body, "main", {{"data-filters", "kernel buffer pattern"}});
    for (const Pattern& pattern : results.patterns) {
        add_card(main, id_of(results, pattern), pattern);
    }
    add_listings(add(body, "section"), results);
    return html_page(body);
}

} // namespace offload::client::patterns
