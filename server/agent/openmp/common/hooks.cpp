#include "server/agent/openmp/common/hooks.h"

#include "server/base/files.h"
#include "server/base/imports.h"
#include "server/contracts/locations.h"

namespace offload::agent::openmp {

void Hooks::install_in(const link_map& object) const {
    redirect_imports(object, [&](std::string_view symbol) {
        const auto found = wrappers_.find(symbol);
        return found != wrappers_.end() ? found->second : nullptr;
    });
}

std::vector<const link_map*> host_objects() {
    std::vector<const link_map*> objects;
    // The loader's list stays as it is during the callback.
    dl_iterate_phdr(
        [](dl_phdr_info*, size_t, void* found) {
            for (const link_map* object = _r_debug.r_map; object != nullptr;
                 object = object->l_next) {
                const std::string name = Path(object->l_name).filename();
                if (name != agent_library && !name.starts_with("tmpfile_") &&
                    !name.starts_with("linux-vdso") && !name.starts_with("ld-linux")) {
                    static_cast<std::vector<const link_map*>*>(found)->push_back(object);
                }
            }
            return 1;
        },
        &objects);
    return objects;
}

bool is_openmp_runtime(const link_map& object) {
    const std::string name = Path(object.l_name).filename();
    return name.starts_with("libomp") || name.starts_with("libarcher") ||
           name.starts_with("libLLVM");
}

} // namespace offload::agent::openmp
