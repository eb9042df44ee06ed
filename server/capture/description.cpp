#include "server/capture/description.h"

#include "server/contracts/json.h"

#include <algorithm>
#include <charconv>

namespace offload::capture {

namespace {

using Texts = std::map<std::string, std::string>;

// The stored names of each enumeration. The file never holds an enumerator's number.

template <typename Enum> using EnumNames = std::vector<std::pair<Enum, std::string_view>>;

EnumNames<Language> names_of(Language /*type*/) {
    return {{Language::opencl_c, "opencl-c"}, {Language::spirv, "spir-v"}};
}

EnumNames<Processor> names_of(Processor /*type*/) {
    using enum Processor;
    return {{x86, "x86"},
            {x86_avx512, "x86-avx512"},
            {nvidia_gpu, "nvidia-gpu"},
            {amd_gpu, "amd-gpu"},
            {other, "other"}};
}

EnumNames<Argument::Kind> names_of(Argument::Kind /*type*/) {
    using enum Argument::Kind;
    return {{value, "value"}, {local_memory, "local-memory"}, {block, "block"}};
}

EnumNames<MemoryObject::Kind> names_of(MemoryObject::Kind /*type*/) {
    using enum MemoryObject::Kind;
    return {{buffer, "buffer"}, {sub_buffer, "sub-buffer"}, {image, "image"},
            {device, "device"}, {coarse, "coarse"},         {shared, "shared"}};
}

EnumNames<MemoryObject::Defect> names_of(MemoryObject::Defect /*type*/) {
    using enum MemoryObject::Defect;
    return {{none, "none"}, {freed, "freed"}, {foreign, "foreign"}, {undeclared, "undeclared"}};
}

EnumNames<Capture::Maker> names_of(Capture::Maker /*type*/) {
    using Maker = Capture::Maker;
    return {{Maker::capture, "capture"}, {Maker::check, "check"}, {Maker::gdb, "gdb"}};
}

// The stored fields of each structure. One list serves for writing and for reading. A field that
// an older file lacks keeps its default.

void fields(auto& field, HostLine& line) {
    field("file", line.place.file);
    field("line", line.place.line);
    field("function", line.place.function);
    field("text", line.text);
}

void fields(auto& field, MemoryObject& object) {
    field("kind", object.kind);
    field("size", object.size);
    field("readable", object.readable);
    field("writable", object.writable);
    field("defect", object.defect);
    field("created", object.created);
    field("freed", object.freed);
}

void fields(auto& field, ImageShape& image) {
    field("channel_order", image.channel_order);
    field("channel_type", image.channel_type);
    field("dimensions", image.dimensions);
    field("size", image.size);
    field("layers", image.layers);
}

void fields(auto& field, CapturedBlock& captured) {
    field("size", captured.block.size);
    field("writable", captured.block.writable);
    field("address", captured.block.address);
    field("image", captured.block.image);
    field("page_offset", captured.page_offset);
    field("allocation", captured.allocation);
    field("before", captured.before);
    field("unwritten", captured.unwritten);
    field("unwritten_is_inferred", captured.unwritten_is_inferred);
}

void fields(auto& field, CapturedArgument& captured) {
    field("name", captured.name);
    field("kind", captured.argument.kind);
    field.in_hexadecimal("value", captured.argument.bytes);
    field("block", captured.argument.block);
    field("offset", captured.argument.offset);
    field("size", captured.argument.size);
    field("buffer", captured.buffer);
    field("is_variable", captured.is_variable);
}

void fields(auto& field, Range& range) {
    field("dimensions", range.dimensions);
    field("global", range.global);
    field("local", range.local);
    field("offset", range.offset);
    field("sub_group_size", range.sub_group_size);
    field("sub_groups_by_row", range.sub_groups_by_row);
}

void fields(auto& field, DeviceTraits& device) {
    field("name", device.name);
    field("opencl_version", device.version);
    field("default_standard", device.default_standard);
    field("extensions", device.extensions);
    field("images", device.images);
    field("defined_macros", device.defined);
    field("undefined_macros", device.undefined);
    field("processor", device.processor);
    field("limits", device.limits);
    field("replacing_options", device.options.replacement);
    field("extra_build_options", device.options.for_building);
    field("extra_compile_options", device.options.for_compiling);
}

void fields(auto& field, Unit& unit) {
    field("language", unit.language);
    field.in_part("text", unit.text);
    field("options", unit.options);
    field.in_parts("headers", unit.headers);
    field("compiled_alone", unit.compiled_alone);
}

void fields(auto& field, Capture& capture) {
    field("made_by", capture.made_by);
    field("executable", capture.executable);
    field("launch_number", capture.launch_number);
    field("launched", capture.launched);
    field("host_lines", capture.host_lines);
    field("knows_unwritten", capture.knows_unwritten);
    field("kernel", capture.kernel);
    field("display_name", capture.display_name);
    field("range", capture.range);
    field("blocks", capture.blocks);
    field("arguments", capture.arguments);
    Recipe& recipe = capture.recipe;
    CarriedFiles& carried = recipe.carried ? *recipe.carried : recipe.carried.emplace();
    field("device", recipe.device);
    field("units", recipe.units);
    field("directory", recipe.directory);
    field("include_directories", carried.include_directories);
    field("sources", carried.sources);
    field("generated_sources", carried.generated);
    field.in_parts("files", carried.texts);
}

void fields(auto& field, Result::Change& change) {
    field("block", change.block);
    field("after", change.after);
}

void fields(auto& field, Result& result) {
    field("changes", result.changes);
}

template <typename Value>
concept IsOptional = requires(Value value) { value.has_value(); };
template <typename Value>
concept IsMap = requires { typename Value::mapped_type; };

std::string to_digits(std::string_view bytes) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string text;
    for (const unsigned char byte : bytes) {
        text += {digits[byte / 16], digits[byte % 16]};
    }
    return text;
}

std::string from_digits(std::string_view text) {
    std::string bytes;
    for (size_t at = 0; at < text.size(); at += 2) {
        const std::string_view pair = text.substr(at, 2);
        uint8_t byte = 0;
        if (std::from_chars(pair.begin(), pair.end(), byte, 16).ptr != pair.begin() + 2) {
            throw Damage("a value in it is not hexadecimal");
        }
        bytes += static_cast<char>(byte);
    }
    return bytes;
}

class FieldWriter {
public:
    explicit FieldWriter(const StoreText& store) : store_(store) {}

