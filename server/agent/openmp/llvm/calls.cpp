// Wraps libomptarget's functions when the agent is preloaded.
#include "server/agent/openmp/checks/heap_blocks.h"
#include "server/agent/openmp/checks/host.h"
#include "server/agent/openmp/checks/sections.h"
#include "server/agent/openmp/llvm/images.h"
#include "server/agent/openmp/llvm/tool.h"
#include "server/agent/openmp/next.h"
#include "server/agent/openmp/races/in_flight.h"
#include "server/agent/openmp/regions.h"
#include "server/agent/openmp/runtime_call.h"
#include "server/agent/openmp/sanitized/build.h"
#include "server/agent/session/analysis.h"
#include "server/agent/session/choice.h"
#include "server/agent/session/host_lines.h"
#include "server/base/process.h"

namespace offload::agent::openmp::llvm {

namespace {

using Kind = Directive::Kind;

bool is_disabled() {
    static const bool disabled = contains(Strings{"disabled", "DISABLED"},
                                          environment_value("OMP_TARGET_OFFLOAD").value_or(""));
    return disabled;
}

int device_count() {
    static auto* const count = runtime_function<int()>("omp_get_num_devices");
    return is_disabled() ? 0 : count();
}

int32_t resolve_device(int64_t given) {
    static auto* const default_device = runtime_function<int()>("omp_get_default_device");
    const auto device = static_cast<int32_t>(given == -1 ? default_device() : given);
    return device >= 0 && device < device_count() ? device : no_device;
}

/// clang records a directive's file as it was named to the compiler; the debug info has the rest.
Place place_of(const Source* source, uintptr_t caller) {
    Place place = place_at(caller - 1);
    const Strings fields = split(source != nullptr ? source->text : "", ";");
    if (fields.size() >= 4 && fields[0] != "unknown") {
        place.line =
            static_cast<uint32_t>(parse_number(fields[fields.size() - 2]).value_or(place.line));
        place.file =
            Path(place.file).filename() == Path(fields[0]).filename() ? place.file : fields[0];
    }
    return place;
}

std::vector<Clause> clauses_of(const Clauses& given, size_t count) {
    std::vector<Clause> clauses;
    for (size_t index = 0; index < count; ++index) {
        const Strings fields = split(
            given.names != nullptr && given.names[index] != nullptr ? given.names[index] : "", ";");
        const int64_t type = given.types[index];
        if ((type & Clauses::attach) != 0) {
            continue;
        }
        void* base = given.bases[index];
        const bool has_pointer = (type & Clauses::with_pointer) != 0 && base != nullptr;
        clauses.push_back({.name = fields.empty() || fields[0] == "unknown" ? "" : fields[0],
                           .host = reinterpret_cast<uintptr_t>(given.pointers[index]),
                           .size = static_cast<uint64_t>(given.sizes[index]),
                           .to = (type & Clauses::to) != 0,
                           .from = (type & Clauses::from) != 0,
                           .implicit = (type & Clauses::implicit) != 0,
                           .is_private = (type & Clauses::is_private) != 0,
                           .is_value = (type & Clauses::literal) != 0,
                           .is_strided = (type & Clauses::strided) != 0,
                           .base = has_pointer ? *static_cast<uintptr_t*>(base)
                                               : reinterpret_cast<uintptr_t>(base),
                           .pointer = has_pointer ? reinterpret_cast<uintptr_t>(base) : 0});
    }
    return clauses;
}

/// Makes a directive the current one while the runtime carries it out.
class Current {
public:
    Current(Kind kind, const Source* source, uintptr_t caller, int64_t device,
            const Clauses& clauses, size_t count)
        : call_(caller, true) {
        track([&] {
            static const bool is_known = !llvm_versions::is_unknown(runtime_version());
            directive = {kind, place_of(source, caller), resolve_device(device),
                         clauses_of(clauses, is_known ? count : 0)};
            directive.return_address = caller;
            if (directive.device != no_device) {
                load_images(directive.device);
                sees_mappings = is_known && tool_is_active() && !sanitized::is_sanitized();
            }
            if (directive.device != no_device && is_checked()) {
                check_sections(directive);
            }
            if (sanitized::follows_races()) {
                recording_.emplace(directive);
            }
        });
        current_directive = &directive;
    }
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;
    ~Current() {
        recording_.reset();
        current_directive = outer_;
    }

private:
    RuntimeCall call_;
    const Directive* outer_ = current_directive;
    std::optional<races::in_flight::Recording> recording_;

public:
    Directive directive;
};

std::string why_no_device() {
    if (device_count() > 0) {
        return "the program chose no device that exists";
    }
    return is_disabled() ? "OMP_TARGET_OFFLOAD disables offloading"
                         : "no device can run it; add x86_64-pc-linux-gnu to -fopenmp-targets";
}

void begin(Directive& region, const Region& found) {
    region.name = found.name;
    region.code = found.code;
    announce(region);
    if (region.device == no_device) {
        return report_fall_back(region, why_no_device());
    }
    if (region.code == 0) {
        const std::string& reason = found.why_no_code;
        debugger::notify_once(
            Remark{"region " + region.name + " is not followed, because " + reason + "."});
        if (is_analysed()) {
            count_unanalysed(choose_launch(region.name, nullptr), region.name, reason);
        }
    }
}

template <typename... Rest>
void move_data(const char* name, Kind kind, uintptr_t caller, Source* source, int64_t device,
               int32_t count, const Clauses& clauses, Rest... rest) {
    std::optional<Current> current;
    if (is_watched()) {
        current.emplace(kind, source, caller, device, clauses, count);
    }
    runtime_function<void(Source*, int64_t, int32_t, void**, void**, int64_t*, int64_t*,
                          const char**, void**, Rest...)>(name)(
        source, device, count, clauses.bases, clauses.pointers, clauses.sizes, clauses.types,
        clauses.names, clauses.mappers, rest...);
}

} // namespace

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-reserved-identifier): LLVM's names.
#pragma GCC visibility push(default)
extern "C" {

void __tgt_register_lib(Binary* binary) {
    track([&] {
        if (is_watched() && sanitized::is_sanitized()) {
            sees_mappings = false;
            sanitized::help_runtime_find_tools();
        }
        binary = is_watched() ? adopt(binary) : binary;
    });
    runtime_function<void(Binary*)>(__func__)(binary);
    if (is_checked()) {
        track([] { follow_heap(true); });
    }
}

void __tgt_unregister_lib(Binary* binary) {
    if (is_checked()) {
        track(unwatch_host);
    }
    track([&] { binary = withdraw(binary); });
    runtime_function<void(Binary*)>(__func__)(binary);
}

int __tgt_target_kernel(Source* source, int64_t device, int32_t teams, int32_t threads,
                        void* handle, KernelArguments* arguments) {
    static auto* const real = runtime_function<decltype(__tgt_target_kernel)>(__func__);
    if (!is_watched()) {
        return real(source, device, teams, threads, handle, arguments);
    }
    const bool is_known = arguments->version <= KernelArguments::newest_version;
    Current current(Kind::region, source, OFFLOAD_CALLER, device, arguments->clauses,
                    is_known ? arguments->count : 0);
    Directive& region = current.directive;
    std::optional<RunningRegion> running;
    track([&] {
        const Region found = find_region(handle, region.device);
        begin(region, is_known ? found : Region{found.name, 0, why_unknown()});
        if (region.code != 0 && !tool_is_active()) {
            running.emplace(region);
        }
    });
    const int failure = real(source, device, teams, threads, handle, arguments);
    running.reset();
    if (failure != 0 && region.device != no_device) {
        track([&] {
            report_fall_back(region, "the runtime could not run it on device " +
                                         std::to_string(region.device));
        });
    }
    return failure;
}

// The forms with `nowait` declare four more parameters, for dependences. clang does not pass them
// and the runtime does not read them, so we pass zeros.
#define OFFLOAD_DATA_CALL(name, kind)                                                              \
    void name(Source* source, int64_t device, int32_t count, void** bases, void** pointers,        \
              int64_t* sizes, int64_t* types, const char** names, void** mappers) {                \
        move_data(__func__, kind, OFFLOAD_CALLER, source, device, count,                           \
                  {bases, pointers, sizes, types, names, mappers}, 0, nullptr, 0, nullptr);        \
    }
OFFLOAD_DATA_CALL(__tgt_target_data_begin_mapper, Kind::enter)
OFFLOAD_DATA_CALL(__tgt_target_data_begin_nowait_mapper, Kind::enter)
OFFLOAD_DATA_CALL(__tgt_target_data_end_mapper, Kind::exit)
OFFLOAD_DATA_CALL(__tgt_target_data_end_nowait_mapper, Kind::exit)
OFFLOAD_DATA_CALL(__tgt_target_data_update_mapper, Kind::update)
OFFLOAD_DATA_CALL(__tgt_target_data_update_nowait_mapper, Kind::update)

/// Regions with `nowait` have finished when this returns, so the host's reads can be watched again.
int32_t __kmpc_omp_taskwait(Source* source, int32_t thread) {
    static auto* const real = runtime_function<decltype(__kmpc_omp_taskwait)>(__func__);
    const RuntimeCall call(OFFLOAD_CALLER, false);
    return real(source, thread);
}

// These functions touch the devices' memory, so they must wait while a region has it protected.
#define OFFLOAD_MEMORY_CALL(Result, name, parameters, arguments)                                   \
    Result name parameters {                                                                       \
        const RuntimeCall call(OFFLOAD_CALLER, true);                                              \
        return runtime_function<decltype(name)>(__func__) arguments;                               \
    }
OFFLOAD_MEMORY_CALL(void*, omp_target_alloc, (size_t size, int device), (size, device))
OFFLOAD_MEMORY_CALL(void, omp_target_free, (void* block, int device), (block, device))
OFFLOAD_MEMORY_CALL(int, omp_target_memcpy,
                    (void* to, const void* from, size_t size, size_t to_offset, size_t from_offset,
                     int to_device, int from_device),
                    (to, from, size, to_offset, from_offset, to_device, from_device))

} // extern "C"
#pragma GCC visibility pop
// NOLINTEND(bugprone-macro-parentheses,bugprone-reserved-identifier)

} // namespace offload::agent::openmp::llvm
