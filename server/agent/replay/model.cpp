#include "server/agent/replay/model.h"

#include "server/agent/host_model/model.h"
#include "server/agent/session/analysis.h"
#include "server/agent/session/known_lines.h"
#include "server/agent/session/log.h"
#include "server/contracts/check_interface.h"
#include "server/engine/executor/pixel.h"

namespace offload::agent::replay {

namespace {

using capture::MemoryObject;

/// The replay's own context is null. Memory of another context has this variable's address as its.
constexpr char other_context = 0;

/// Sets the shadow's codes from a block's marks. Each code stands for `width` bytes.
void restore_shadow(engine::Shadow& restored, const capture::Reader& file, size_t block,
                    uint64_t width) {
    if (const Capturing& asked = analysis().capturing; asked.only_guards && !asked.saves_any()) {
        return;
    }
    file.read_unwritten(block, [&](uint64_t offset, std::span<const std::byte> marks) {
        uint8_t* codes = restored.codes();
        for (const std::byte mark : marks) {
            if (mark != capture::mark::written) {
                codes[offset / width] =
                    mark == capture::mark::unwritten ? shadow::unwritten : shadow::copied;
            }
            ++offset;
        }
    });
}

std::shared_ptr<Storage> restore_storage(const capture::Reader& file, size_t block) {
    const capture::CapturedBlock& captured = file.capture().blocks[block];
    if (!captured.has_contents() || captured.block.image) {
        return nullptr;
    }
    auto storage = std::make_shared<Storage>(captured.block.size, true);
    storage->had_pattern = captured.unwritten_is_inferred;
    restore_shadow(storage->shadow, file, block, 1);
    return storage;
}

std::shared_ptr<engine::Pixels> restore_pixels(const capture::Reader& file, size_t block) {
    const capture::CapturedBlock& captured = file.capture().blocks[block];
    if (!captured.block.image || captured.unwritten == 0) {
        return nullptr;
    }
    const ImageShape& image = *captured.block.image;
    const uint64_t width = engine::PixelFormat(image.channel_order, image.channel_type).bytes();
    // Only the host's commands need the image's shape, and a replay has none.
    auto pixels = std::make_shared<engine::Pixels>(Size3{captured.block.size / width, 1, 1});
    pixels->mark_all_written();
    restore_shadow(pixels->shadow, file, block, width);
    return pixels;
}

BufferPointer restore_buffer(const MemoryObject& object, const capture::Capture& capture) {
    using Kind = MemoryObject::Kind;
    static const std::map<Kind, Buffer::Kind> kinds{
        {Kind::buffer, Buffer::Kind::buffer}, {Kind::sub_buffer, Buffer::Kind::sub_buffer},
        {Kind::image, Buffer::Kind::image},   {Kind::device, Buffer::Kind::device},
        {Kind::coarse, Buffer::Kind::coarse}, {Kind::shared, Buffer::Kind::shared}};
    const bool is_foreign = object.defect == MemoryObject::Defect::foreign;
    const BufferPointer buffer =
        new_buffer(kinds.at(object.kind), is_foreign ? &other_context : nullptr, object.size);
    buffer->readable = object.readable;
    buffer->writable = object.writable;
    buffer->may_leak = true;
    buffer->created = stack_at(object.created, capture);
    if (object.defect == MemoryObject::Defect::freed) {
        buffer->freed = stack_at(object.freed, capture);
    }
    // The checks let a kernel reach shared memory that it was not told about.
    if (object.defect == MemoryObject::Defect::undeclared && object.kind == Kind::shared) {
        buffer->kind = Buffer::Kind::device;
    }
    return buffer;
}

} // namespace

HostStack stack_at(std::optional<uint32_t> index, const capture::Capture& capture) {
    const capture::HostLine line = index && *index < capture.host_lines.size()
                                       ? capture.host_lines[*index]
                                       : capture::HostLine{};
    Location location{.place = line.place, .context = {line.text}, .context_line = line.place.line};
    if (line.place.file.empty() && line.place.function.empty()) {
        location.place.function = capture.executable;
    }
    return stack_for_line(std::move(location));
}

Bindings restore_model(const capture::Reader& file) {
    const capture::Capture& capture = file.capture();
    if (!capture.knows_unwritten && looks_for(FindingKind::uninitialized_read)) {
        note("the capture was made with no memory checks, so all of its buffers count as written. "
             "To keep what is unwritten, use `gdb-offload capture`, or --check with gdb.");
    }
    const auto model = lock_host_model();
    model->launches = capture.launch_number - 1;
    Bindings bindings{.shares_host_memory = false};
    std::vector<std::shared_ptr<Storage>> storages;
    std::vector<std::shared_ptr<engine::Pixels>> pixels;
    for (const capture::CapturedBlock& captured : capture.blocks) {
        pixels.push_back(restore_pixels(file, storages.size()));
        storages.push_back(restore_storage(file, storages.size()));
        if (!captured.allocation) {
            continue;
        }
        const BufferPointer allocation = restore_buffer(*captured.allocation, capture);
        allocation->address = captured.block.address;
        allocation->storage = storages.back();
        model->memory.allocations[allocation->address] = allocation;
        if (captured.has_contents()) {
            bindings.declared.push_back(allocation->address);
        }
    }
    for (const auto& [name, argument, object, is_variable] : capture.arguments) {
        BufferPointer& buffer = bindings.buffers.emplace_back();
        const Block* block = argument.kind == Argument::Kind::block
                                 ? &capture.blocks[argument.block].block
                                 : nullptr;
        // The checks find an allocation by its address.
        if (block != nullptr && block->address == 0 && !block->image) {
            buffer = restore_buffer(
                object.value_or(MemoryObject{.size = argument.size, .writable = block->writable}),
                capture);
            buffer->storage = storages[argument.block];
            buffer->offset = argument.offset;
        } else if (object && block != nullptr) {
            const BufferPointer image = restore_buffer(*object, capture);
            image->pixels = pixels[argument.block];
            bindings.images[bindings.buffers.size() - 1] = image;
        } else if (object) {
            buffer = restore_buffer(*object, capture);
        }
    }
    return bindings;
}

} // namespace offload::agent::replay