    void operator()(const char* name, auto& value) { object_[name] = convert(value); }
    void in_hexadecimal(const char* name, const std::string& bytes) {
        object_[name] = to_digits(bytes);
    }
    void in_part(const char* name, const std::string& text) { object_[name] = store_(text); }
    void in_parts(const char* name, const Texts& texts) {
        std::map<std::string, Part> parts;
        for (const auto& [key, text] : texts) {
            parts[key] = store_(text);
        }
        object_[name] = convert(parts);
    }

    template <typename Value> Json convert(Value& value) const {
        if constexpr (std::is_same_v<std::remove_const_t<Value>, std::string>) {
            // A JSON string must be UTF-8, and a path or an option need not be.
            return as_utf8(value) == value ? Json(value) : Json{{"hex", to_digits(value)}};
        } else if constexpr (std::is_enum_v<Value>) {
            const auto names = names_of(value);
            const auto found =
                std::ranges::find(names, value, &std::pair<Value, std::string_view>::first);
            return found != names.end() ? Json(found->second)
                                        : throw Error("the format has no word for a part of it");
        } else if constexpr (std::is_arithmetic_v<Value>) {
            return value;
        } else if constexpr (IsOptional<Value>) {
            return value ? convert(*value) : Json();
        } else if constexpr (std::ranges::range<Value>) {
            Json list = Json::array();
            for (auto& each : value) {
                if constexpr (IsMap<Value>) {
                    list.push_back(Json::array({convert(each.first), convert(each.second)}));
                } else {
                    list.push_back(convert(each));
                }
            }
            return list;
        } else {
            FieldWriter inner(store_);
            fields(inner, value);
            return std::move(inner.object_);
        }
    }

private:
    const StoreText& store_;
    Json object_ = Json::object();
};

class FieldReader {
public:
    FieldReader(const Json& object, const LoadText& load) : object_(object), load_(load) {
        expect(object.is_object());
    }

