#include "server/agent/openmp/llvm/images.h"

#include "server/agent/openmp/checks/device.h"
#include "server/agent/openmp/checks/mappings.h"
#include "server/agent/openmp/llvm/formats.h"
#include "server/agent/openmp/llvm/tool.h"
#include "server/agent/openmp/next.h"
#include "server/agent/openmp/regions.h"
#include "server/agent/openmp/sanitized/build.h"
#include "server/agent/session/analysis.h"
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
    bool shares_host_memory = false;
};

struct Images {
    std::list<Registered> registry; ///< Nothing is ever removed, so pointers stay valid.
    /// The device that each loaded copy of an image belongs to, by the copy's file name.
    std::map<std::string, int32_t> devices_of_copies;
    std::set<std::string> claimed_copies; ///< The files that we have matched with an image.
};

Shared<Images>& all_images() {
    static auto& instance = lasting<Shared<Images>>();
    return instance;
}

std::string_view code_of(const Image& image) {
    return unwrap({image.begin, image.end});
}

bool is_in_a_library(const char* address) {
    Dl_info info{};
    return dladdr(address, &info) != 0;
}

/// Lists the loaded copies of all images. For each device, the runtime writes an image to a
/// temporary file and loads that file.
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

void* find_new_copy(Images& all, const std::string& image, int32_t device) {
    for (const std::string& file : loaded_copies()) {
        if (!all.claimed_copies.contains(file) &&
            all.devices_of_copies.try_emplace(file, device).first->second == device &&
            try_read_file(file) == image) {
            all.claimed_copies.insert(file);
            return dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD);
        }
    }
    return nullptr;
}

std::vector<Registered*> not_yet_loaded(int32_t device) {
    const auto all = all_images().lock();
    std::vector<Registered*> missing;
    for (Registered& registered : all->registry) {
        if (registered.original != nullptr && !registered.handles.contains(device)) {
            missing.push_back(&registered);
        }
    }
    return missing;
}

/// Without mappings we cannot tell a region's memory from the runtime's, so the races of a program
/// that shares the host's memory are left to ThreadSanitizer.
bool is_checked_for_races(const Registered& registered) {
    return sanitized::is_sanitized() && is_analysed() &&
           includes(analysis().checks, Checks::races) && !registered.shares_host_memory;
}

void follow_copy(Registered& registered, void* handle, int32_t device) {
    link_map* map = nullptr;
    dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map));
    if (map != nullptr && is_checked()) {
        add_device_code({registered.bytes, map->l_addr});
    }
    if (map != nullptr && is_checked_for_races(registered) && tool_is_active()) {
        sanitized::follow_image(*map);
    }
    for (const auto& [entry, first_value] : registered.first_values) {
        if (void* copy = dlsym(handle, entry->name)) {
            const auto mapping = std::make_shared<Mapping>();
            mapping->clause = {entry->name, reinterpret_cast<uintptr_t>(entry->address),
                               entry->size, true};
            mapping->origin = Mapping::Origin::declared;
            mapping->device = device;
            mapping->device_address = reinterpret_cast<uintptr_t>(copy);
            if (is_checked()) {
                mapping->track_contents(first_value);
            }
            mappings().lock()->add(mapping);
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
    const auto all = all_images().lock();
    const std::span images(binary->images, binary->image_count);
    auto entries = read_entries({binary->entries_begin, binary->entries_end}, is_in_a_library);
    if (!entries || llvm_versions::is_unknown(runtime_version()) ||
        std::ranges::any_of(images, &std::string_view::empty, code_of)) {
        return binary;
    }
    Registered& registered = all->registry.emplace_back(binary, *binary);
    registered.entries = std::move(*entries);
    for (const Entry& entry : registered.entries) {
        if ((entry.flags & Entry::states_requirements) != 0) {
            if ((entry.data & Entry::unified_shared_memory) != 0) {
                allow_host_pointers();
                registered.shares_host_memory = true;
            }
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
        if (is_checked_for_races(registered)) {
            sanitized::follow_host();
        }
    }
    return &registered.binary;
}

Binary* withdraw(Binary* binary) {
    const auto all = all_images().lock();
    const auto found = std::ranges::find(all->registry, binary, &Registered::original);
    if (found == all->registry.end()) {
        return binary;
    }
    // The entries point into a library that is being unloaded, so they must not be used again.
    found->original = nullptr;
    return &found->binary;
}

void note_loaded_image(int32_t device) {
    for (const std::string& file : loaded_copies()) {
        all_images().lock()->devices_of_copies.try_emplace(file, device);
    }
}

void load_images(int32_t device) {
    static auto* const enter_data =
        runtime_function<void(Source*, int64_t, int32_t, void**, void**, int64_t*, int64_t*, void**,
                              void**)>("__tgt_target_data_begin_mapper");
    const std::vector<Registered*> missing = not_yet_loaded(device);
    if (missing.empty()) {
        return;
    }
    // Any directive makes the runtime load its images, even one with no clause. The runtime calls
    // us back while it does so, so the lock must not be held here.
    enter_data(nullptr, device, 0, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
    note_loaded_image(device);
    const auto all = all_images().lock();
    for (Registered* registered : missing) {
        const auto [entry, fresh] = registered->handles.try_emplace(device);
        if (fresh && registered->original != nullptr && !registered->bytes.empty()) {
            entry->second = find_new_copy(*all, registered->bytes, device);
            if (entry->second != nullptr) {
                follow_copy(*registered, entry->second, device);
            }
        }
    }
}

Region find_region(const void* handle, int32_t device) {
    const auto all = all_images().lock();
    for (const Registered& registered : all->registry) {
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
