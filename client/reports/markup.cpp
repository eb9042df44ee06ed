#include "client/reports/markup.h"

#include "server/common/findings/json.h"
#include "server/common/locations.h"

#include <sstream>

namespace offload::client {

namespace {

/// XML allows neither control characters nor bytes that are not UTF-8.
std::string legal(const std::string& text) {
    return printable(nlohmann::json::parse(json_text(text)).get<std::string>());
}

} // namespace

pugi::xml_node add(pugi::xml_node parent, const char* name, Attributes attributes,
                   const std::string& text) {
    pugi::xml_node node = parent.append_child(name);
    for (const auto& [key, value] : attributes) {
        node.append_attribute(key) = legal(value).c_str();
    }
    if (!text.empty()) {
        node.text() = legal(text).c_str();
    }
    return node;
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
