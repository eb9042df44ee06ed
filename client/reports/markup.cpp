#include "client/reports/markup.h"

#include "client/reports/reports.h"
#include "server/contracts/json.h"
#include "server/contracts/locations.h"

#include <sstream>

namespace offload::client {

namespace {

/// XML allows neither control characters nor bytes that are not UTF-8.
std::string valid_xml_text(const std::string& text) {
    return printable(as_utf8(text));
}

} // namespace

void set_attribute(pugi::xml_node node, const char* name, const std::string& value) {
    node.append_attribute(name) = valid_xml_text(value).c_str();
}

pugi::xml_node add(pugi::xml_node parent, const char* name, Attributes attributes,
                   const std::string& text) {
    pugi::xml_node node = parent.append_child(name);
    for (const auto& [key, value] : attributes) {
        set_attribute(node, key, value);
    }
    if (!text.empty()) {
        node.text() = valid_xml_text(text).c_str();
    }
    return node;
}

pugi::xml_node add_summary(pugi::xml_document& document, const char* name, const Results& results) {
    const pugi::xml_node root = add(
        document, name, {{"schema", "1"}, {"complete", results.is_complete() ? "true" : "false"}});
    const pugi::xml_node launches = add(root, "launches",
                                        {{"checked", std::to_string(results.checked)},
                                         {"skipped", std::to_string(results.skipped)},
                                         {"unselected", std::to_string(results.unselected)},
                                         {"paused", std::to_string(results.paused)},
                                         {"sampled", std::to_string(results.sampled)}});
    for (const Skipped& skipped : results.skipped_kernels) {
        add(launches, "not_checked",
            {{"kernel", skipped.kernel}, {"count", std::to_string(skipped.count)}}, skipped.reason);
    }
    for (const std::string& note : results.notes) {
        add(root, "note", {}, note);
    }
    return root;
}

pugi::xml_node add_header(pugi::xml_document& body, const std::string& name,
                          const Results& results) {
    const pugi::xml_node header = add(body, "header");
    add(header, "h1", {}, "gdb-offload " + name);
    Strings command;
    std::ranges::transform(results.record.command, std::back_inserter(command), shell_quote);
    add(header, "p", {{"class", "command"}}, join(command, " "));
    for (const std::string& line : summary_of(results)) {
        add(header, "p", {}, line);
    }
    return header;
}

std::string xml_text(const pugi::xml_document& document) {
    std::ostringstream text;
    document.save(text, "  ");
    return text.str();
}

std::string html_page(const pugi::xml_document& body) {
    std::ostringstream text;
    body.save(text, "",
              pugi::format_raw | pugi::format_no_declaration | pugi::format_no_empty_element_tags);
    return replace_all(read_file(helper_path("report.html")), "<!-- report -->", text.str());
}

} // namespace offload::client
