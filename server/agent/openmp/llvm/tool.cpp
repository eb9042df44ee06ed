#include "server/agent/openmp/llvm/tool.h"

#include "server/agent/openmp/checks/mappings.h"
#include "server/agent/openmp/checks/wording.h"
#include "server/agent/openmp/llvm/allocator.h"
#include "server/agent/openmp/llvm/images.h"
#include "server/agent/openmp/next.h"
#include "server/agent/openmp/races/in_flight.h"
#include "server/agent/openmp/regions.h"
#include "server/agent/openmp/runtime_call.h"
#include "server/agent/openmp/sanitized/build.h"

#include <algorithm>
#include <omp-tools.h>

namespace offload::agent::openmp::llvm {

thread_local const Directive* current_directive = nullptr;

namespace {

constexpr uint64_t max_padding = 16;

thread_local std::optional<RunningRegion> running;
thread_local std::unique_ptr<sanitized::CheckedRegion> checked_for_races;
bool active = false;

// The runtime accepts only one tool. So we start Archer ourselves, and pass on to it the
// callbacks that we both need.
ompt_start_tool_result_t* archer = nullptr;
ompt_callback_implicit_task_t archers_implicit_task = nullptr;
ompt_callback_sync_region_t archers_sync_region = nullptr;
ompt_callback_task_schedule_t archers_task_schedule = nullptr;
ompt_function_lookup_t real_lookup = nullptr;
ompt_set_callback_t set_callback = nullptr;

uintptr_t number(const void* pointer) {
    return reinterpret_cast<uintptr_t>(pointer);
}

/// Finds the clause that caused an allocation. When a struct's members are mapped, the clause for
/// the whole struct has no name, so we take the name from the first member's clause.
Clause clause_for(const Directive& directive, uintptr_t host, uint64_t size) {
    const std::vector<Clause>& clauses = directive.clauses;
    const auto own = std::ranges::find_if(clauses, [&](const Clause& clause) {
        return !clause.is_value && clause.host == host && size - clause.size < max_padding;
    });
    Clause found =
        own != clauses.end() ? *own : Clause{.host = host, .size = size, .is_private = host == 0};
    if (own != clauses.end() && own->name.empty() && own + 1 != clauses.end()) {
        found.name = own[1].name.substr(0, std::min(own[1].name.find('.'), own[1].name.find("->")));
    }
    return found;
}

void note_device_block(uintptr_t host, uintptr_t block, uint64_t size, int32_t device) {
    const auto mapping = std::make_shared<Mapping>();
    mapping->device = device;
    if (current_directive == nullptr) {
        mapping->origin = Mapping::Origin::allocation;
        mapping->clause.size = size;
        mapping->mapped = here("allocated");
    } else {
        mapping->clause = clause_for(*current_directive, host, size);
        mapping->mapped = {current_directive->place, mapping->title() + " mapped"};
    }
    if (current_directive != nullptr && host != 0 && size == sizeof(void*) &&
        mapping->clause.name.empty() &&
        std::ranges::count(current_directive->clauses, host, &Clause::pointer) != 0) {
        mapping->origin = Mapping::Origin::pointer;
    }
    if (mapping->clause.is_private) {
        mapping->origin = Mapping::Origin::temporary;
        mapping->clause.host = 0;
    }
    mapping->device_address = block + size - mapping->size();
    if (is_checked()) {
        mapping->track_contents();
    }
    mappings().lock()->add(mapping);
}

void note_release(uintptr_t block) {
    const auto all = mappings().lock();
    for (uint64_t padding = 0; padding < max_padding; ++padding) {
        if (const MappingPointer mapping = all->at(block + padding)) {
            return all->remove(mapping->device_address, current_directive);
        }
    }
}

void on_data(ompt_scope_endpoint_t endpoint, ompt_data_t* /*task*/, ompt_data_t* /*target*/,
             ompt_id_t* /*id*/, ompt_target_data_op_t operation, void* source,
             int /*source_device*/, void* destination, int destination_device, size_t size,
             const void* caller) {
    // We do not wrap every function that moves data, so the host may still be watched here.
    const RuntimeCall call(number(caller), false);
    const bool ends = endpoint == ompt_scope_end;
    track([&] {
        if (operation == ompt_target_data_alloc) {
            expect_allocation(ends || !is_checked() ? 0 : size);
            if (ends && destination != nullptr && size != 0) {
                note_device_block(number(source), number(destination), size, destination_device);
            }
        } else if (operation == ompt_target_data_delete && !ends) {
            note_release(number(source));
        } else if (operation == ompt_target_data_transfer_to_device && ends) {
            mappings().lock()->transfer({number(destination), number(destination) + size}, true);
            races::in_flight::note_copy(number(source),
                                        {number(destination), number(destination) + size}, true);
        } else if (operation == ompt_target_data_transfer_from_device && ends) {
            mappings().lock()->transfer({number(source), number(source) + size}, false);
            races::in_flight::note_copy(number(destination),
                                        {number(source), number(source) + size}, false);
            // The destination may be another device. If it is the host, this call finds no mapping.
            mappings().lock()->transfer({number(destination), number(destination) + size}, true);
        }
    });
}

void on_submit(ompt_scope_endpoint_t endpoint, ompt_data_t* /*target*/, ompt_id_t* /*id*/,
               unsigned /*teams*/) {
    track([&] {
        if (endpoint == ompt_scope_end) {
            checked_for_races.reset();
            running.reset();
        } else if (current_directive != nullptr && current_directive->code != 0) {
            if (running.emplace(*current_directive).is_selected() && sanitized::follows_races()) {
                checked_for_races = std::make_unique<sanitized::CheckedRegion>(*current_directive);
            }
        }
    });
}

void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t* parallel, ompt_data_t* task,
                      unsigned count, unsigned index, int flags) {
    if (archers_implicit_task != nullptr) {
        archers_implicit_task(endpoint, parallel, task, count, index, flags);
    }
    if (endpoint == ompt_scope_end) {
        // libomp later aborts at `taskwait depend` on this thread, if Archer's pointer is left
        // here.
        if (task != nullptr) {
            task->ptr = nullptr;
        }
        races::in_flight::note_parallel_end();
        return leave_team();
    }
    races::in_flight::note_parallel_begin();
    prepare_thread_for_crash();
    if ((flags & ompt_task_initial) != 0) {
        // The program's own first task comes with the index 1.
        return enter_team({index < count ? index : 0, count});
    }
    // The runtime's answers are wrong while it sets up a team of one.
    if (const ThreadPosition outer = own_position(); index == 0) {
        return enter_team({outer.team, outer.teams, index, count});
    }
    static auto* const team = runtime_function<int()>("omp_get_team_num");
    static auto* const teams = runtime_function<int()>("omp_get_num_teams");
    enter_team({static_cast<uint32_t>(team()), static_cast<uint32_t>(teams()), index, count});
}

void on_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t* parallel,
             ompt_data_t* task, const void* caller) {
    if (archers_sync_region != nullptr) {
        archers_sync_region(kind, endpoint, parallel, task, caller);
    }
    // A taskgroup waits only at its end.
    if (kind != ompt_sync_region_taskgroup || endpoint == ompt_scope_end) {
        races::in_flight::note_full_wait();
    }
}

