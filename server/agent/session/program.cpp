#include "server/agent/session/program.h"

#include "server/agent/session/analysis.h"
#include "server/agent/session/debugger.h"
#include "server/base/error.h"
#include "server/base/shared.h"
#include "server/contracts/locations.h"
#include "server/contracts/size_limits.h"

namespace offload::agent {

namespace {

CompileReply compile(const Request& request) try {
    return decode<CompileReply>(ask_server(request).await_reply());
} catch (const Error& error) {
    return {.problem = error.what()};
}

CompileReply outline_copy(CompileRequest request, Variant variant) {
    request.variant = std::move(variant);
    request.only_outline = true;
    return compile(request);
}

/// Whether compiling may read a header, which could be gone or changed by the first launch.
bool may_read_headers(const Recipe& recipe) {
    const VendorOptions& vendors = recipe.device.options;
    return std::ranges::any_of(recipe.units, [&](const Unit& unit) {
        const std::string options = unit.options + vendors.replacement.value_or("") +
                                    vendors.for_building + vendors.for_compiling;
        return unit.language == Language::opencl_c &&
               (contains(unit.text, "include") || contains(unit.text, "import") ||
                contains(options, "-include") || contains(options, "-imacros"));
    });
}

/// A binary's headers are not known here, and a capture carries the files as they were at the
/// build.
bool may_be_put_off(const CompileRequest& request) {
    return request.only_outline && request.binary.empty() && !analysis().capturing.saves_any() &&
           !may_read_headers(request.recipe);
}

struct Varied {
    std::shared_ptr<const CompileRequest> request;
    std::shared_ptr<const Recipe> recipe; ///< Null until the copy is loaded.
};

auto varied_copies() {
    static auto& all = lasting<Shared<std::map<const Recipe*, Varied>>>();
    return all.lock();
}

const Module& load(uint32_t id, CompileRequest asked, CompileReply reply, bool rejected) {
    const auto request = std::make_shared<const CompileRequest>(std::move(asked));
    const Module& module = process_engine().load(
        {.recipe = {request, &request->recipe},
         .reply = reply,
         .id = id,
         .compile_fast_copy = [request] { return outline_copy(*request, {.fast = true}); },
         .variant = request->variant,
         .compile_kernel = compile});
    varied_copies()->try_emplace(&request->recipe, Varied{request});
    if (!request->variant.fast) {
        reply.problem = module.problem();
        debugger::notify(ProgramBuilt{id,
                                      std::move(reply),
                                      rejected,
                                      {module.functions().begin(), module.functions().end()},
                                      reinterpret_cast<uint64_t>(module.states().data())});
    }
    return module;
}

} // namespace

engine::Engine& process_engine() {
    static auto& instance = lasting<engine::Engine>(debugger::run_directory());
    return instance;
}

Exchange ask_server(const Request& request) {
    return {debugger::run_directory() / run_file::socket, encode(request)};
}

PendingProgram::PendingProgram(Recipe recipe, std::string binary) {
    try {
        check_size(recipe);
        request_ = {std::move(recipe),
                    std::move(binary),
                    split(read_file("/proc/self/cmdline"), {"\0", 1}),
                    std::filesystem::read_symlink("/proc/self/exe"),
                    {engine_settings().checks, !debugger::attached(), engine_settings().traces,
                     analysis().selections}};
        request_.variant.numeric = analysis().numeric;
        // gdb needs every kernel's code at once, to resolve pending breakpoints.
        request_.only_outline = request_.variant.fast;
        if (!may_be_put_off(request_)) {
            exchange_ = ask_server(request_);
        }
    } catch (const std::exception& error) {
        problem_ = error.what();
    }
}

const Module& PendingProgram::finish(const Strings& vendor_kernels, bool rejected) {
    CompileReply reply{.problem = problem_};
    try {
        if (exchange_) {
            reply = decode<CompileReply>(exchange_->await_reply());
        } else if (is_put_off()) {
            reply = compile(request_);
        }
    } catch (const Error& error) {
        reply.problem = error.what();
    }
    if (!reply.problem.empty()) {
        for (const std::string& name : vendor_kernels) {
            reply.manifest.kernels.push_back(
                {.name = name, .display_name = name.starts_with("_Z") ? "(SYCL)" : name});
        }
    }
    // Programs often build one source again and again, so an identical build is loaded only once.
    static auto& programs = lasting<Shared<std::map<std::string, const Module*>>>();
    const std::string key =
        (rejected ? "-" : "+") + (reply.module.empty() ? encode(reply) : reply.module);
    const auto known = programs.lock();
    if (!known->contains(key)) {
        known->emplace(key, &load(static_cast<uint32_t>(known->size()), std::move(request_),
                                  std::move(reply), rejected));
    }
    return *known->at(key);
}

std::shared_ptr<const Recipe> load_varied_copy(const std::shared_ptr<const Recipe>& program) {
    Varied varied = varied_copies()->at(program.get());
    if (!varied.recipe) {
        varied.recipe = std::make_shared<const Recipe>(*program);
        Variant variant = varied.request->variant;
        variant.varies = true;
        const CompileReply reply = outline_copy(*varied.request, variant);
        if (!reply.problem.empty()) {
            throw Error(reply.problem);
        }
        process_engine().load({.recipe = varied.recipe,
                               .reply = reply,
                               .variant = variant,
                               .compile_kernel = compile});
        varied_copies()->at(program.get()) = varied;
    }
    return varied.recipe;
}

CompileReply compile_device_copy(const Recipe& program, const DeviceTarget& target) {
    const CompileRequest first = *varied_copies()->at(&program).request;
    const CompileRequest request{first.recipe,
                                 first.binary,
                                 first.command_line,
                                 first.executable,
                                 {.checks = Checks::bounds, .fast = true, .device = target}};
    return decode<CompileReply>(ask_server(request).await_reply());
}

void remember_binaries(const Recipe& recipe, const Strings& binaries) {
    check_size(recipe);
    const auto reply =
        decode<CompileReply>(ask_server(RememberRequest{recipe, binaries}).await_reply());
    if (!reply.problem.empty()) {
        throw Error(reply.problem);
    }
}

} // namespace offload::agent
