// Follows modules and kernels, and has our copy of each module compiled.
#pragma once

#include "server/agent/level_zero/runtime.h"
#include "server/agent/level_zero/variables.h"
#include "server/agent/session/program.h"

namespace offload::agent::level_zero {

/// All that the program has set on a kernel. A launch keeps it as it was when it was appended.
struct KernelSettings {
    struct Given {
        size_t size = 0;
        std::optional<std::string> bytes; ///< None for local memory, a null pointer or a zero.

        bool operator==(const Given&) const = default;
    };

    std::vector<std::optional<Given>> arguments;
    std::array<uint32_t, 3> group_size{}; ///< Zeroes until it is set.
    std::array<uint32_t, 3> offset{};
    ze_kernel_indirect_access_flags_t indirect_access = 0;
};

struct ModuleRecord;
class BuiltCopy;

/// The driver's kernel is destroyed with this record, so it lasts as long as any recorded launch.
class KernelRecord {
public:
    KernelRecord(ze_kernel_handle_t handle, std::string name, std::shared_ptr<ModuleRecord> module);
    KernelRecord(const KernelRecord&) = delete;
    KernelRecord& operator=(const KernelRecord&) = delete;
    ~KernelRecord();

    /// Calls `append` while the driver's kernel has these settings in place of the current ones.
    ze_result_t with_settings(const KernelSettings& then,
                              const std::function<ze_result_t()>& append);

    /// Null if the kernel uses no program-scope variable.
    [[nodiscard]] ProgramVariables* variables() const;
    /// What the program built the kernel's module with.
    [[nodiscard]] const std::string& build_flags() const;

    ze_kernel_handle_t handle;
    std::string name;
    const LoadedKernel* copy; ///< Ours; null if there is none.
    ze_kernel_properties_t properties{.stype = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
    Shared<KernelSettings> settings;
    std::shared_ptr<BuiltCopy> device_copy; ///< Null until a launch needs it.

private:
    std::shared_ptr<ModuleRecord> module_;
    std::shared_ptr<ModuleVariables> variables_;
};

/// Null for a handle that is not a live kernel's.
std::shared_ptr<KernelRecord> find_kernel(ze_kernel_handle_t handle);

} // namespace offload::agent::level_zero
