#include "gdb-plugin/executor/memory/buffer.h"

#include "gdb-plugin/executor/values/layouts.h"

#include <fmt/core.h>
#include <span>

namespace offload::plugin {

std::string Buffer::describe() const {
    if (extent.address == 0 || extent.size == 0) {
        return extent.address == 0 ? "null" : "a pointer to memory that is no buffer's";
    }
    if (image) {
        Strings lengths;
        for (const int64_t length : std::span(image->size).first(image->dimensions)) {
            lengths.push_back(std::to_string(length));
        }
        return fmt::format("{}{} image of {}, {}",
                           image->layers > 0 ? count_of(image->layers, "layer") + " of a " : "",
                           join(lengths, "x"), elements.name, count_of(extent.size, "byte"));
    }
    return fmt::format("{} x {}, {}{}", extent.size / elements.bytes, elements.name,
                       count_of(extent.size, "byte"), local ? ", local" : "");
}

std::string Buffer::read(uint64_t offset, uint64_t size) const {
    return fetch ? fetch(offset, size) : gdb::read_memory(extent.address + offset, size);
}

Elements elements_of_type(const gdb::ValueType& type) {
    if (type.size() == 0 || type.name() == "void") {
        return {};
    }
    gdb::ValueType inner = type;
    while (true) {
        if (const std::optional<VectorLayout> vector = VectorLayout::of(inner)) {
            inner = vector->element;
        } else if (inner.kind() == gdb::ValueType::Kind::array) {
            inner = inner.target();
        } else {
            break;
        }
    }
    std::string name = type.name();
    for (const auto& [long_form, short_form] : {std::pair{"sycl::_V1::", "sycl::"},
                                                {"sycl::detail::half_impl::", ""},
                                                {"sycl::ext::oneapi::bfloat16", "bfloat16"},
                                                {"_Float16", "half"},
                                                {"__bf16", "bfloat16"}}) {
        name = replace_all(name, long_form, short_form);
    }
    return {name, type.size(), scalar_of(inner), narrowness_of(inner) == Narrow::bfloat16};
}

Elements elements_of_parameter(const Parameter& parameter, uint64_t code) {
    if (parameter.element_bytes == 0) {
        return {};
    }
    Elements elements;
    if (const auto plain = Elements::named(parameter.element_type)) {
        elements = *plain;
    } else if (const auto type = gdb::ValueType::named(parameter.element_type, code)) {
        elements = elements_of_type(*type);
    }
    // The name may belong to another type as well.
    if (elements.bytes != parameter.element_bytes) {
        elements = {.bytes = parameter.element_bytes};
    }
    elements.name = parameter.element_type;
    return elements;
}

} // namespace offload::plugin
