#include "server/compare/output.h"

#include <cstring>

namespace offload::compare {

void Output::for_each_change(const Bytes& other,
                             const std::function<uint64_t(uint64_t)>& visit) const {
    constexpr uint64_t piece = 256;
    for (uint64_t offset = 0; offset < other.size();) {
        const uint64_t end = std::min<uint64_t>(offset + piece, other.size());
        if (std::memcmp(memory + offset, &other[offset], end - offset) == 0) {
            offset = end;
        }
        while (offset < end) {
            offset = memory[offset] == other[offset] ? offset + 1 : visit(offset);
        }
    }
}

void Output::put(const Bytes& contents) const {
    if (!is_shared_with_host) {
        std::ranges::copy(contents, memory);
        return;
    }
    for_each_change(contents, [&](uint64_t offset) {
        if (was_written_by_a_run(offset)) {
            memory[offset] = contents[offset];
        }
        return offset + 1;
    });
}

void Output::add_run(std::shared_ptr<engine::Storage> storage, engine::Stamp since) {
    runs_.emplace_back(std::move(storage), since);
}

bool Output::was_written_by_a_run(uint64_t offset) const {
    return std::ranges::any_of(runs_, [&](const auto& run) {
        const auto use = run.first->history().coverage({offset, offset + 1}, run.second);
        return use.some_written || use.some_atomic;
    });
}

const Output::Pointer* Output::pointer_to(uint64_t offset) const {
    const Pointer* nearest = nullptr;
    for (const Pointer& pointer : pointers) {
        if (offset - pointer.offset < pointer.size &&
            (nearest == nullptr || pointer.offset >= nearest->offset)) {
            nearest = &pointer;
        }
    }
    return nearest;
}

const Output::View* Output::view_of(uint64_t offset) const {
    const auto found = std::ranges::find_if(
        views, [&](const View& view) { return offset - view.offset < view.buffer->size; });
    return found != views.end() ? &*found : nullptr;
}

std::optional<Output::Writer> Output::writer_of(uint64_t offset,
                                                const engine::Command& launch) const {
    const View* view = view_of(offset);
    if (view == nullptr) {
        return std::nullopt;
    }
    const uint64_t stored = view->buffer->offset + offset - view->offset;
    const auto access = view->buffer->storage->history().find_conflict(
        {stored, stored + 1}, false,
        [&](engine::Stamp stamp) { return stamp >= launch.first_epoch; });
    return access ? std::optional<Writer>({*access, view}) : std::nullopt;
}

Number Output::number_at(uint64_t offset, const engine::Command& launch) const {
    if (image) {
        return Number::in_image(*image, offset);
    }
    const Pointer* pointer = pointer_to(offset);
    const uint32_t declared = pointer != nullptr ? pointer->parameter->element_bytes : 0;
    const bool is_declared = declared != 0 && !pointer->parameter->element_parts.empty();
    // Libraries often declare a buffer as bytes, and cast it to what they really store.
    const auto writer = declared == 1 || !is_declared ? writer_of(offset, launch) : std::nullopt;
    const bool has_small_writes =
        writer && writer->view->buffer->storage->history().is_split(writer->access.offset / 4);
    Number number;
    if (!is_declared || (writer && !has_small_writes)) {
        const uint32_t indexed =
            writer ? launch.manifest->sites.at(engine::site_of(writer->access.stamp)).element_bytes
                   : 0;
        number.bytes = has_small_writes ? (indexed == 2 ? 2 : 1) : (indexed == 8 ? 8 : 4);
        number.offset = offset - (offset % number.bytes);
    } else {
        const uint64_t inside = (offset - pointer->offset) % declared;
        number = {offset, 1, Number::Kind::padding};
        for (const ElementPart& part : pointer->parameter->element_parts) {
            if (inside - part.offset < part.number.bytes) {
                number = {offset - inside + part.offset, part.number.bytes,
                          Number::kind_of(part.number)};
            }
        }
    }
    return number.offset + number.bytes <= input.size() ? number : Number{offset};
}

bool Output::is_unwritten(uint64_t offset) const {
    const View* view = view_of(offset);
    return view != nullptr &&
           view->buffer->storage->shadow.codes()[view->buffer->offset + offset - view->offset] !=
               shadow::written;
}

} // namespace offload::compare
