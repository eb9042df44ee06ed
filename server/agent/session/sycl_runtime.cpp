#include "server/agent/session/sycl_runtime.h"

#include "server/base/files.h"
#include "server/base/imports.h"

#include <dlfcn.h>
#include <mutex>

namespace offload::agent::sycl {

namespace {

/// The Unified Runtime's ur_device_binary_t.
struct Image {
    uint32_t structure_type;
    const void* extension;
    const char* target;
};

constexpr int success = 0;
int (*real_chooser)(void* device, const Image* images, uint32_t count, uint32_t* chosen) = nullptr;

int choose_image(void* device, const Image* images, uint32_t count, uint32_t* chosen) {
    for (uint32_t index = 0; images != nullptr && chosen != nullptr && index < count; ++index) {
        if (uint32_t only = 0; images[index].target != nullptr &&
                               std::string_view(images[index].target) == "spir64" &&
                               real_chooser(device, &images[index], 1, &only) == success) {
            *chosen = index;
            return success;
        }
    }
    return real_chooser(device, images, count, chosen);
}

/// The handle is never closed, so the library cannot be unloaded and lose a redirection.
void* open_library() {
    std::string path;
    dl_iterate_phdr(
        [](dl_phdr_info* object, size_t, void* found) {
            if (Path(object->dlpi_name).filename().string().starts_with("libsycl.")) {
                *static_cast<std::string*>(found) = object->dlpi_name;
            }
            return 0;
        },
        &path);
    return path.empty() ? nullptr : dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
}

const link_map* map_of(void* library) {
    const link_map* map = nullptr;
    return library != nullptr && dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0
               ? map
               : nullptr;
}

} // namespace

void replace_function(const char* name, const void* replacement, void** real) {
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    void* library = *real == nullptr ? open_library() : nullptr;
    if (const link_map* map = map_of(library)) {
        *real = dlsym(library, name);
        if (*real != nullptr) {
            redirect_import(*map, name, replacement);
        }
    }
}

void replace_in_callers(const char* name, const void* replacement, void** real) {
    void* library = open_library();
    const link_map* own = map_of(library);
    void* function = own != nullptr ? dlsym(library, name) : nullptr;
    if (function == nullptr) {
        return;
    }
    *real = function;
    for (const link_map* map = _r_debug.r_map; map != nullptr; map = map->l_next) {
        if (map != own && needs_library(*map, "libsycl.")) {
            redirect_import(*map, name, replacement);
        }
    }
}

void prefer_spirv() {
    replace_function("urDeviceSelectBinary", reinterpret_cast<const void*>(&choose_image),
                     reinterpret_cast<void**>(&real_chooser));
}

} // namespace offload::agent::sycl
