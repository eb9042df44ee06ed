#include "server/agent/openmp/llvm/images.h"

#include "server/agent/collection/log.h"
#include "server/agent/core/program.h"
#include "server/agent/core/shared.h"
#include "server/agent/openmp/checks/device.h"
#include "server/agent/openmp/checks/mappings.h"
#include "server/agent/openmp/next.h"
#include "server/agent/openmp/regions.h"

#include <cstring>
#include <list>
#include <set>

namespace offload::agent::openmp::llvm {

namespace {

struct Registered {
    const Binary* original = nullptr;
    Binary binary{};
    Image image{};
    std::string bytes; ///< The CPU's image; empty if there is none.
    std::map<const Entry*, std::string> first_values;
    std::map<int32_t, void*> handles; ///< By device.

    [[nodiscard]] std::span<const Entry> entries() const {
        return {binary.entries_begin, binary.entries_end};
    }
};

std::list<Registered>& registry() {
    static auto& all = lasting<std::list<Registered>>();
    return all;
}

bool is_for_cpu(const Image& image) {
    Elf64_Ehdr header{};
    std::memcpy(&header, image.begin, std::min<size_t>(sizeof header, image.end - image.begin));
    return std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_machine == EM_X86_64;
}

/// The runtime writes the image to a file for each device, and opens that.
void* find_new_copy(const std::string& image) {
    static auto& claimed = lasting<std::set<std::string>>();
    Strings files;
    dl_iterate_phdr(
        [](dl_phdr_info* info, size_t, void* data) {
            static_cast<Strings*>(data)->emplace_back(info->dlpi_name);
            return 0;
        },
        &files);
    for (const std::string& file : files) {
        if (contains(file, "/tmpfile_") && !claimed.contains(file) &&
            try_read_file(file) == image) {
            claimed.insert(file);
            return dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD);
        }
    }
    return nullptr;
}

void follow_copy(Registered& registered, void* handle, int32_t device) {
    if (link_map* map = nullptr;
        is_checked() && dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0) {
        add_device_code({registered.bytes, map->l_addr});
    }
    for (const auto& [entry, first_value] : registered.first_values) {
        if (void* copy = dlsym(handle, entry->name)) {
            const auto mapping = std::make_shared<Mapping>();
            mapping->clause = {entry->name, reinterpret_cast<uintptr_t>(entry->address),
                               entry->size, true};
            mapping->origin = Mapping::Origin::declared;
            mapping->device = device;
            mapping->device_address = reinterpret_cast<uintptr_t>(copy);
            mappings().add(mapping, first_value);
        }
    }
}

} // namespace

Binary* adopt(Binary* binary) {
    const auto lock = lock_world();
    Registered& registered = registry().emplace_back(binary, *binary);
    for (const Entry& entry : registered.entries()) {
        if ((entry.flags & Entry::states_requirements) != 0) {
            shares_host_memory |= (entry.data & Entry::unified_shared_memory) != 0;
        } else if (entry.size != 0 && (entry.flags & Entry::link) == 0 &&
                   !contains(entry.name, "_decl_tgt_ref_ptr")) {
            registered.first_values[&entry].assign(static_cast<const char*>(entry.address),
                                                   is_checked() ? entry.size : 0);
        }
    }
    const std::span images(binary->images, binary->image_count);
    if (const auto image = std::ranges::find_if(images, is_for_cpu); image != images.end()) {
        registered.bytes.assign(image->begin, image->end);
        track([&] {
            if (debugger::attached()) {
                registered.bytes =
                    decode<DeviceImage>(ask_server(DeviceImage{registered.bytes}).await_reply())
                        .bytes;
            }
        });
        registered.image = {registered.bytes.data(),
                            registered.bytes.data() + registered.bytes.size(), image->entries_begin,
                            image->entries_end};
        registered.binary.image_count = 1;
        registered.binary.images = &registered.image;
    }
    return &registered.binary;
}

Binary* adopted(Binary* binary) {
    const auto lock = lock_world();
    const auto found = std::ranges::find(registry(), binary, &Registered::original);
    if (found == registry().end()) {
        return binary;
    }
    // Its library is going, and the entries with it.
    found->original = nullptr;
    return &found->binary;
}

void load_images(int32_t device) {
    static auto* const enter_data =
        runtime_function<void(Source*, int64_t, int32_t, void**, void**, int64_t*, int64_t*, void**,
                              void**)>("__tgt_target_data_begin_mapper");
    const auto lock = lock_world();
    for (Registered& registered : registry()) {
        if (registered.original != nullptr && !registered.handles.contains(device)) {
            // Any directive makes it load them, even one with no clause.
            enter_data(nullptr, device, 0, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
            void* handle = registered.handles[device] =
                registered.bytes.empty() ? nullptr : find_new_copy(registered.bytes);
            if (handle != nullptr) {
                follow_copy(registered, handle, device);
            }
        }
    }
}

Region find_region(const void* handle, int32_t device) {
    const auto lock = lock_world();
    for (const Registered& registered : registry()) {
        const auto entries =
            registered.original != nullptr ? registered.entries() : std::span<const Entry>();
        if (const auto entry = std::ranges::find(entries, handle, &Entry::address);
            entry != entries.end()) {
            const auto loaded = registered.handles.find(device);
            void* copy = loaded != registered.handles.end() ? loaded->second : nullptr;
            return {
                region_name(entry->name),
                reinterpret_cast<uintptr_t>(copy != nullptr ? dlsym(copy, entry->name) : nullptr)};
        }
    }
    return {"a region"};
}

} // namespace offload::agent::openmp::llvm
