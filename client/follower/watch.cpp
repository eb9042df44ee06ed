// Leaves a mark in the run's folder when this process starts to offload. The agent removes the mark
// when it starts, so a mark that stays means that the process was not analysed.
#include "client/follower/follower.h"
#include "server/contracts/escapes.h"

#include <atomic>
#include <cerrno>
#include <fcntl.h>
#include <initializer_list>
#include <link.h>
#include <sys/auxv.h>

namespace offload::follower {

namespace {

using escapes::Cause;

constexpr const char* agent_name = "libgdb-offload-agent.so";
constexpr const char* adapter_name = "libgdb-offload-level-zero.so";

// These are copies, because programs may overwrite their environment and their arguments.
std::array<char, PATH_MAX> folder{};
std::array<std::array<char, PATH_MAX>, 2> first_arguments{};
const char* path = "";
bool agent_sees_regions = false;
char* (*next_getenv)(const char*) = nullptr;

template <size_t size> void keep(std::array<char, size>& copy, const char* text) {
    std::strncpy(copy.data(), text != nullptr ? text : "", size - 1);
}

/// Takes `addition` off the end of a list, and removes the variable if it held nothing else.
void remove_addition(const char* name, const char* addition) {
    for (char** setting = environ; setting != nullptr && *setting != nullptr; ++setting) {
        char* value = value_in(*setting, name);
        if (value == nullptr) {
            continue;
        }
        if (std::strcmp(value, addition) == 0) {
            // We avoid `unsetenv`, because a shell defines its own, which does not work this early.
            for (; *setting != nullptr; ++setting) {
                setting[0] = setting[1];
            }
        } else if (char* last = std::strrchr(value, ':');
                   last != nullptr && std::strcmp(last + 1, addition) == 0) {
            *last = '\0';
        }
        return;
    }
}

/// The cause to report if the agent does not start. It is `otherwise` if the environment is correct
/// and the run is still going on.
Cause cause_of_escape(Cause otherwise) {
    const char* server = find_value(environ, "GDB_OFFLOAD_RUN");
    if (server == nullptr ||
        (otherwise == Cause::loader && !value_has(environ, "OPENCL_LAYERS", agent_name))) {
        return Cause::environment;
    }
    return access(server, F_OK) == 0 ? otherwise : Cause::late;
}

void leave_mark(Cause otherwise) {
    static std::atomic<bool> marked = false;
    if (folder[0] == '\0' || marked.exchange(true)) {
        return;
    }
    const int saved_errno = errno;
    const int file = open(escapes::mark_path(folder.data(), getpid()).data(),
                          O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    std::array<char, PATH_MAX> executable{};
    if (file >= 0 && readlink("/proc/self/exe", executable.data(), executable.size() - 1) > 0) {
        dprintf(file, "%c%c%s%c%s%c%s%c", static_cast<char>(cause_of_escape(otherwise)), 0,
                executable.data(), 0, first_arguments[0].data(), 0, first_arguments[1].data(), 0);
    }
    if (file >= 0) {
        close(file);
    }
    errno = saved_errno;
}

/// Whether an object calls the functions by which clang's or GCC's code launches a target region.
bool has_regions(const dl_phdr_info& object) {
    uintptr_t names = 0;
    size_t size = 0;
    for (size_t index = 0; index < object.dlpi_phnum; ++index) {
        if (object.dlpi_phdr[index].p_type != PT_DYNAMIC) {
            continue;
        }
        for (const auto* tag = reinterpret_cast<const Elf64_Dyn*>(object.dlpi_addr +
                                                                  object.dlpi_phdr[index].p_vaddr);
             tag->d_tag != DT_NULL; ++tag) {
            names = tag->d_tag == DT_STRTAB ? tag->d_un.d_ptr : names;
            size = tag->d_tag == DT_STRSZ ? tag->d_un.d_val : size;
        }
    }
    // The dynamic loader does not relocate a read-only dynamic section, such as the vDSO's.
    names += names < object.dlpi_addr ? object.dlpi_addr : 0;
    const auto names_have = [&](const char* name) {
        return memmem(reinterpret_cast<const void*>(names), size, name, std::strlen(name) + 1) !=
               nullptr;
    };
    return names_have("__tgt_register_lib") || names_have("GOMP_target_ext");
}

/// The runtimes and the agent define the launch functions, so `has_regions` would mistake them for
/// callers.
bool is_runtime(const char* file) {
    for (const char* name :
         {"/libomptarget", "/libomp.", "/libomp-", "/libiomp5", "/libgomp", agent_name}) {
        if (std::strstr(file, name) != nullptr) {
            return true;
        }
    }
    return false;
}

void look_for_regions() {
    const auto visit = [](dl_phdr_info* object, size_t, void*) {
        return !is_runtime(object->dlpi_name) && has_regions(*object) ? 1 : 0;
    };
    if (!agent_sees_regions && dl_iterate_phdr(visit, nullptr) != 0) {
        leave_mark(Cause::regions);
    }
}

void find_run() {
    if (folder[0] == '\0') {
        const char* added = find_value(environ, added_variable);
        keep(folder, added != nullptr ? added : find_value(environ, escapes::run_variable));
    }
}

bool is_in_library(const void* address, const char* name) {
    Dl_info object{};
    return dladdr(address, &object) != 0 && std::strstr(object.dli_fname, name) != nullptr;
}

/// Level Zero's loader reads its list of drivers at the program's first call, and Intel's driver
/// reads the settings of its cache once it has found a GPU. Libraries such as MPI call the loader
/// only to look for devices, so a loader that is left to find its own drivers is no sign of
/// offloading.
void notice_level_zero(const char* name, const void* caller) {
    const char* list = "ZE_ENABLE_ALT_DRIVERS";
    const bool is_for_cache =
        std::strcmp(name, "l0_cache_dir") == 0 || std::strcmp(name, "NEO_CACHE_PERSISTENT") == 0;
    if ((std::strcmp(name, list) == 0 && is_in_library(caller, "libze_loader") &&
         find_value(environ, list) != nullptr) ||
        (is_for_cache && is_in_library(caller, "libze_intel_gpu"))) {
        find_run();
        if (value_has(environ, list, adapter_name)) {
            leave_mark(Cause::level_zero_loader);
        } else if (!agent_sees_regions) {
            leave_mark(Cause::level_zero_driver);
        }
    }
}

/// Every OpenCL loader reads one of these variables at the program's first OpenCL call, which tells
/// us that the process offloads.
void notice_loader(const char* name, const void* caller) {
    notice_level_zero(name, caller);
    if (std::strcmp(name, "OPENCL_LAYERS") == 0 ||
        (std::strcmp(name, "OCL_ICD_VENDORS") == 0 && is_in_library(caller, "libOpenCL"))) {
        // A library's constructor may use OpenCL before the follower's has run.
        find_run();
        leave_mark(Cause::loader);
    }
}

[[gnu::constructor]] void begin(int count, char** arguments) {
    const int saved_errno = errno;
    find_run();
    if (Dl_info own{}; dladdr(reinterpret_cast<void*>(&begin), &own) != 0) {
        path = own.dli_fname;
    }
    next_getenv = next_function<char*(const char*)>("getenv");
    keep(first_arguments[0], count > 0 ? arguments[0] : nullptr);
    keep(first_arguments[1], count > 1 ? arguments[1] : nullptr);
    // Remove what the parent's follower added, so that the program sees the environment that it was
    // given.
    if (find_value(environ, added_variable) != nullptr) {
        remove_addition(added_variable, folder.data());
        remove_addition("LD_PRELOAD", path);
        remove_addition("ASAN_OPTIONS", sanitizer_option);
    }
    agent_sees_regions = value_has(environ, "LD_PRELOAD", agent_name) &&
                         cause_of_escape(Cause::regions) == Cause::regions;
    look_for_regions();
    errno = saved_errno;
}

/// Looks again at exit, to cover the libraries that were opened after start-up.
[[gnu::destructor]] void end() {
    look_for_regions();
}

} // namespace

const char* own_path() {
    return path;
}

const char* run_folder() {
    return folder.data();
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved.
#pragma GCC visibility push(default)
extern "C" {

char* getenv(const char* name) noexcept {
    notice_loader(name, __builtin_return_address(0));
    return next_getenv != nullptr ? next_getenv(name) : find_value(environ, name);
}

char* secure_getenv(const char* name) noexcept {
    notice_loader(name, __builtin_return_address(0));
    return getauxval(AT_SECURE) != 0 ? nullptr : find_value(environ, name);
}

} // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

} // namespace offload::follower
