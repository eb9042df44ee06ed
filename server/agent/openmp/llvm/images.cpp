#include "server/agent/openmp/llvm/images.h"

#include "server/agent/openmp/checks/device.h"
#include "server/agent/openmp/checks/mappings.h"
#include "server/agent/openmp/llvm/formats.h"
#include "server/agent/openmp/next.h"
#include "server/agent/openmp/regions.h"
#include "server/agent/session/log.h"
#include "server/agent/session/program.h"
#include "server/base/shared.h"
#include "server/contracts/llvm_versions.h"

#include <list>
#include <set>

namespace offload::agent::openmp::llvm {

namespace {

struct Registered {
    const Binary* original = nullptr;
    Binary binary{};
    Image image{};
    std::string bytes; ///< The CPU's image; empty if there is none.
    std::vector<Entry> entries;
    std::map<const Entry*, std::string> first_values;
    std::map<int32_t, void*> handles; ///< By device.
};

std::list<Registered>& registry() {
    static auto& all = lasting<std::list<Registered>>();
    return all;
}

std::string_view code_of(const Image& image) {
    return unwrap({image.begin, image.end});
}

bool is_in_a_library(const char* address) {
    Dl_info info{};
    return dladdr(address, &info) != 0;
}

/// The runtime writes the image to a file for each device, and opens that.
Strings loaded_copies() {
    Strings files;
    dl_iterate_phdr(
        [](dl_phdr_info* info, size_t, void* data) {
            if (contains(info->dlpi_name, "/tmpfile_")) {
                static_cast<Strings*>(data)->emplace_back(info->dlpi_name);
            }
            return 0;
        },
        &files);
    return files;
}

/// The device of each of those files, as far as the runtime has said.
Shared<std::map<std::string, int32_t>>& devices_of_copies() {
    static auto& all = lasting<Shared<std::map<std::string, int32_t>>>();
    return all;
}

void* find_new_copy(const std::string& image, int32_t device) {
    static auto& claimed = lasting<std::set<std::string>>();
    note_loaded_image(device);
    for (const std::string& file : loaded_copies()) {
        if (!claimed.contains(file) && (*devices_of_copies().lock())[file] == device &&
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

std::string why_unknown() {
    const uint64_t version = runtime_version();
    return "this gdb-offload does not know how " +
           (version != 0 ? "LLVM " + std::to_string(version) + "'s" : "its") +
           " libomptarget is given regions; " + llvm_versions::fix;
}

Binary* adopt(Binary* binary) {
    const auto lock = lock_world();
    const std::span images(binary->images, binary->image_count);
    auto entries = read_entries({binary->entries_begin, binary->entries_end}, is_in_a_library);
    if (!entries || llvm_versions::is_unknown(runtime_version()) ||
        std::ranges::any_of(images, &std::string_view::empty, code_of)) {
        return binary;
    }
    Registered& registered = registry().emplace_back(binary, *binary);
    registered.entries = std::move(*entries);
    for (const Entry& entry : registered.entries) {
        if ((entry.flags & Entry::states_requirements) != 0) {
            shares_host_memory |= (entry.data & Entry::unified_shared_memory) != 0;
        } else if (entry.size != 0 && (entry.flags & Entry::link) == 0 &&
                   !contains(entry.name, "_decl_tgt_ref_ptr")) {
            registered.first_values[&entry].assign(static_cast<const char*>(entry.address),
                                                   is_checked() ? entry.size : 0);
        }
    }
    if (const auto image = std::ranges::find_if(images, is_for_cpu, code_of);
        image != images.end()) {
        registered.bytes = code_of(*image);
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

void note_loaded_image(int32_t device) {
    for (const std::string& file : loaded_copies()) {
        devices_of_copies().lock()->try_emplace(file, device);
    }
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
                registered.bytes.empty() ? nullptr : find_new_copy(registered.bytes, device);
            if (handle != nullptr) {
                follow_copy(registered, handle, device);
            }
        }
    }
}

Region find_region(const void* handle, int32_t device) {
    const auto lock = lock_world();
    for (const Registered& registered : registry()) {
        const auto entries = registered.original != nullptr ? std::span(registered.entries)
                                                            : std::span<const Entry>();
        if (const auto entry = std::ranges::find(entries, handle, &Entry::address);
            entry != entries.end()) {
            const auto loaded = registered.handles.find(device);
            void* copy = loaded != registered.handles.end() ? loaded->second : nullptr;
            void* code = copy != nullptr ? dlsym(copy, entry->name) : nullptr;
            return {region_name(entry->name), reinterpret_cast<uintptr_t>(code),
                    registered.bytes.empty()
                        ? "it runs on a GPU; add x86_64-pc-linux-gnu to -fopenmp-targets"
                        : why_unknown()};
        }
    }
    return {"a region", 0, why_unknown()};
}

} // namespace offload::agent::openmp::llvm
