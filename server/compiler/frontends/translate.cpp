#include "server/compiler/frontends/translate.h"

#include "server/base/error.h"
#include "server/base/process.h"
#include "server/compiler/frontends/build_options.h"
#include "server/compiler/frontends/copies.h"
#include "server/compiler/ir/builtin_name.h"
#include "server/compiler/ir/llvm_tool.h"
#include "server/contracts/locations.h"
#include "server/contracts/spirv.h"

#include <algorithm>

namespace offload::compiler {

namespace {

void append(Strings& words, const Strings& more) {
    words.insert(words.end(), more.begin(), more.end());
}

/// The features of extensions have macros in every version of the language.
bool is_feature_of_version_3(std::string_view name) {
    return take_prefix(name, "__opencl_c_") && !name.starts_with("ext_") &&
           !name.starts_with("integer_dot_product") && !name.starts_with("kernel_clock");
}

/// The options that give clang the real device's predefined macros and extensions.
Strings device_options(const DeviceTraits& device, bool optional_features) {
    Strings words{"-U__SPIR__",
                  "-U__SPIR64__",
                  "-U__SPIR",
                  "-U__SPIR64",
                  "-D__OPENCL_VERSION__=" + std::to_string(device.version),
                  device.images ? "-D__IMAGE_SUPPORT__=1" : "-U__IMAGE_SUPPORT__"};
    std::string extensions = "-cl-ext=-all";
    for (const std::string& extension : device.extensions) {
        if (optional_features || !is_feature_of_version_3(extension)) {
            extensions += ",+" + extension;
            words.push_back("-D" + extension + "=1");
        }
    }
    append(words, {"-Xclang", extensions});
    for (const auto& [name, value] : device.defined) {
        words.push_back(join({"-D" + name, value}, "="));
    }
    for (const std::string& name : device.undefined) {
        words.push_back("-U" + name);
    }
    return words;
}

std::string first_error(const Outcome& outcome, const std::string& tool = "it") {
    for (const std::string& line : split(outcome.errors, "\n")) {
        if (contains(line, "error:")) {
            return line;
        }
    }
    const std::string_view errors = trim(outcome.errors);
    return errors.empty() ? tool + " " + outcome.describe()
                          : std::string(errors.substr(0, errors.find('\n')));
}

/// The prerequisites in the Makefile rule that clang wrote.
Strings read_dependencies(const Path& rule_file) {
    std::string rule = replace_all(read_file(rule_file), "\\\n", " ");
    rule = replace_all(replace_all(replace_all(rule, "\\#", "#"), "$$", "$"), "\"", "\\\"");
    return split_quoted(rule.substr(rule.find(':') + 1));
}

void write_headers(const Unit& unit, const Path& directory) {
    for (const auto& [name, text] : unit.headers) {
        const Path relative = Path(name).lexically_normal();
        if (relative.is_absolute() || relative.empty() || *relative.begin() == "..") {
            throw Error("the embedded header name \"" + name + "\" leaves its directory");
        }
        std::filesystem::create_directories((directory / relative).parent_path());
        write_file(directory / relative, text);
    }
}

void compile_source(const CompileJob& job, const Unit& unit, const Path& output,
                    Manifest& manifest) {
    const Path scratch = output.parent_path();
    write_file(scratch / "program.cl", unit.text);
    write_headers(unit, scratch / "headers");

    Strings options{"-cl-std=" + job.recipe.device.default_standard};
    append(options, options_for_clang(options_in_effect(unit, job.recipe.device)));
    const std::string standard = *std::ranges::find_if(
        options.rbegin(), options.rend(), [](auto& word) { return word.starts_with("-cl-std="); });

    Strings words{llvm_tool("clang")};
    append(words, split("-x cl -target spir64 -emit-llvm -c -O0 -gdwarf-4 -fdebug-macro -w "
                        "-Xclang -disable-llvm-passes -cl-kernel-arg-info -fno-color-diagnostics "
                        "-Wno-int-conversion -Wno-implicit-int -MD -MT unit --no-default-config"));
    // Otherwise clang folds a cast of a constant that is out of range to an undefined value.
    words.emplace_back("-fno-strict-float-cast-overflow");
    if (job.variant.device && job.variant.device->format == DeviceTarget::Format::ptx) {
        // The last target counts. The source must see the same macros as for any other copy.
        append(words, split("-target nvptx64-nvidia-nvcl -nogpulib -U__NVPTX__ -U__PTX__ "
                            "-U__CUDA_ARCH__"));
    }
    if (!contains(standard, "++")) {
        // C99 leaves an inline function without a definition unless it is inlined.
        words.emplace_back("-fgnu89-inline");
    }
    append(words, device_options(job.recipe.device,
                                 contains(standard, "3.0") || contains(standard, "2021")));
    append(words, {"-I", scratch / "headers"});
    append(words, options);
    append(words, {"-I", job.recipe.directory});
    for (const std::string& directory : job.include_directories) {
        append(words, {"-I", directory});
    }
    append(words, options_for_copies(job, scratch));
    append(words, {"-MF", scratch / "rule", "-o", output, scratch / "program.cl"});

    Command clang{words, file_exists(job.recipe.directory) ? Path(job.recipe.directory) : scratch};
    Outcome outcome = run(clang);
    if (contains(outcome.errors, "undeclared")) {
        // Vendors' built-ins are declared only in the full header, which takes longer to read.
        append(clang.words, {"-cl-no-stdinc", "-Xclang", "-finclude-default-header", "-include",
                             helper_path("opencl-c-extensions.cl")});
        outcome = run(clang);
    }
    if (!outcome.succeeded()) {
        throw Error(first_error(outcome, "clang"));
    }
    for (const std::string& file : read_dependencies(scratch / "rule")) {
        if (!file.starts_with(scratch.native()) && !contains(file, "/include/opencl-c") &&
            !file.ends_with("/opencl-c-extensions.cl")) {
            manifest.includes.push_back(Path(job.recipe.directory) / file);
        }
    }
}

void read_spirv(const Unit& unit, const Path& output) {
    if (!spirv::is_complete(unit.text)) {
        throw Error("its SPIR-V is truncated or damaged; build it again");
    }
    const std::optional<Path> translator = find_llvm_spirv();
    if (!translator) {
        throw Error(std::string("reading SPIR-V takes llvm-spirv-19, which was not found; ") +
                    llvm_spirv_fix);
    }
    const Path input = output.parent_path() / "program.spv";
    write_file(input, unit.text);
    // OpenCL C's names for the built-ins let both languages share one library.
    const Outcome outcome =
        run({.words = {*translator, "-r", "--spirv-target-env=CL2.0", input, "-o", output}});
    if (!outcome.succeeded()) {
        throw Error("llvm-spirv cannot read its SPIR-V: " + first_error(outcome));
    }
}

} // namespace

std::vector<Path> translate_units(const CompileJob& job, const Path& scratch, Manifest& manifest) {
    std::vector<Path> outputs;
    for (const Unit& unit : job.recipe.units) {
        const Path directory = scratch / std::to_string(outputs.size());
        std::filesystem::create_directory(directory);
        outputs.push_back(directory / "unit.bc");
        if (unit.language == Language::spirv) {
            read_spirv(unit, outputs.back());
        } else {
            compile_source(job, unit, outputs.back(), manifest);
        }
        manifest.flushes_denormals |= flushes_denormals(options_in_effect(unit, job.recipe.device));
    }
    return outputs;
}

} // namespace offload::compiler
