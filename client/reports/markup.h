// What the XML and HTML reports of `check` and `access` share.
#pragma once

#include "client/results/results.h"

#include <pugixml.hpp>

#include <initializer_list>
#include <string>

namespace offload::client {

using Attributes = std::initializer_list<std::pair<const char*, std::string>>;

/// Adds an element. The text and the attributes are escaped, so they cannot become markup.
pugi::xml_node add(pugi::xml_node parent, const char* name, Attributes attributes = {},
                   const std::string& text = {});
void set_attribute(pugi::xml_node node, const char* name, const std::string& value);
/// The root of an XML report, with its launches and notes.
pugi::xml_node add_summary(pugi::xml_document& document, const char* name, const Results& results);
/// The top of an HTML report.
pugi::xml_node add_header(pugi::xml_document& body, const std::string& name,
                          const Results& results);
std::string xml_text(const pugi::xml_document& document);
/// Puts `body` in the page that has the styles and the script.
std::string html_page(const pugi::xml_document& body);

} // namespace offload::client
