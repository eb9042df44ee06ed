#include "server/contracts/json.h"

#include "server/base/error.h"

namespace offload {

namespace {

template <typename Value> void put(Json& json, const char* key, const std::optional<Value>& value) {
    if (value) {
        json[key] = *value;
    }
}

template <typename Value>
void take(const Json& json, const char* key, std::optional<Value>& value) {
    if (json.contains(key)) {
        value = json.at(key).get<Value>();
    }
}

} // namespace

void to_json(Json& json, const Place& place) {
    json = {{"file", place.file}, {"line", place.line}, {"function", place.function}};
}

void from_json(const Json& json, Place& place) {
    place = {json.at("file"), json.at("line"), json.at("function")};
}

void to_json(Json& json, const Location& location) {
    json = location.place;
    json["role"] = location.role;
    json["kernel"] = location.kernel;
    put(json, "work_item", location.work_item);
    json["callers"] = location.callers;
    json["source"] = location.source();
    json["context"] = {{"line", location.context_line}, {"text", location.context}};
    json["is_creation"] = location.is_creation;
    json["is_read"] = location.is_read;
    if (!location.callee.empty()) {
        json["callee"] = location.callee;
    }
}

void from_json(const Json& json, Location& location) {
    json.get_to(location.place);
    json.at("role").get_to(location.role);
    json.at("kernel").get_to(location.kernel);
    take(json, "work_item", location.work_item);
    json.at("callers").get_to(location.callers);
    json.at("context").at("line").get_to(location.context_line);
    json.at("context").at("text").get_to(location.context);
    // Earlier releases did not store these fields. Their wording can no longer change.
    location.is_creation = json.contains("is_creation") ? json.at("is_creation").get<bool>()
                                                        : location.role.ends_with(" created");
    location.is_read = json.value("is_read", location.role == "read");
    location.callee = json.value("callee", "");
}

void to_json(Json& json, const BufferFacts& buffer) {
    json = {{"name", buffer.name}, {"size", buffer.size}};
    put(json, "offset", buffer.offset);
    put(json, "index", buffer.index);
}

void from_json(const Json& json, BufferFacts& buffer) {
    buffer = {json.at("name"), json.at("size")};
    take(json, "offset", buffer.offset);
    take(json, "index", buffer.index);
}

void to_json(Json& json, const Finding& finding) {
    json = {{"id", finding.id},           {"kind", about(finding.kind).name},
            {"message", finding.message}, {"advice", finding.advice},
            {"kernel", finding.kernel},   {"launch", finding.launch},
            {"count", finding.count},     {"locations", finding.locations}};
    put(json, "buffer", finding.buffer);
    if (!finding.build_options.empty()) {
        json["build_options"] = finding.build_options;
    }
    if (!finding.host_stack.empty()) {
        json["host_stack"] = finding.host_stack;
    }
    if (!finding.annotation.empty()) {
        json["annotation"] = finding.annotation;
    }
    if (!finding.ranks.empty()) {
        json["ranks"] = finding.ranks;
    }
}

void from_json(const Json& json, Finding& finding) {
    const std::string kind = json.at("kind");
    if (!kind_named(kind)) {
        throw Error("a finding is of the unknown kind " + kind);
    }
    finding = {json.at("id"),     *kind_named(kind), json.at("message"), json.at("advice"),
               json.at("kernel"), json.at("launch"), json.at("count")};
    json.at("locations").get_to(finding.locations);
    take(json, "buffer", finding.buffer);
    finding.build_options = json.value("build_options", "");
    finding.host_stack = json.value("host_stack", std::vector<Place>());
    finding.annotation = json.value("annotation", "");
}

Json description_of(const Pattern& pattern) {
    return {{"location", pattern.location},
            {"column", pattern.column},
            {"kind", pattern.kind},
            {"bytes", pattern.bytes},
            {"member", pattern.is_member},
            {"indirect", pattern.is_indirect},
            {"buffer", pattern.buffer},
            {"space", pattern.space},
            {"annotation", pattern.annotation}};
}

Pattern pattern_from(const Json& description) {
    Pattern pattern{
        description.at("location"), description.at("column"), description.at("kind"),
        description.at("bytes"),    description.at("member"), description.at("indirect"),
        description.at("buffer"),   description.at("space"),  description.at("annotation")};
    if (pattern.kind > AccessKind::atomic || pattern.space > MemorySpace::constant ||
        pattern.bytes == 0) {
        throw Error("an access is of an unknown kind");
    }
    return pattern;
}

Json parse_record(std::string_view text) {
    Json record = Json::parse(text, nullptr, false);
    for (std::vector<const Json*> pending{&record}; !pending.empty();) {
        const Json& value = *pending.back();
        pending.pop_back();
        if (value.is_number_float()) {
            return Json::value_t::discarded;
        }
        for (auto part = value.begin(); value.is_structured() && part != value.end(); ++part) {
            pending.push_back(&*part);
        }
    }
    return record;
}

std::string json_text(const Json& json, int indent) {
    return json.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string as_utf8(const std::string& text) {
    return Json::parse(json_text(text));
}

} // namespace offload
