#include "server/daemon/compile_service.h"

#include "server/base/error.h"
#include "server/base/hash.h"
#include "server/base/process.h"
#include "server/contracts/locations.h"
#include "server/contracts/vector_features.h"
#include "server/daemon/carried_files.h"
#include "server/daemon/openmp/device_image.h"
#include "server/daemon/openmp/lost_writes.h"
#include "server/daemon/openmp/variables.h"
#include "server/daemon/source_map.h"

#include <csignal>

namespace offload::server {

namespace {

constexpr auto compile_time_limit = std::chrono::minutes(5);
constexpr const char* binary_fix =
    "delete the program's cached kernel binaries, or switch its cache off, and run it again under "
    "gdb-offload. If the program rebuilds a binary that fails to load, set GDB_OFFLOAD_REBUILD=1";
constexpr const char* unseen_binary =
    "it was loaded from a binary that gdb-offload did not see being built; ";

Path compiler_path() {
    return helper_path("gdb-offload-compiler");
}

/// Changes whenever the same job might give different code.
std::string toolchain_state() {
    return std::to_string(modification_time(compiler_path())) +
           std::to_string(modification_time(helper_path("builtins.bc"))) +
           (has_avx2_and_fma() ? "v3" : "v1") + vector_features();
}

/// Returns advice if the disk is nearly full. Tools do not say so themselves: the linker, for
/// example, just gets SIGBUS.
std::string full_disk_advice(const Path& directory) {
    constexpr uintmax_t little_room = 1 << 20;
    std::error_code error;
    const bool full = std::filesystem::space(directory, error).available < little_room;
    return full && !error ? " (" + directory.parent_path().string() +
                                " is full or nearly so; make room, or set TMPDIR)"
                          : "";
}

std::string why_it_failed(const Outcome& compiler) {
    if (compiler.end == Outcome::End::exited && !compiler.output.empty()) {
        return std::string(trim(compiler.output));
    }
    // LLVM prints many harmless warnings. Its last line explains the failure only if the compiler
    // exited or aborted by itself.
    const Strings said = split(compiler.errors, "\n");
    const bool gave_up = compiler.end == Outcome::End::exited || compiler.code == SIGABRT;
    const bool lacks_library = contains(compiler.errors, "error while loading shared libraries");
    return "gdb-offload's compiler " + compiler.describe() +
           (gave_up && !said.empty() ? ": " + said.back() : "") +
           (lacks_library ? "; name that library's folder in GDB_OFFLOAD_LIBRARY_PATH" : "");
}

/// The directories that the units' -I options name.
std::vector<Path> include_directories_of(const Recipe& recipe) {
    std::vector<Path> directories;
    for (const Unit& unit : recipe.units) {
        const Strings words = split_quoted(unit.options);
        for (size_t index = 0; index < words.size(); ++index) {
            if (words[index].starts_with("-I")) {
                const bool is_apart = words[index] == "-I" && index + 1 < words.size();
                const std::string name = is_apart ? words[++index] : words[index].substr(2);
                directories.push_back((Path(recipe.directory) / name).lexically_normal());
            }
        }
    }
    return directories;
}

/// A SYCL runtime adds options of its own to SPIR-V's, and none of them changes the source.
std::string build_options_of(const Recipe& recipe) {
    Strings all;
    for (const Unit& unit : recipe.units) {
        const std::string options = join(split(unit.options), " ");
        if (unit.language == Language::opencl_c && !options.empty() && !contains(all, options)) {
            all.push_back(options);
        }
    }
    return join(all, "; ");
}

/// The compiler has given the kernels in generated text files of their own. This creates those.
void add_kernel_files(const Strings& generated, CompileReply& reply) {
    for (const Path saved : generated) {
        for (const Path file : reply.manifest.files) {
            if (file.parent_path() == saved.parent_path().lexically_normal() &&
                !contains(reply.sources, file.native())) {
                Cache::add_name(saved, file);
                reply.sources.push_back(file);
            }
        }
    }
}

/// Gives the outline a name in the run's directory, since the cache may be deleted before a launch.
Path keep_for_run(const Path& outline, const Path& run_directory) {
    Path kept = run_directory / outline.filename();
    if (!file_exists(kept)) {
        Cache::add_name(outline, kept);
    }
    return kept;
}

} // namespace

CompileService::CompileService(Path run_directory, const Path& cache_directory,
                               std::vector<Path> source_directories)
    : run_directory_(std::move(run_directory)), cache_(cache_directory, run_directory_ / "cache"),
      source_directories_(std::move(source_directories)) {
    cache_.prune();
}

std::string CompileService::respond(const std::string& request) const {
    CompileReply reply;
    try {
        const auto decoded = decode<Request>(request);
        if (const auto* stack = std::get_if<LocateRequest>(&decoded)) {
            return encode(locator_.locate(*stack));
        }
        if (const auto* image = std::get_if<DeviceImage>(&decoded)) {
            return encode(DeviceImage{tidy_device_image(image->bytes)});
        }
        if (const auto* frame = std::get_if<FrameRequest>(&decoded)) {
            return encode(describe_frame(*frame));
        }
        if (const auto* region = std::get_if<LostWritesRequest>(&decoded)) {
            return encode(find_lost_writes(*region));
        }
        if (const auto* recall = std::get_if<RecallRequest>(&decoded)) {
            reply.problem = cache_.recall(recall->binary) ? "" : unseen_binary;
        } else if (const auto* remember = std::get_if<RememberRequest>(&decoded)) {
            for (const std::string& binary : remember->binaries) {
                cache_.remember(binary, remember->recipe);
            }
        } else if (const auto* kernel = std::get_if<KernelRequest>(&decoded)) {
            compile(*kernel, reply);
        } else {
            compile(std::get<CompileRequest>(decoded), reply);
        }
    } catch (const std::exception& error) {
        reply.problem = error.what();
    }
    return encode(reply);
}

SearchPlaces CompileService::places_for(const CompileRequest& request, const Recipe& recipe) const {
    SearchPlaces places{.working_directory = request.recipe.directory};
    places.breakpoint_files =
        split(try_read_file(run_directory_ / run_file::breakpoint_files).value_or(""), "\n");
    for (const Place& selection : request.variant.selections) {
        places.breakpoint_files.push_back(selection.file);
    }
    places.named = places.breakpoint_files;
    places.directories = source_directories_;
    places.directories.emplace_back(request.recipe.directory);
    places.directories.push_back(Path(request.executable).parent_path());
    for (const std::string& word : request.command_line) {
        const Path file = (Path(request.recipe.directory) / word).lexically_normal();
        std::error_code ignored;
        if (std::filesystem::is_regular_file(file, ignored)) {
            places.named.push_back(file);
            // If the executable is an interpreter, kernels are likely to be near its script.
            places.directories.push_back(file.parent_path());
        }
    }
    std::ranges::copy(include_directories_of(recipe), std::back_inserter(places.directories));
    return places;
}

void CompileService::compile(const CompileRequest& request, CompileReply& reply) const {
    CompileJob job{request.recipe, {}, request.variant};
    job.only_outline = request.only_outline;
    std::optional<Cache::Remembered> remembered;
    if (!request.binary.empty()) {
        remembered = cache_.recall(request.binary);
        if (!remembered) {
            throw Error(std::string(unseen_binary) + binary_fix);
        }
        job.recipe = remembered->recipe;
    }

    const SearchPlaces places = places_for(request, job.recipe);
    const auto map = [&](std::string& text, const std::string& header_name) {
        MappedSource mapped = map_source(text, places, cache_, header_name);
        if (!mapped.generated.empty()) {
            job.generated_files.push_back(mapped.generated);
            std::ranges::copy_if(
                places.breakpoint_files, std::back_inserter(job.breakpoint_files),
                [&](const std::string& name) { return names_a_kernel({name}, text); });
        }
        text = std::move(mapped.text);
        reply.sources.insert(reply.sources.end(), mapped.files.begin(), mapped.files.end());
    };
    for (Unit& unit : job.recipe.units) {
        if (unit.language == Language::opencl_c && !job.recipe.carried) {
            map(unit.text, "");
            for (auto& [name, text] : unit.headers) {
                map(text, name);
            }
        }
    }
    for (const Path source : reply.sources) {
        job.include_directories.push_back(source.parent_path());
    }
    if (job.recipe.carried) {
        unpack_carried_files(job, reply, cache_);
        job.breakpoint_files = job.generated_files.empty() ? Strings() : places.breakpoint_files;
    }

    Cache::Module module = build(job, encode(job), reply.sources);
    for (const std::string& header : module.manifest.includes) {
        if (remembered && modification_time(header) > remembered->time) {
            throw Error("it was loaded from a binary that is older than " + header + "; " +
                        binary_fix);
        }
    }
    reply.module = job.only_outline ? keep_for_run(module.path, run_directory_) : module.path;
    reply.is_outline = job.only_outline;
    reply.manifest = std::move(module.manifest);
    reply.manifest.build_options = build_options_of(job.recipe);
    keep_for_capture(run_directory_, job, reply);
    add_kernel_files(job.generated_files, reply);
}

void CompileService::compile(const KernelRequest& request, CompileReply& reply) const {
    // An outline's name stands for its contents, and only its folder differs from run to run.
    Cache::Module module = build(request,
                                 Path(request.outline).filename().string() + "/" +
                                     std::to_string(request.index) + encode(request.variant),
                                 {});
    reply.module = module.path;
    reply.manifest = std::move(module.manifest);
}

Cache::Module CompileService::build(const CompilerJob& job, const std::string& identity,
                                    Strings inputs) const {
    const std::string key = content_hash(identity + toolchain_state());
    if (auto cached = cache_.find_module(key)) {
        return std::move(*cached);
    }
    const TemporaryDirectory scratch(run_directory_, "build-");
    write_file(scratch.path() / "job", encode(job));
    const Outcome outcome =
        run({.words = {compiler_path(), scratch.path()}, .time_limit = compile_time_limit});
    if (!outcome.succeeded()) {
        throw Error(why_it_failed(outcome) + full_disk_advice(run_directory_));
    }
    const auto manifest = decode<Manifest>(read_file(scratch.path() / "manifest"));
    const auto* program = std::get_if<CompileJob>(&job);
    if (program != nullptr) {
        inputs.insert(inputs.end(), manifest.includes.begin(), manifest.includes.end());
    }
    const bool is_outline = program != nullptr && program->only_outline;
    return cache_.add_module(key,
                             read_file(scratch.path() / (is_outline ? "outline.bc" : "module.so")),
                             manifest, inputs, is_outline);
}

} // namespace offload::server
