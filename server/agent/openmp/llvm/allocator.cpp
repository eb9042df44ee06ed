#include "server/agent/openmp/llvm/allocator.h"

#include "server/agent/openmp/checks/arena.h"
#include "server/agent/openmp/next.h"
#include "server/base/imports.h"

#include <utility>

namespace offload::agent::openmp::llvm {

namespace {

thread_local uint64_t expected = 0;

void* allocate(size_t size) {
    const uintptr_t block =
        size != 0 && size == expected ? Arena::instance()->allocate(std::exchange(expected, 0)) : 0;
    return block != 0 ? reinterpret_cast<void*>(block) : std::malloc(size);
}

void release(void* block) {
    const auto address = reinterpret_cast<uintptr_t>(block);
    if (!Arena::instance()->holds(address) || !Arena::instance()->release(address)) {
        std::free(block);
    }
}

/// Redirects malloc and free in libomptarget's import table, so no other library is affected.
bool redirect() {
    Dl_info info{};
    link_map* library = nullptr;
    if (Arena::instance() == nullptr ||
        dladdr1(reinterpret_cast<void*>(runtime_function<void()>("__tgt_register_lib")), &info,
                reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP) == 0) {
        return false;
    }
    if (!redirect_import(*library, "free", reinterpret_cast<void*>(release)) ||
        !redirect_import(*library, "malloc", reinterpret_cast<void*>(allocate))) {
        debugger::remark("regions' accesses were not checked, since this libomptarget allocates in "
                         "an unknown way.");
        return false;
    }
    return true;
}

} // namespace

void expect_allocation(uint64_t size) {
    if (size != 0) {
        static const bool redirected = redirect();
        size = redirected ? size : 0;
    }
    expected = size;
}

} // namespace offload::agent::openmp::llvm
