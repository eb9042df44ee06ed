// The JSON and XML reports of `access`, which have the same fields.
#include "client/patterns/advice.h"
#include "client/patterns/reports.h"
#include "client/reports/json.h"
#include "client/reports/markup.h"

#include <cmath>

namespace offload::client::patterns {

namespace {

Json describe_strides(const Strides& strides, const Pattern& pattern) {
    if (strides.total() == 0) {
        return nullptr;
    }
    Json json{{"class", name_of(strides.commonest())}, {"stride", nullptr}};
    if (const std::optional<double> stride = stride_of(strides, pattern)) {
        json["stride"] =
            *stride == std::trunc(*stride) ? Json(static_cast<int64_t>(*stride)) : Json(*stride);
    }
    for (const StrideClass kind :
         {StrideClass::uniform, StrideClass::unit, StrideClass::constant, StrideClass::irregular}) {
        json["shares"][name_of(kind)] = strides.share(kind);
    }
    return json;
}

Json describe_site(const Results& results, const Pattern& pattern) {
    const Measures& measures = pattern.measures;
    const Advice advice = advise(pattern);
    Json site = pattern.location.place;
    site.update({{"id", id_of(results, pattern)},
                 {"column", pattern.column},
                 {"kernel", pattern.location.kernel},
                 {"source", pattern.location.source()},
                 {"access", name_of(pattern.kind)},
                 {"buffer", pattern.buffer},
                 {"memory", name_of(pattern.space)},
                 {"element_bytes", pattern.bytes},
                 {"count", measures.accesses},
                 {"launches", measures.launches},
                 {"sampled", measures.sampled_launches > 0},
                 {"footprint_bytes", measures.footprint},
                 {"across_items", describe_strides(measures.across_items, pattern)},
                 {"across_iterations", describe_strides(measures.across_iterations, pattern)},
                 {"fetched_bytes", measures.fetched},
                 {"wasted_bytes", measures.wasted},
                 {"pattern", advice.pattern},
                 {"advice", advice.text},
                 {"annotation", pattern.annotation},
                 {"ranks", pattern.ranks}});
    if (pattern.space == MemorySpace::local) {
        site["bank_conflicts"] = {{"average_ways", average_ways(measures)},
                                  {"worst_ways", measures.worst_ways}};
    } else {
        site["cache_line_use"] = line_use(measures);
    }
    return site;
}

/// Values become attributes, and objects become elements.
void add_fields(pugi::xml_node parent, const std::string& name, const Json& object) {
    const pugi::xml_node node = add(parent, name.c_str());
    for (const auto& [key, value] : object.items()) {
        if (value.is_object()) {
            add_fields(node, key, value);
        } else if (!value.is_null() && !value.is_array()) {
            set_attribute(node, key.c_str(),
                          value.is_string() ? value.get<std::string>() : value.dump());
        }
    }
}

} // namespace

std::string json_report(const Results& results) {
    Json report = json_summary(results);
    report["model"] = model_text();
    Json& sites = report["sites"] = Json::array();
    for (const Pattern& pattern : results.patterns) {
        sites.push_back(describe_site(results, pattern));
    }
    return json_text(report, 2);
}

std::string xml_report(const Results& results) {
    pugi::xml_document document;
    const pugi::xml_node root = add_summary(document, "access", results);
    add(root, "model", {}, model_text());
    const pugi::xml_node list = add(root, "sites");
    for (const Pattern& pattern : results.patterns) {
        Json site = describe_site(results, pattern);
        site["ranks"] = format_ranks(pattern.ranks);
        add_fields(list, "site", site);
    }
    return xml_text(document);
}

} // namespace offload::client::patterns
