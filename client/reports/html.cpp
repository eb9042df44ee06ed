#include "client/reports/markup.h"
#include "client/reports/reports.h"

namespace offload::client {

namespace {

void add_location(pugi::xml_node card, const Location& at, const Finding& finding) {
    std::string title = at.role + " at " + describe(at.place);
    title += at.work_item ? " by work-item " + format_id(*at.work_item) : "";
    title += !at.kernel.empty() && at.kernel != finding.kernel ? " in kernel " + at.kernel : "";
    for (const Place& caller : at.callers) {
        title += ", from " + describe(caller);
    }
    add(card, "h3", {}, title);
    if (at.context.empty()) {
        return;
    }
    const pugi::xml_node listing = add(card, "div", {{"class", "source"}});
    uint32_t number = at.context_line;
    for (const std::string& line : at.context) {
        add(listing, "code",
            {{"data-line", std::to_string(number)},
             {"class", number == at.place.line ? "here" : ""}},
            line);
        ++number;
    }
}

void add_circumstances(pugi::xml_node card, const Finding& finding) {
    if (!finding.build_options.empty()) {
        add(card, "h3", {}, "built with");
        add(card, "p", {{"class", "command"}}, finding.build_options);
    }
    if (!finding.host_stack.empty()) {
        add(card, "h3", {}, "the host's call stack");
        const pugi::xml_node list = add(card, "ol", {{"class", "command"}});
        for (const Place& call : finding.host_stack) {
            add(list, "li", {}, describe_call(call));
        }
    }
}

void add_finding(pugi::xml_node parent, const Finding& finding, const char* state) {
    const pugi::xml_node card =
        add(parent, "article",
            {{"id", finding.id},
             {"data-kind", about(finding.kind).name},
             {"data-kernel", finding.kernel.empty() ? "(host)" : finding.kernel},
             {"data-state", state}});
    const pugi::xml_node heading = add(card, "h2");
    add(heading, "span", {{"class", "kind"}}, finding.id + " " + about(finding.kind).name);
    std::string where = finding.locations.empty() ? "" : describe(finding.locations[0].place);
    where += finding.kernel.empty()
                 ? ""
                 : ", kernel " + finding.kernel + ", launch " + std::to_string(finding.launch);
    add(heading, "span", {}, where + describe_origin(finding.annotation, finding.ranks));
    add(heading, "span", {{"class", "count"}}, count_of(finding.count, "time") + ", " + state);
    add(card, "p", {}, finding.message);
    for (const Location& at : finding.locations) {
        add_location(card, at, finding);
    }
    add_circumstances(card, finding);
    add(card, "p", {{"class", "advice"}}, finding.advice);
}

} // namespace

std::string html_report(const Results& results) {
    pugi::xml_document body;
    add_header(body, "check", results);
    const pugi::xml_node main = add(body, "main", {{"data-filters", "kind kernel state"}});
    for (const auto& [state, findings] : lists_of(results)) {
        for (const Finding& finding : *findings) {
            add_finding(main, finding, state);
        }
    }
    return html_page(body);
}

} // namespace offload::client
