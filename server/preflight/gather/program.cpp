#include "server/base/error.h"
#include "server/contracts/llvm_versions.h"
#include "server/contracts/locations.h"
#include "server/preflight/gather/gather.h"
#include "server/preflight/gather/sources.h"

#include <elfutils/libdw.h>
#include <gelf.h>

#include <algorithm>
#include <cstring>
#include <dwarf.h>
#include <fcntl.h>
#include <unistd.h>

namespace offload::preflight {

namespace {

Answer answer(bool yes) {
    return yes ? Answer::yes : Answer::no;
}

/// gdb looks in the working directory first, and so do we.
Path locate(const Path& given) {
    const Path path = file_exists(given) ? given : find_program(given).value_or(given);
    if (!file_exists(path)) {
        throw Error("cannot find the program " + shell_quote(given) + ": no such file");
    }
    if (std::filesystem::is_directory(path)) {
        throw Error(shell_quote(given) + " is a directory, not a program");
    }
    if (!is_executable(path)) {
        throw Error(shell_quote(given) + " is not executable; if it is a program, run: chmod +x " +
                    shell_quote(path));
    }
    return std::filesystem::absolute(path);
}

template <typename Number> Number number_at(std::string_view bytes, size_t offset) {
    Number number = 0;
    if (offset <= bytes.size() && sizeof number <= bytes.size() - offset) {
        std::memcpy(&number, bytes.data() + offset, sizeof number);
    }
    return number;
}

/// nvcc -G sets a flag in the header of each image in the fat binary.
bool has_cuda_debug_image(std::string_view section) {
    constexpr uint32_t magic = 0xba55ed50;
    constexpr size_t flags_offset = 40;
    constexpr uint64_t debug_flag = 0x2;
    while (number_at<uint32_t>(section, 0) == magic) {
        const size_t header = number_at<uint16_t>(section, 6);
        if ((number_at<uint64_t>(section, header + flags_offset) & debug_flag) != 0) {
            return true;
        }
        section.remove_prefix(
            std::clamp<uint64_t>(header + number_at<uint64_t>(section, 8), 4, section.size()));
    }
    return false;
}

/// Returns the kind of OpenMP build that this section shows, or `known` if it shows nothing new.
OpenMpBuild openmp_build_from(OpenMpBuild known, std::string_view name, std::string_view bytes) {
    if (name.starts_with("__CLANG_OFFLOAD_BUNDLE__openmp")) {
        return OpenMpBuild::intel;
    }
    if (name == ".llvm.offloading" && known == OpenMpBuild::llvm) {
        return contains(bytes, '\0' + std::string("x86_64-")) ? known : OpenMpBuild::llvm_for_gpus;
    }
    if (known == OpenMpBuild::none && name == ".dynstr" && contains(bytes, "__tgt_register_lib")) {
        return OpenMpBuild::llvm;
    }
    if (known == OpenMpBuild::none && name == ".dynstr" && contains(bytes, "GOMP_target")) {
        return OpenMpBuild::gnu;
    }
    return known == OpenMpBuild::none && name == ".strtab" && contains(bytes, "__omp_offloading_")
               ? OpenMpBuild::llvm_inline
               : known;
}

void inspect_section(std::string_view name, std::string_view bytes, Program& program) {
    program.openmp_build = openmp_build_from(program.openmp_build, name, bytes);
    if (name.starts_with("__CLANG_OFFLOAD_BUNDLE__sycl")) {
        program.sycl = true;
        program.cuda |= contains(name, "nvptx");
        if (contains(bytes, "OpenCL.std")) {
            program.kernel_debug_info =
                answer(contains(bytes, ".DebugInfo.") || contains(bytes, "SPIRV.debug"));
            program.optimised = answer(!contains(bytes, "_optnone"));
        }
        program.ahead_of_time |= contains(name, "spir64_");
    } else if (name == ".nv_fatbin") {
        program.cuda = true;
        program.kernel_debug_info = answer(has_cuda_debug_image(bytes));
        program.optimised = answer(program.kernel_debug_info == Answer::no);
    } else if (name == ".dynstr") {
        program.opencl |= contains(bytes, '\0' + std::string("libOpenCL.so"));
        program.level_zero |= contains(bytes, '\0' + std::string("libze_loader.so"));
        program.selects_cpu = contains(bytes, "_V114cpu_selector_v");
        program.selects_gpu = contains(bytes, "_V114gpu_selector_v");
    }
}

/// Compilers that record their options do so in the producer string; the last -O wins.
void inspect_host_code(Elf* elf, Program& program) {
    const std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf(
        dwarf_begin_elf(elf, DWARF_C_READ, nullptr), dwarf_end);
    program.host_debug_info = answer(dwarf != nullptr);
    Dwarf_Die unit{};
    Dwarf_CU* cursor = nullptr;
    if (!dwarf || program.optimised != Answer::unknown ||
        dwarf_get_units(dwarf.get(), nullptr, &cursor, nullptr, nullptr, &unit, nullptr) != 0) {
        return;
    }
    Dwarf_Attribute attribute{};
    const char* producer = dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &attribute));
    for (const std::string& word : split(producer != nullptr ? producer : "")) {
        if (word.starts_with("-O")) {
            program.optimised = answer(word != "-O0");
        } else if (word.starts_with("-g") && program.optimised == Answer::unknown) {
            program.optimised = Answer::no;
        }
    }
}