    void operator()(const char* name, auto& value) const {
        if (const auto found = object_.find(name); found != object_.end()) {
            convert(*found, value);
        }
    }
    void in_hexadecimal(const char* name, std::string& bytes) const {
        (*this)(name, bytes);
        bytes = from_digits(bytes);
    }
    void in_part(const char* name, std::string& text) const {
        Part part = 0;
        (*this)(name, part);
        text = load_(part);
    }
    void in_parts(const char* name, Texts& texts) const {
        std::map<std::string, Part> parts;
        (*this)(name, parts);
        for (const auto& [key, part] : parts) {
            texts[key] = load_(part);
        }
    }

private:
    static void expect(bool holds) {
        if (!holds) {
            throw Damage("a field of its description has an impossible value");
        }
    }

    template <typename Value> void convert_list(const Json& json, Value& list) const {
        constexpr size_t longest = size_t{1} << 17;
        expect(json.is_array() && json.size() <= longest);
        if constexpr (requires { list.resize(0); }) {
            list.resize(json.size());
        }
        expect(IsMap<Value> || list.size() == json.size());
        for (size_t index = 0; index < json.size(); ++index) {
            if constexpr (IsMap<Value>) {
                expect(json[index].is_array() && json[index].size() == 2);
                std::string key;
                convert(json[index][0], key);
                convert(json[index][1], list[key]);
            } else {
                convert(json[index], list[index]);
            }
        }
    }

    template <typename Value> void convert(const Json& json, Value& value) const {
        if constexpr (std::is_same_v<Value, std::string>) {
            if (json.is_string()) {
                value = json.get<std::string>();
            } else {
                expect(json.is_object() && json.contains("hex") && json.at("hex").is_string());
                value = from_digits(json.at("hex").get<std::string>());
            }
        } else if constexpr (std::is_enum_v<Value>) {
            const auto names = names_of(value);
            const auto found = std::ranges::find_if(
                names, [&](const auto& each) { return json == Json(each.second); });
            expect(found != names.end());
            value = found->first;
        } else if constexpr (std::is_same_v<Value, bool>) {
            expect(json.is_boolean());
            value = json.get<bool>();
        } else if constexpr (std::is_arithmetic_v<Value>) {
            expect(json.is_number_unsigned() && std::in_range<Value>(json.get<uint64_t>()));
            value = json.get<Value>();
        } else if constexpr (IsOptional<Value>) {
            if (!json.is_null()) {
                convert(json, value.emplace());
            }
        } else if constexpr (std::ranges::range<Value>) {
            convert_list(json, value);
        } else {
            const FieldReader inner(json, load_);
            fields(inner, value);
        }
    }

    const Json& object_;
    const LoadText& load_;
};

template <typename Value> Value parse_description(std::string_view text, const LoadText& load) {
    const Json json = parse_record(text);
    if (json.is_discarded()) {
        throw Damage("its description is not JSON");
    }
    Value value;
    const FieldReader reader(json, load);
    fields(reader, value);
    return value;
}

/// A description has a line to itself in what `zstdcat` prints.
std::string on_own_line(const Json& json) {
    return "\n" + json.dump() + "\n";
}

} // namespace

std::string to_description(Capture capture, const StoreText& store) {
    return on_own_line(FieldWriter(store).convert(capture));
}

std::string to_description(Result result) {
    const StoreText no_texts;
    return on_own_line(FieldWriter(no_texts).convert(result));
}

Capture capture_from(std::string_view description, const LoadText& load) {
    auto capture = parse_description<Capture>(description, load);
    validate(capture);
    return capture;
}

Result result_from(std::string_view description) {
    return parse_description<Result>(description, {});
}

} // namespace offload::capture
