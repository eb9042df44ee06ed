#include "client/reports/markup.h"
#include "client/reports/reports.h"

namespace offload::client {

namespace {

using std::to_string;

void add_finding_element(pugi::xml_node parent, const Finding& finding, const char* state) {
    const pugi::xml_node node = add(parent, "finding",
                                    {{"id", finding.id},
                                     {"kind", about(finding.kind).name},
                                     {"state", state},
                                     {"count", to_string(finding.count)},
                                     {"kernel", finding.kernel},
                                     {"launch", to_string(finding.launch)},
                                     {"annotation", finding.annotation},
                                     {"ranks", format_ranks(finding.ranks)}});
    add(node, "message", {}, finding.message);
    add(node, "advice", {}, finding.advice);
    if (const auto& buffer = finding.buffer) {
        pugi::xml_node facts =
            add(node, "buffer", {{"name", buffer->name}, {"size", to_string(buffer->size)}});
        if (buffer->index) {
            facts.append_attribute("index") = *buffer->index;
        }
    }
    for (const Location& at : finding.locations) {
        pugi::xml_node location = add(node, "location",
                                      {{"role", at.role},
                                       {"file", at.place.file},
                                       {"line", to_string(at.place.line)},
                                       {"function", at.place.function}},
                                      at.source());
        if (at.work_item) {
            location.append_attribute("work_item") = format_id(*at.work_item).c_str();
        }
    }
    if (!finding.build_options.empty()) {
        add(node, "build_options", {}, finding.build_options);
    }
    const pugi::xml_node stack = finding.host_stack.empty() ? node : add(node, "host_stack");
    for (const Place& call : finding.host_stack) {
        add(stack, "call",
            {{"file", call.file}, {"line", to_string(call.line)}, {"function", call.function}});
    }
}

} // namespace

std::string xml_report(const Results& results) {
    pugi::xml_document document;
    const pugi::xml_node root = add_summary(document, "check", results);
    const pugi::xml_node list = add(root, "findings");
    for (const auto& [state, findings] : lists_of(results)) {
        for (const Finding& finding : *findings) {
            add_finding_element(list, finding, state);
        }
    }
    return xml_text(document);
}

} // namespace offload::client
