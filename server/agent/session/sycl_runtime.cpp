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

} // namespace

void replace_function(const char* name, const void* replacement, void** real) {
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    std::string path;
    dl_iterate_phdr(
        [](dl_phdr_info* object, size_t, void* found) {
            if (Path(object->dlpi_name).filename().string().starts_with("libsycl.")) {
                *static_cast<std::string*>(found) = object->dlpi_name;
            }
            return 0;
        },
        &path);
    // The handle is never closed, so the library cannot be unloaded and lose the redirection.
    void* library =
        *real == nullptr && !path.empty() ? dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    const link_map* map = nullptr;
    if (library != nullptr && dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0) {
        *real = dlsym(library, name);
        if (*real != nullptr) {
            redirect_import(*map, name, replacement);
        }
    }
}

void prefer_spirv() {
    replace_function("urDeviceSelectBinary", reinterpret_cast<const void*>(&choose_image),
                     reinterpret_cast<void**>(&real_chooser));
}

} // namespace offload::agent::sycl
