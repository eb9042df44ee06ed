#include "server/agent/capturing/inventory.h"

#include "server/agent/page_watch/pages.h"
#include "server/agent/session/analysis.h"
#include "server/agent/session/debugger.h"
#include "server/agent/session/host_lines.h"
#include "server/agent/session/log.h"
#include "server/agent/session/program.h"
#include "server/capture/pointers.h"
#include "server/contracts/check_interface.h"

#include <algorithm>

namespace offload::agent {

namespace {

using capture::MemoryObject;

MemoryObject object_for(const Buffer& buffer, const Bindings& bindings) {
    using Kind = MemoryObject::Kind;
    static const std::map<Buffer::Kind, Kind> kinds{{Buffer::Kind::sub_buffer, Kind::sub_buffer},
                                                    {Buffer::Kind::image, Kind::image},
                                                    {Buffer::Kind::device, Kind::device},
                                                    {Buffer::Kind::coarse, Kind::coarse},
                                                    {Buffer::Kind::shared, Kind::shared}};
    MemoryObject object{kinds.contains(buffer.kind) ? kinds.at(buffer.kind) : Kind::buffer,
                        buffer.size, buffer.readable, buffer.writable};
    if (buffer.freed) {
        object.defect = MemoryObject::Defect::freed;
    } else if (buffer.context != bindings.context ||
               (buffer.device != nullptr && buffer.device != bindings.device)) {
        object.defect = MemoryObject::Defect::foreign;
    }
    return object;
}

/// Whether the API lets the kernel follow a stored pointer into the allocation.
bool may_follow_into(const Buffer& allocation, const Bindings& bindings) {
    return bindings.shares_host_memory || allocation.kind == Buffer::Kind::shared ||
           (bindings.reaches_any_device_memory && allocation.kind == Buffer::Kind::device);
}

/// Whether the host can read what is at the address without disturbing a GPU's driver.
bool is_within_reach(uintptr_t address, const Inventory::Allocations& allocations) {
    const auto after = allocations.upper_bound(address);
    return after == allocations.begin() ||
           std::prev(after)->second.kind == Allocation::Kind::shared ||
           page_watch::is_readable(address);
}

uint32_t add_host_line(capture::Capture& capture, const HostStack& stack) {
    Location location = host_location(stack, "");
    add_context(location);
    capture.host_lines.push_back({location.place, location.source()});
    return capture.host_lines.size() - 1;
}

void add_host_lines(capture::Capture& capture, std::optional<MemoryObject>& object,
                    const BufferPointer& buffer) {
    if (object && buffer) {
        object->created = add_host_line(capture, buffer->created);
        if (buffer->freed) {
            object->freed = add_host_line(capture, *buffer->freed);
        }
    }
}

/// The checker's codes also say which variable a copy came from, which only this module could tell.
void turn_codes_into_marks(std::span<std::byte> codes) {
    for (std::byte *at = codes.data(), *end = at + codes.size(); at != end; ++at) {
        const auto code = static_cast<uint8_t>(*at);
        *at = code == shadow::written || code == shadow::excused ? capture::mark::written
              : code == shadow::unwritten                        ? capture::mark::unwritten
                                                                 : capture::mark::copied;
    }
}

/// The checker has one code for each pixel, and a capture has one mark for each byte.
capture::Source marks_of_image(const std::shared_ptr<engine::Pixels>& pixels, uint64_t bytes) {
    return
        [pixels, width = bytes / volume(pixels->size)](uint64_t offset, std::span<std::byte> into) {
            const uint8_t* codes = pixels->shadow.codes();
            for (std::byte& mark : into) {
                mark = std::byte{codes[offset++ / width]};
            }
            turn_codes_into_marks(into);
        };
}

} // namespace

Inventory::Inventory(const Launch& launch, engine::Contents contents,
                     const engine::TrackedLaunch* tracked, const Allocations& allocations)
    : tracked_(tracked), kernel_(process_engine().kernel_of(launch)),
      capture_{.launch_number =
                   tracked != nullptr ? tracked->command->number : debugger::state().launches,
               .range = launch.range} {
    for (size_t index = 0; index < launch.blocks.size(); ++index) {
        const Block& block = launch.blocks[index];
        // A checked run pads an allocation at its start, and the launch's block includes that.
        const BufferPointer allocation =
            block.address != 0 && tracked != nullptr
                ? tracked->memory.allocation_at(block.address + block.size - 1)
                : nullptr;
        if (allocation && allocation->address >= block.address &&
            allocation->address < block.address + block.size) {
            add_allocation(allocation);
        } else {
            add_block(block, contents[index]);
        }
    }
    for (size_t index = 0; index < launch.arguments.size(); ++index) {
        add_argument(launch, index);
    }
    capture_.knows_unwritten = tracked != nullptr && looks_for(FindingKind::uninitialized_read);
    capture_.name_after(*kernel_.kernel);
    follow_pointers(allocations);
    for (size_t index = 0; index < known_.size(); ++index) {
        engine::Storage* storage = known_[index].storage.get();
        if (storage != nullptr && storage->host_view != nullptr) {
            storage->shadow.detect_host_writes({0, storage->size}, storage->host_view);
        }
        capture_.blocks[index].unwritten_is_inferred = storage != nullptr && storage->had_pattern;
    }
}

void Inventory::add_block(const Block& block, std::byte* bytes) {
    capture::CapturedBlock& captured = capture_.blocks.emplace_back(
        block, static_cast<uint32_t>(reinterpret_cast<uintptr_t>(bytes) % page_watch::page_size));
    if (block.address != 0) {
        captured.allocation = {MemoryObject::Kind::shared, block.size};
    }
    contents_.push_back(bytes);
    known_.emplace_back();
}

void Inventory::add_allocation(const BufferPointer& allocation) {
    add_block({.size = allocation->size, .address = allocation->address},
              reinterpret_cast<std::byte*>(allocation->address));
    capture_.blocks.back().allocation = object_for(*allocation, tracked_->bindings);
    known_.back() = {allocation,
                     capture_.blocks.back().has_contents() ? allocation->storage : nullptr};
}

void Inventory::add_pointed_to(const Span& span, const Allocations& allocations) {
    bool is_allowed = is_within_reach(span.begin, allocations);
    if (tracked_ != nullptr) {
        const BufferPointer& allocation = tracked_->memory.allocations.at(span.begin);
        add_allocation(allocation);
        is_allowed = is_allowed && may_follow_into(*allocation, tracked_->bindings);
    } else {
        add_block({.size = span.size(), .address = span.begin},
                  reinterpret_cast<std::byte*>(span.begin));
    }
    if (!is_allowed && capture_.blocks.back().has_contents()) {
        capture_.blocks.back().allocation->defect = MemoryObject::Defect::undeclared;
        known_.back().storage = nullptr;
    }
}

BufferPointer Inventory::bound_to(size_t parameter) const {
    if (tracked_ == nullptr) {
        return nullptr;
    }
    const Bindings& bindings = tracked_->bindings;
    if (const auto image = bindings.images.find(parameter);
        image != bindings.images.end() &&
        kernel_.kernel->parameters[parameter].kind == ParameterKind::image) {
        return image->second;
    }
    return parameter < bindings.buffers.size() ? bindings.buffers[parameter] : nullptr;
}

void Inventory::add_argument(const Launch& launch, size_t index) {
    const BufferPointer buffer = bound_to(index);
    capture::CapturedArgument& captured =
        capture_.arguments.emplace_back("", launch.arguments[index]);
    Argument& argument = captured.argument;
    if (argument.kind != Argument::Kind::block) {
        // The adapter has put a pointer to nowhere in the place of a buffer that is off limits.
        if (buffer &&
            object_for(*buffer, tracked_->bindings).defect != MemoryObject::Defect::none) {
            captured.buffer = object_for(*buffer, tracked_->bindings);
        }
        return;
    }
    const Block& block = capture_.blocks[argument.block].block;
    if (block.address != 0) {
        const uint64_t pointer = launch.blocks[argument.block].address + argument.offset;
        argument = pointer < block.address
                       ? Argument::of(pointer)
                       : Argument::in_block(argument.block, pointer - block.address,
                                            block.address + block.size - pointer);
    } else if (buffer && block.image) {
        captured.buffer = object_for(*buffer, tracked_->bindings);
        known_[argument.block].pixels = buffer->pixels;
    } else if (buffer && buffer->storage && buffer->size == argument.size &&
               buffer->offset >= argument.offset) {
        captured.buffer = object_for(*buffer, tracked_->bindings);
        if (buffer->is_allocation()) {
            captured.buffer->kind = MemoryObject::Kind::buffer;
        }
        const uint64_t start = buffer->offset - argument.offset;
        if (start + block.size <= buffer->storage->size) {
            known_[argument.block] = {nullptr, buffer->storage, start};
        }
    }
}

void Inventory::follow_pointers(const Allocations& allocations) {
    std::vector<Span> others;
    const auto consider = [&](uint64_t address, uint64_t size) {
        if (std::ranges::none_of(capture_.blocks, [&](const capture::CapturedBlock& captured) {
                return captured.block.address == address;
            })) {
            others.push_back({address, address + size});
        }
    };
    // Only the checker knows the allocations that have been freed.
    if (tracked_ != nullptr) {
        for (const auto& [address, allocation] : tracked_->memory.allocations) {
            consider(address, allocation->size);
        }
    } else {
        for (const auto& [address, allocation] : allocations) {
            consider(address, allocation.size);
        }
    }
    capture::PointerSearch search(others);
    const auto follow = [&](std::span<const std::byte> bytes, size_t step) {
        for (const size_t found : search.scan(bytes, step)) {
            add_pointed_to(others[found], allocations);
        }
    };
    for (const capture::CapturedArgument& captured : capture_.arguments) {
        follow(std::as_bytes(std::span(captured.argument.bytes)), 1);
    }
    // The list grows as it is searched. A packed struct may hold a pointer at any byte, but only a
    // small block is worth such a search.
    constexpr uint64_t small = 4096;
    for (size_t index = 0; index < capture_.blocks.size() && !search.is_over(); ++index) {
        const capture::CapturedBlock& captured = capture_.blocks[index];
        if (captured.has_contents() && !captured.block.image) {
            follow({contents_[index], captured.block.size}, captured.block.size <= small ? 1 : 4);
        }
    }
}

std::vector<capture::BlockInput> Inventory::input() const {
    std::vector<capture::BlockInput> input;
    for (size_t index = 0; index < known_.size(); ++index) {
        const Known& known = known_[index];
        const capture::CapturedBlock& captured = capture_.blocks[index];
        input.push_back({capture::source_at(contents_[index])});
        if (known.storage &&
            !known.storage->shadow.is_written({known.offset, known.offset + captured.block.size})) {
            input.back().unwritten = [known](uint64_t offset, std::span<std::byte> into) {
                known.storage->shadow.read(known.offset + offset, into);
                turn_codes_into_marks(into);
            };
        } else if (known.pixels &&
                   !known.pixels->shadow.is_written({0, volume(known.pixels->size)})) {
            input.back().unwritten = marks_of_image(known.pixels, captured.block.size);
        }
    }
    return input;
}

bool Inventory::has_allocation(const Buffer& allocation) const {
    return std::ranges::any_of(
        known_, [&](const Known& known) { return known.allocation.get() == &allocation; });
}

void Inventory::forget_shadows() const {
    for (const Known& known : known_) {
        if (known.storage) {
            known.storage->shadow.forget();
        }
    }
}

capture::Capture Inventory::describe(capture::Capture::Maker maker) const {
    capture::Capture capture = capture_;
    capture.made_by = maker;
    capture.executable = process_name();
    capture.recipe =
        capture::kept_recipe(debugger::run_directory(), kernel_.module->compiled()->reply.module);
    capture.launched = add_host_line(capture, tracked_->command->stack);
    for (size_t index = 0; index < known_.size(); ++index) {
        add_host_lines(capture, capture.blocks[index].allocation, known_[index].allocation);
    }
    for (size_t index = 0; index < capture.arguments.size(); ++index) {
        add_host_lines(capture, capture.arguments[index].buffer, bound_to(index));
    }
    return capture;
}

} // namespace offload::agent