void on_task_switch(ompt_data_t* before, ompt_task_status_t status, ompt_data_t* after) {
    if (archers_task_schedule != nullptr) {
        archers_task_schedule(before, status, after);
    }
    if (status == ompt_task_complete || status == ompt_task_cancel || status == ompt_task_detach) {
        races::in_flight::note_task_end(before);
    }
}

const void* find_tied_task() {
    static auto* const ask =
        reinterpret_cast<ompt_get_task_info_t>(real_lookup("ompt_get_task_info"));
    int flags = 0;
    ompt_data_t* task = nullptr;
    ask(0, &flags, &task, nullptr, nullptr, nullptr);
    return (flags & ompt_task_untied) == 0 ? task : nullptr;
}

void on_device(int /*number*/, const char* /*type*/, ompt_device_t* /*device*/,
               ompt_function_lookup_t /*lookup*/, const char* /*documentation*/) {
    active = true;
}

void on_load(int device, const char* /*file*/, int64_t /*offset*/, void* /*address_in_file*/,
             size_t /*size*/, void* /*host*/, void* /*on_device*/, uint64_t /*module*/) {
    track([&] { note_loaded_image(device); });
}

ompt_interface_fn_t lookup_for_archer(const char* name) {
    const ompt_set_callback_t set_for_archer = [](ompt_callbacks_t event,
                                                  ompt_callback_t callback) {
        if (event == ompt_callback_implicit_task) {
            archers_implicit_task = reinterpret_cast<ompt_callback_implicit_task_t>(callback);
        } else if (event == ompt_callback_sync_region) {
            archers_sync_region = reinterpret_cast<ompt_callback_sync_region_t>(callback);
        } else if (event == ompt_callback_task_schedule) {
            archers_task_schedule = reinterpret_cast<ompt_callback_task_schedule_t>(callback);
        } else {
            return set_callback(event, callback);
        }
        return ompt_set_always;
    };
    return std::string_view(name) == "ompt_set_callback"
               ? reinterpret_cast<ompt_interface_fn_t>(set_for_archer)
               : real_lookup(name);
}

