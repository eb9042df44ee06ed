// Fills in the loader's tables, and does what comes before and after every call.
#include "server/agent/dispatch/start.h"
#include "server/agent/host_model/call.h"
#include "server/agent/level_zero/catches.h"
#include "server/agent/level_zero/driver/driver.h"
#include "server/agent/level_zero/lists.h"
#include "server/agent/session/hand_over.h"
#include "server/agent/session/log.h"
#include "server/agent/session/sycl_runtime.h"
#include "server/agent/session/track.h"
#include "server/base/process.h"
#include "server/base/tell.h"
#include "server/contracts/locations.h"

#include <dlfcn.h>

namespace offload::agent::level_zero {

Functions next;
Mode mode;

namespace {

/// The adapter's own functions. It is null for a call that goes straight to the driver.
Functions intercepts;
void* vendor_driver = nullptr;

bool is_failure(ze_result_t result) {
    return result != ZE_RESULT_SUCCESS && result != ZE_RESULT_NOT_READY;
}

bool changes_list(std::string_view name) {
    return contains(name, "CommandList") &&
           (contains(name, "Append") || contains(name, "Capture") ||
            contains(name, "GetNextCommandId"));
}

/// Programs expect some queries, allocations and builds to fail. We report only the calls listed
/// here, which they expect to succeed.
bool is_mistaken_call(std::string_view name, ze_result_t result) {
    return result >= ZE_RESULT_ERROR_INVALID_ARGUMENT && result < ZE_RESULT_ERROR_UNKNOWN &&
           (name.starts_with("zeCommand") || name.starts_with("zeEvent") ||
            name.starts_with("zeFence") || name.starts_with("zeMemFree") ||
            name.ends_with("Destroy") || name == "zeKernelSetArgumentValue" ||
            name == "zeKernelSetGroupSize");
}

/// Frequent calls that start no thread, and touch none of the data that commands use.
bool is_light_call(std::string_view name) {
    return name.starts_with("zeKernelSet") || name.starts_with("zeKernelGet") ||
           name.starts_with("zeMemGet");
}

ze_result_t lack(const CallInfo& call) {
    const std::string text =
        call.name + std::string(" is not supported by gdb-offload's CPU device, so it "
                                "returned ZE_RESULT_ERROR_UNSUPPORTED_FEATURE.");
    debugger::remark(text);
    return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
}

ze_result_t perform(size_t index, const Words& arguments) {
    const CallInfo& call = all_calls()[index];
    if (next.at(index) == nullptr) {
        return lack(call);
    }
    if (const ze_result_t result =
            mode.on_cpu ? driver::validate(call, arguments) : ZE_RESULT_SUCCESS;
        result != ZE_RESULT_SUCCESS) {
        return result;
    }
    if (const Untyped own = intercepts.at(index)) {
        return std::apply(own, arguments);
    }
    const auto real = [&] { return std::apply(next.at(index), arguments); };
    return changes_list(call.name) ? append_unrepeatable(call, arguments, real) : real();
}

ze_result_t handle_call(size_t index, const Words& arguments) noexcept {
    const CallInfo& call = all_calls()[index];
    try {
        catch_call(call, arguments);
        std::optional<Call> checked;
        // A checked run waits for each command, so the device is always idle between calls.
        if (mode.checked) {
            checked.emplace(call.name,
                            is_light_call(call.name) ? Call::Weight::light : Call::Weight::full,
                            [] { return is_device_idle(); });
        }
        const ze_result_t result = perform(index, arguments);
        if (is_failure(result)) {
            catch_failure(call, arguments, result);
        }
        if (checked && is_mistaken_call(call.name, result)) {
            checked->report_failure(name_of(result));
        }
        return result;
    } catch (const std::exception& error) {
        // The caller may be C, which an exception must not reach.
        const std::string text = "gdb-offload failed in " + std::string(call.name) + " (" +
                                 error.what() +
                                 "), so that call returned ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY.";
        track([&] { reporter().note(text, NoteKind::incomplete); });
        return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
    }
}

/// What the loader calls, for each of the API's functions.
template <size_t Index>
ze_result_t entry(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f,
                  uint64_t g, uint64_t h, uint64_t i, uint64_t j, uint64_t k, uint64_t l,
                  uint64_t m, uint64_t n, uint64_t o, uint64_t p) {
    return handle_call(Index, {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p});
}

template <size_t... Index>
constexpr std::array<Untyped, call_count> entries_for(std::index_sequence<Index...> /*indices*/) {
    return {entry<Index>...};
}
constexpr auto entries = entries_for(std::make_index_sequence<call_count>());

/// A function that the program fetches by name must pass through the adapter like any other.
ze_result_t get_function(ze_driver_handle_t driver, const char* name, void** function) {
    const ze_result_t result = next.zeDriverGetExtensionFunctionAddress(driver, name, function);
    if (result != ZE_RESULT_SUCCESS || !changes_list(name)) {
        return result;
    }
    const auto known = std::ranges::find(all_calls(), std::string_view(name), &CallInfo::name);
    if (const size_t index = known - all_calls().begin(); known != all_calls().end()) {
        next.set(index, reinterpret_cast<Untyped>(*function));
        *function = reinterpret_cast<void*>(entries.at(index));
    } else {
        distrust_lists(name);
    }
    return result;
}

/// Returns false if the vendor's driver cannot be loaded.
bool start_layer() {
    const std::string vendor = environment_value(variable::level_zero_driver).value_or("");
    mode.on_cpu = vendor.empty();
    if (mode.on_cpu) {
        next = driver::functions();
    } else if (vendor_driver = dlopen(vendor.c_str(), RTLD_LAZY | RTLD_LOCAL);
               vendor_driver == nullptr) {
        tell_user(std::string("the Level Zero driver cannot be loaded: ") + dlerror());
        return false;
    }
    intercept_memory(intercepts);
    intercept_modules(intercepts);
    intercept_lists(intercepts);
    intercept_waits(intercepts);
    intercepts.zeDriverGetExtensionFunctionAddress = get_function;
    // This is the first sign that a process means to use a device, and not only to list some.
    intercepts.zeContextCreate = [](auto... arguments) {
        ask_for_debugger();
        return next.zeContextCreate(arguments...);
    };
    intercepts.zeContextCreateEx = [](auto... arguments) {
        ask_for_debugger();
        return next.zeContextCreateEx(arguments...);
    };
    mode.checked = start_adapter();
    sycl::prefer_spirv();
    return true;
}

ze_result_t fill_from_vendor(const char* getter, uint32_t version, Untyped* table) {
    const auto get =
        reinterpret_cast<ze_result_t (*)(uint32_t, Untyped*)>(dlsym(vendor_driver, getter));
    // The loader does not say how long its table is. A spare one shows which slots the driver
    // fills.
    std::array<Untyped, 256> filled{};
    if (get == nullptr) {
        return ZE_RESULT_SUCCESS;
    }
    if (const ze_result_t result = get(version, table); result != ZE_RESULT_SUCCESS) {
        return result;
    }
    get(version, filled.data());
    // The functions for tools and for managing the device stay the vendor's. Some take floats,
    // which the entries would not pass on.
    const bool is_core = std::string_view(getter).starts_with("zeGet");
    for (size_t index = 0; index < call_count; ++index) {
        const CallInfo& call = all_calls()[index];
        if (call.table == getter && filled.at(call.slot) != nullptr &&
            (is_core || changes_list(call.name))) {
            next.set(index, filled.at(call.slot));
            table[call.slot] = entries.at(index);
        }
    }
    return ZE_RESULT_SUCCESS;
}

ze_result_t fill_table(const char* getter, uint32_t version, Untyped* table) noexcept try {
    static const bool started = start_layer();
    if (!started || table == nullptr) {
        return ZE_RESULT_ERROR_UNINITIALIZED;
    }
    if (!mode.on_cpu) {
        return fill_from_vendor(getter, version, table);
    }
    for (size_t index = 0; index < call_count; ++index) {
        if (const CallInfo& call = all_calls()[index];
            call.table == getter && ZE_MINOR_VERSION(version) >= call.since) {
            table[call.slot] = entries.at(index);
        }
    }
    return ZE_RESULT_SUCCESS;
} catch (const std::exception&) {
    return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
}

} // namespace
} // namespace offload::agent::level_zero

/// entry.cpp calls this for each table that the loader asks for.
extern "C" [[gnu::visibility("default")]] uint32_t
gdb_offload_fill_ze_table(const char* getter, uint32_t version, void* table) {
    using namespace offload::agent::level_zero;
    return fill_table(getter, version, static_cast<Untyped*>(table));
}
