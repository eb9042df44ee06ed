#pragma once

#include "server/agent/opencl/runtime.h"
#include "server/agent/session/program.h"

#include <memory>
#include <mutex>

namespace offload::agent::opencl {

/// What a cl_program is made of.
struct Origin {
    std::vector<Unit> units;
    std::map<uint32_t, std::string> constants;    ///< Specialisation constants, by id.
    std::map<cl_device_id, std::string> binaries; ///< Hashes, if it was loaded from binaries.
};

/// One build of a cl_program, with our copy of it for each device that runs it.
class Build {
public:
    /// Starts compiling for `device`.
    Build(cl_context context, cl_device_id device, Origin origin);

    /// Waits for the compilation. `handle` is the vendor's program, or null if its build failed.
    const Module& program_for(cl_device_id device, cl_program handle);
    /// Whether nothing is compiled for the device until `program_for` is called.
    [[nodiscard]] bool is_put_off(cl_device_id device);
    [[nodiscard]] Recipe recipe_for(cl_device_id device) const;

private:
    [[nodiscard]] PendingProgram start(cl_device_id device) const;

    cl_context context_;
    Origin origin_;
    std::mutex mutex_;
    std::map<cl_device_id, PendingProgram> pending_;
    std::map<cl_device_id, const Module*> programs_;
};

/// Null if the program has not been built, or was made in a way that the layer cannot see.
std::shared_ptr<Build> find_build(cl_program program);

using CreateWithIl = cl_program (*)(cl_context, const void*, size_t, cl_int*);
cl_program create_with_il(CreateWithIl create, cl_context context, const void* il, size_t size,
                          cl_int* status);
using SetConstant = cl_int (*)(cl_program, cl_uint, size_t, const void*);
cl_int set_constant(SetConstant real, cl_program program, cl_uint id, size_t size,
                    const void* value);

} // namespace offload::agent::opencl