/// Unlike DT_RUNPATH, DT_RPATH also applies to libraries that are opened later, such as drivers.
void read_rpath(Elf* elf, Elf_Scn* section, size_t names, Program& program) {
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Dyn tag{};
    for (int index = 0; gelf_getdyn(data, index, &tag) != nullptr; ++index) {
        if (const char* list =
                tag.d_tag == DT_RPATH ? elf_strptr(elf, names, tag.d_un.d_val) : nullptr) {
            const std::string origin = std::filesystem::canonical(program.path).parent_path();
            program.rpath =
                split(replace_all(replace_all(list, "${ORIGIN}", origin), "$ORIGIN", origin), ":");
        }
    }
}

void inspect_elf(const Descriptor& file, Program& program) {
    elf_version(EV_CURRENT);
    const std::unique_ptr<Elf, decltype(&elf_end)> elf(
        elf_begin(file.get(), ELF_C_READ_MMAP, nullptr), elf_end);
    GElf_Ehdr header{};
    size_t names = 0;
    if (gelf_getehdr(elf.get(), &header) == nullptr || elf_getshdrstrndx(elf.get(), &names) != 0) {
        throw Error(shell_quote(program.path) + " is neither a Linux program nor a script");
    }
    if (header.e_machine != EM_X86_64) {
        throw Error(shell_quote(program.path) + " is not an x86-64 program");
    }
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
        GElf_Shdr description{};
        gelf_getshdr(section, &description);
        if (description.sh_type == SHT_DYNAMIC) {
            read_rpath(elf.get(), section, description.sh_link, program);
        }
        const char* name = elf_strptr(elf.get(), names, description.sh_name);
        const Elf_Data* data = elf_rawdata(section, nullptr);
        if (name != nullptr && data != nullptr && data->d_buf != nullptr) {
            inspect_section(name, {static_cast<const char*>(data->d_buf), data->d_size}, program);
        }
    }
    inspect_host_code(elf.get(), program);
}

