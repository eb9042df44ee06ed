#include "server/agent/opencl/programs.h"

#include "server/agent/opencl/cached_binaries.h"
#include "server/agent/opencl/device_traits.h"
#include "server/agent/session/sycl_runtime.h"
#include "server/base/hash.h"
#include "server/base/shared.h"
#include "server/contracts/spirv.h"

#include <cstring>
#include <unordered_map>

namespace offload::agent::opencl {

namespace {

using BuildCallback = void (*)(cl_program, void*);

struct ProgramRecord {
    Origin origin;
    std::shared_ptr<Build> build;
};

auto program_records() {
    static auto& all = lasting<Shared<std::unordered_map<cl_program, ProgramRecord>>>();
    return all.lock();
}

void add_program(cl_program program, Origin origin, std::shared_ptr<Build> build = nullptr) {
    if (program != nullptr) {
        (*program_records())[program] = {std::move(origin), std::move(build)};
    }
}

/// The program's units as a compilation with `options` sees them.
Origin compiled_with(cl_program program, const char* options) {
    Origin origin = (*program_records())[program].origin;
    for (Unit& unit : origin.units) {
        if (unit.language == Language::spirv) {
            unit.text = spirv::specialise(std::move(unit.text), origin.constants);
        }
        unit.options = options != nullptr ? options : "";
    }
    return origin;
}

/// Removes the debug options from a build of SPIR-V, so that the launches that are left to the
/// vendor run at full speed. Returns nothing for any other program.
std::optional<std::string> options_for_vendor(const Origin& origin, const char* options) {
    // A comparison must see the very code that the program would run by itself.
    if (options == nullptr || analysis().compares || origin.units.empty() ||
        origin.units[0].language != Language::spirv) {
        return std::nullopt;
    }
    Strings words = split(options, " ");
    std::erase_if(words,
                  [](const auto& word) { return word == "-g" || word == "-cl-opt-disable"; });
    return join(words, " ");
}

std::shared_ptr<Build> start_build(cl_context context, std::span<const cl_device_id> devices,
                                   Origin origin) {
    const auto all = info_list<cl_device_id>(next.clGetContextInfo, context, CL_CONTEXT_DEVICES);
    if (all.empty()) {
        return nullptr;
    }
    return std::make_shared<Build>(context, devices.empty() ? all[0] : devices[0],
                                   std::move(origin));
}

void finish_build(Build& build, cl_program program, std::span<const cl_device_id> devices,
                  bool failed) {
    const auto all = info_list<cl_device_id>(next.clGetProgramInfo, program, CL_PROGRAM_DEVICES);
    if (all.empty()) {
        return;
    }
    if (cl_device_id device = devices.empty() ? all[0] : devices[0]; !build.is_put_off(device)) {
        build.program_for(device, failed ? nullptr : program);
    }
}

std::span<const cl_device_id> device_list(cl_uint count, const cl_device_id* devices) {
    return {devices, devices != nullptr ? count : 0};
}

cl_context program_context(cl_program program) {
    return info<cl_context>(next.clGetProgramInfo, program, CL_PROGRAM_CONTEXT);
}

cl_program create_with_source(cl_context context, cl_uint count, const char** strings,
                              const size_t* lengths, cl_int* status) {
    cl_program program = next.clCreateProgramWithSource(context, count, strings, lengths, status);
    track([&] {
        Unit unit;
        for (cl_uint index = 0; program != nullptr && index < count; ++index) {
            const bool sized = lengths != nullptr && lengths[index] != 0;
            const std::string_view piece(strings[index],
                                         sized ? lengths[index] : std::strlen(strings[index]));
            unit.text += piece.substr(0, piece.find('\0'));
        }
        add_program(program, {.units = {std::move(unit)}});
    });
    return program;
}

cl_program create_with_binary(cl_context context, cl_uint count, const cl_device_id* devices,
                              const size_t* lengths, const unsigned char** binaries,
                              cl_int* binary_status, cl_int* status) {
    cl_program program = next.clCreateProgramWithBinary(context, count, devices, lengths, binaries,
                                                        binary_status, status);
    bool refused = false;
    track([&] {
        Origin origin;
        for (cl_uint index = 0; program != nullptr && index < count; ++index) {
            const std::string_view binary(reinterpret_cast<const char*>(binaries[index]),
                                          lengths[index]);
            if (spirv::has_magic(binary)) {
                origin.units = {{.language = Language::spirv, .text = std::string(binary)}};
            } else {
                origin.binaries[devices[index]] = content_hash(binary);
            }
        }
        add_program(program, origin);
        refused = std::ranges::any_of(
            origin.binaries, [](const auto& entry) { return should_be_rebuilt(entry.second); });
    });
    if (!refused) {
        return program;
    }
    next.clReleaseProgram(program);
    if (binary_status != nullptr) {
        std::fill_n(binary_status, count, CL_INVALID_BINARY);
    }
    if (status != nullptr) {
        *status = CL_INVALID_BINARY;
    }
    return nullptr;
}

cl_int build_program(cl_program program, cl_uint count, const cl_device_id* devices,
                     const char* options, BuildCallback callback, void* data) {
    std::shared_ptr<Build> build;
    std::optional<std::string> changed;
    // The build is recorded first, because the callback may launch a kernel before the vendor
    // returns.
    track([&] {
        Origin origin = compiled_with(program, options);
        changed = options_for_vendor(origin, options);
        build =
            start_build(program_context(program), device_list(count, devices), std::move(origin));
        std::swap((*program_records())[program].build, build);
    });
    const cl_int status = next.clBuildProgram(program, count, devices,
                                              changed ? changed->c_str() : options, callback, data);
    track([&] {
        if (status != CL_SUCCESS && status != CL_BUILD_PROGRAM_FAILURE) {
            (*program_records())[program].build = build;
        } else if (const auto current = find_build(program)) {
            finish_build(*current, program, device_list(count, devices), status != CL_SUCCESS);
        }
    });
    return status;
}

cl_int compile_program(cl_program program, cl_uint count, const cl_device_id* devices,
                       const char* options, cl_uint header_count, const cl_program* headers,
                       const char** header_names, BuildCallback callback, void* data) {
    Origin origin;
    std::optional<std::string> changed;
    track([&] {
        origin = compiled_with(program, options);
        std::ranges::for_each(origin.units, [](Unit& unit) { unit.compiled_alone = true; });
        changed = options_for_vendor(origin, options);
        const bool usable = headers != nullptr && header_names != nullptr && !origin.units.empty();
        for (cl_uint index = 0; usable && index < header_count; ++index) {
            for (const Unit& header : compiled_with(headers[index], nullptr).units) {
                origin.units[0].headers.emplace(header_names[index], header.text);
            }
        }
        (*program_records())[program].origin = origin;
    });
    const cl_int status =
        next.clCompileProgram(program, count, devices, changed ? changed->c_str() : options,
                              header_count, headers, header_names, callback, data);
    if (status == CL_COMPILE_PROGRAM_FAILURE || status == CL_BUILD_PROGRAM_FAILURE) {
        track([&] {
            if (const auto build =
                    start_build(program_context(program), device_list(count, devices), origin)) {
                finish_build(*build, program, device_list(count, devices), true);
            }
        });
    }
    return status;
}

Origin linked_origin(std::span<const cl_program> inputs) {
    Origin whole;
    for (cl_program input : inputs) {
        const Origin part = (*program_records())[input].origin;
        if (part.units.empty()) {
            return {};
        }
        whole.units.insert(whole.units.end(), part.units.begin(), part.units.end());
    }
    return whole;
}

cl_program link_program(cl_context context, cl_uint count, const cl_device_id* devices,
                        const char* options, cl_uint input_count, const cl_program* inputs,
                        BuildCallback callback, void* data, cl_int* status_out) {
    Origin origin;
    std::shared_ptr<Build> build;
    track([&] {
        origin = linked_origin({inputs, inputs != nullptr ? input_count : 0});
        if (options != nullptr && contains(split(options), "-cl-denorms-are-zero")) {
            std::ranges::for_each(origin.units,
                                  [](Unit& unit) { unit.options += " -cl-denorms-are-zero"; });
        }
        if (options == nullptr || !contains(options, "-create-library")) {
            build = start_build(context, device_list(count, devices), origin);
        }
    });
    // The vendor does not get the callback. We call it ourselves, once the new program is recorded.
    cl_int status = CL_SUCCESS;
    cl_program program = next.clLinkProgram(context, count, devices, options, input_count, inputs,
                                            nullptr, callback != nullptr ? nullptr : data, &status);
    track([&] {
        add_program(program, std::move(origin), build);
        if (build && program != nullptr) {
            finish_build(*build, program, device_list(count, devices), status != CL_SUCCESS);
        }
    });
    if (callback != nullptr && program != nullptr) {
        callback(program, data);
    }
    if (status_out != nullptr) {
        *status_out = status;
    }
    return program;
}

/// A program that fetches its binaries is about to cache them. The server remembers their source,
/// for a later run that loads only the binaries.
void remember_fetched(cl_program program, const unsigned char* const* binaries) {
    const std::shared_ptr<Build> build = find_build(program);
    const auto sizes = info_list<size_t>(next.clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
    const auto devices =
        info_list<cl_device_id>(next.clGetProgramInfo, program, CL_PROGRAM_DEVICES);
    for (size_t index = 0; build && index < std::min(sizes.size(), devices.size()); ++index) {
        if (binaries[index] == nullptr || sizes[index] == 0) {
            continue;
        }
        if (const Recipe recipe = build->recipe_for(devices[index]); !recipe.units.empty()) {
            remember_binaries(recipe, {content_hash({reinterpret_cast<const char*>(binaries[index]),
                                                     sizes[index]})});
        }
    }
}

cl_int get_program_info(cl_program program, cl_program_info name, size_t size, void* value,
                        size_t* size_out) {
    const cl_int status = next.clGetProgramInfo(program, name, size, value, size_out);
    if (status == CL_SUCCESS && name == CL_PROGRAM_BINARIES && value != nullptr) {
        track([&] { remember_fetched(program, static_cast<const unsigned char* const*>(value)); });
    }
    return status;
}

cl_int release_program(cl_program program) {
    // A record that outlives its program is replaced when the handle is used again.
    track([&] {
        const auto kernels_attached = find_build(program).use_count() > 2;
        if (!kernels_attached &&
            info<cl_uint>(next.clGetProgramInfo, program, CL_PROGRAM_REFERENCE_COUNT) == 1) {
            program_records()->erase(program);
        }
    });
    return next.clReleaseProgram(program);
}

} // namespace

Build::Build(cl_context context, cl_device_id device, Origin origin)
    : context_(context), origin_(std::move(origin)) {
    pending_.emplace(device, start(device));
}

Recipe Build::recipe_for(cl_device_id device) const {
    std::error_code ignored;
    return {origin_.units, describe_device(context_, device, origin_.units),
            std::filesystem::current_path(ignored)};
}

PendingProgram Build::start(cl_device_id device) const {
    std::string binary;
    if (origin_.units.empty()) {
        const auto found = origin_.binaries.find(device);
        binary = found != origin_.binaries.end() ? found->second : "unknown";
    }
    return {recipe_for(device), binary};
}

bool Build::is_put_off(cl_device_id device) {
    const std::scoped_lock lock(mutex_);
    const auto found = pending_.find(device);
    return found != pending_.end() && found->second.is_put_off();
}

const Module& Build::program_for(cl_device_id device, cl_program handle) {
    const std::scoped_lock lock(mutex_);
    const Module*& program = programs_[device];
    if (program == nullptr) {
        auto started = pending_.extract(device);
        PendingProgram pending = started ? std::move(started.mapped()) : start(device);
        const std::string names =
            handle != nullptr ? info_text(next.clGetProgramInfo, handle, CL_PROGRAM_KERNEL_NAMES)
                              : "";
        program = &pending.finish(split(names, ";"), handle == nullptr);
    }
    return *program;
}

std::shared_ptr<Build> find_build(cl_program program) {
    const auto all = program_records();
    const auto found = all->find(program);
    return found == all->end() ? nullptr : found->second.build;
}

cl_program create_with_il(CreateWithIl create, cl_context context, const void* il, size_t size,
                          cl_int* status) {
    Origin origin;
    std::string optimisable;
    track([&] {
        const std::string module(static_cast<const char*>(il), il != nullptr ? size : 0);
        origin.units = {{.language = Language::spirv, .text = module}};
        if (spirv::is_complete(module)) {
            optimisable = analysis().compares ? "" : spirv::allow_optimisation(module);
        } else {
            debugger::remark("the SPIR-V given to clCreateProgramWithIL (" +
                             std::to_string(module.size()) +
                             " bytes) is truncated or damaged; build it again.");
        }
    });
    cl_program program =
        create(context, optimisable.empty() ? il : optimisable.data(), size, status);
    track([&] { add_program(program, std::move(origin)); });
    return program;
}

cl_int set_constant(SetConstant real, cl_program program, cl_uint id, size_t size,
                    const void* value) {
    const cl_int status = real(program, id, size, value);
    if (status == CL_SUCCESS) {
        track([&] {
            (*program_records())[program].origin.constants[id].assign(
                static_cast<const char*>(value), size);
        });
    }
    return status;
}

void intercept_programs(cl_icd_dispatch& table) {
    table.clCreateProgramWithSource = create_with_source;
    table.clCreateProgramWithBinary = create_with_binary;
    table.clCreateProgramWithIL = [](cl_context context, const void* il, size_t size,
                                     cl_int* status) {
        return create_with_il(next.clCreateProgramWithIL, context, il, size, status);
    };
    table.clCreateProgramWithBuiltInKernels = [](auto... arguments) {
        cl_program program = next.clCreateProgramWithBuiltInKernels(arguments...);
        track([&] { add_program(program, {}); });
        return program;
    };
    table.clSetProgramSpecializationConstant = [](auto... arguments) {
        return set_constant(next.clSetProgramSpecializationConstant, arguments...);
    };
    // SYCL makes its context before it chooses among a program's images.
    static const auto create_context = table.clCreateContext;
    table.clCreateContext = [](auto... arguments) {
        track(sycl::prefer_spirv);
        return create_context(arguments...);
    };
    table.clBuildProgram = build_program;
    table.clCompileProgram = compile_program;
    table.clLinkProgram = link_program;
    table.clGetProgramInfo = get_program_info;
    table.clReleaseProgram = release_program;
}

} // namespace offload::agent::opencl