int initialise(ompt_function_lookup_t lookup, int host_device, ompt_data_t* /*data*/) {
    real_lookup = lookup;
    set_callback = reinterpret_cast<ompt_set_callback_t>(lookup("ompt_set_callback"));
    if (archer != nullptr &&
        archer->initialize(lookup_for_archer, host_device, &archer->tool_data) == 0) {
        archer = nullptr;
    }
    set_callback(ompt_callback_target_data_op_emi, reinterpret_cast<ompt_callback_t>(on_data));
    set_callback(ompt_callback_target_submit_emi, reinterpret_cast<ompt_callback_t>(on_submit));
    set_callback(ompt_callback_implicit_task, reinterpret_cast<ompt_callback_t>(on_implicit_task));
    set_callback(ompt_callback_device_initialize, reinterpret_cast<ompt_callback_t>(on_device));
    set_callback(ompt_callback_device_load, reinterpret_cast<ompt_callback_t>(on_load));
    if (sanitized::is_sanitized()) {
        set_callback(ompt_callback_sync_region, reinterpret_cast<ompt_callback_t>(on_wait));
        set_callback(ompt_callback_task_schedule,
                     reinterpret_cast<ompt_callback_t>(on_task_switch));
        sanitized::find_host_tasks_with(find_tied_task);
    }
    return 1;
}

void finalise(ompt_data_t* /*data*/) {
    if (archer != nullptr) {
        archer->finalize(&archer->tool_data);
    }
}

void start_archer(unsigned version, const char* runtime) {
    Dl_info libomp{};
    dladdr(dlsym(RTLD_DEFAULT, "__kmpc_fork_call"), &libomp);
    std::error_code ignored;
    const Path beside =
        std::filesystem::canonical(libomp.dli_fname != nullptr ? libomp.dli_fname : "", ignored)
            .parent_path();
    for (const Path& file :
         {beside / "libarcher.so", Path("libarcher.so"), Path(OFFLOAD_LLVM_LIB) / "libarcher.so"}) {
        if (void* library = dlopen(file.c_str(), RTLD_LAZY)) {
            archer = reinterpret_cast<decltype(&ompt_start_tool)>(
                dlsym(library, "ompt_start_tool"))(version, runtime);
            return;
        }
    }
    debugger::remark("libarcher.so was not found, so ThreadSanitizer will report races that are "
                     "none. Install libomp-19-dev.");
}

} // namespace

bool tool_is_active() {
    return active;
}

} // namespace offload::agent::openmp::llvm

extern "C" [[gnu::visibility("default")]] ompt_start_tool_result_t*
ompt_start_tool(unsigned omp_version, const char* runtime_name) {
    using namespace offload::agent::openmp;
    static ompt_start_tool_result_t tool{llvm::initialise, llvm::finalise, {}};
    bool wanted = false;
    track([&] {
        wanted = runtime_function<void()>("__tgt_register_lib") != nullptr && is_watched() &&
                 !offload::llvm_versions::is_unknown(runtime_version());
        if (wanted && sanitized::is_sanitized()) {
            llvm::start_archer(omp_version, runtime_name);
        }
    });
    return wanted ? &tool : nullptr;
}