/// The system's dynamic loader lists the libraries without running any of the program's code.
void inspect_libraries(Program& program) {
    const Outcome listing =
        run({.words = {"/lib64/ld-linux-x86-64.so.2", std::filesystem::canonical(program.path)},
             .environment = {{"LD_TRACE_LOADED_OBJECTS", "1"}},
             .time_limit = std::chrono::seconds(10)});
    bool looks_for_devices = false;
    for (const std::string& line : split(listing.output, "\n")) {
        const size_t arrow = line.find(" => ");
        if (arrow == std::string::npos) {
            continue;
        }
        const std::string name(trim(line.substr(0, arrow)));
        std::string path = line.substr(arrow + 4, line.rfind(" (0x") - arrow - 4);
        if (path == "not found") {
            program.missing_libraries.push_back(name);
            path.clear();
        }
        if (name.starts_with("libOpenCL.")) {
            program.opencl = true;
            program.opencl_loader = path;
        } else if (name.starts_with("libze_loader.")) {
            program.level_zero_loader = path;
        } else if (name.starts_with("libsycl.")) {
            program.sycl = true;
            program.sycl_library = path;
        } else if (name.starts_with("libstdc++.") || name.starts_with("libgcc_s.")) {
            program.cxx_libraries.push_back(path);
        }
        program.adaptive_cpp |=
            name.starts_with("libacpp-rt.") || name.starts_with("libhipSYCL-rt.");
        looks_for_devices |= name.starts_with("libhwloc.") || name.starts_with("libmpi") ||
                             name.starts_with("libfabric.");
        program.llvm_version = std::max(program.llvm_version, llvm_versions::of_library(name));
        if (name.starts_with("libomptarget.") && program.openmp_build == OpenMpBuild::none) {
            program.openmp_build = OpenMpBuild::llvm;
        }
    }
    // MPI and its libraries may link Level Zero's loader only to list the machine's devices.
    program.level_zero |= !program.level_zero_loader.empty() && !looks_for_devices;
    program.openmp = program.openmp_build != OpenMpBuild::none;
    // SYCL opens its OpenCL loader at run time, and prefers one that lies beside its own library.
    const Path beside = program.sycl_library.parent_path() / "libOpenCL.so.1";
    if (program.opencl_loader.empty() && beside.is_absolute() && file_exists(beside)) {
        program.opencl_loader = beside;
    }
}

/// Inspects the file but not its libraries. The result is empty if the file is not a program.
Program inspect_file_alone(const Path& file) try {
    Program program{.path = file};
    if (is_executable(file) && std::filesystem::is_regular_file(file)) {
        inspect_elf(Descriptor(open(file.c_str(), O_RDONLY | O_CLOEXEC)), program);
    }
    return program;
} catch (const std::exception&) {
    return {};
}

} // namespace

OpenMpBuild openmp_build_of(const Path& file) {
    return inspect_file_alone(file).openmp_build;
}

bool is_offloading_program(const Path& file) {
    const Program program = inspect_file_alone(file);
    return program.opencl || program.sycl || program.level_zero ||
           program.openmp_build != OpenMpBuild::none;
}

Program inspect_program(const Path& given) {
    Program program{.path = locate(given)};
    program.replays = program.path.filename() == replay_program;
    if (program.replays) {
        return program;
    }
    const Descriptor file(open(program.path.c_str(), O_RDONLY | O_CLOEXEC));
    std::string start(256, '\0');
    if (!file || pread(file.get(), start.data(), start.size(), 0) < 0) {
        throw_errno("cannot read " + shell_quote(given));
    }
    if (!start.starts_with("#!")) {
        inspect_elf(file, program);
        inspect_libraries(program);
        return program;
    }
    // Linux passes everything after the interpreter as one argument, and so do we.
    const std::string line(
        trim(start.substr(2, start.find_first_of(std::string_view("\n\0", 2)) - 2)));
    const size_t gap = std::min(line.find_first_of(" \t"), line.size());
    program.interpreter = {line.substr(0, gap)};
    if (gap < line.size()) {
        program.interpreter.emplace_back(trim(line.substr(gap)));
    }
    if (!is_executable(program.interpreter[0])) {
        throw Error("cannot find " + shell_quote(program.interpreter[0]) + ", the interpreter of " +
                    shell_quote(given));
    }
    return program;
}

} // namespace offload::preflight
