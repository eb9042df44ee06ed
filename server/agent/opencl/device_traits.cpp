#include "server/agent/opencl/device_traits.h"

#include "server/base/process.h"
#include "server/base/shared.h"
#include "server/contracts/vendor_options.h"

#include <algorithm>
#include <set>

namespace offload::agent::opencl {

namespace {

using Names = std::set<std::string>;
using Answers = std::map<std::string, std::optional<std::string>>;

bool may_be_predefined_by_vendor(const std::string& name) {
    const auto starts = [&](const char* prefix) { return name.starts_with(prefix); };
    return std::ranges::any_of(std::array{"__", "POCL", "FP_FAST_FMA", "INTEL", "NV_"}, starts) &&
           std::ranges::none_of(std::array{"__OPENCL_", "__opencl_c_", "__IMAGE_SUPPORT__",
                                           "__has_", "__clang", "__cplusplus", "__ENDIAN_LITTLE__",
                                           "__LINE__", "__FAST_RELAXED_MATH__",
                                           "__FINITE_MATH_ONLY__", "__CL_CPP"},
                                starts);
}

/// The vendor's macros that conditions in the units test, and that the program does not set itself.
Names macros_in_question(const std::vector<Unit>& units) {
    Names tested;
    Names own;
    const auto scan = [&](const std::string& text) {
        for (const std::string& line : split(replace_all(text, "\\\n", " "), "\n")) {
            const Strings words =
                trim(line).starts_with('#') ? split(line, " \t\r#()!&|<>=+-*/%,?:~^") : Strings();
            if (words.size() > 1 && (words[0].starts_with("if") || words[0] == "elif")) {
                tested.insert(words.begin() + 1, words.end());
            } else if (words.size() > 1 && words[0] == "define") {
                own.insert(words[1]);
            }
        }
    };
    std::string options;
    for (const Unit& unit : units) {
        if (unit.language == Language::opencl_c) {
            scan(unit.text);
            std::ranges::for_each(unit.headers, [&](const auto& header) { scan(header.second); });
            options += unit.options;
        }
    }
    std::erase_if(tested, [&](const std::string& name) {
        const auto plain = [](unsigned char letter) {
            return std::isalnum(letter) != 0 || letter == '_';
        };
        return !may_be_predefined_by_vendor(name) || !std::ranges::all_of(name, plain) ||
               own.contains(name) || contains(options, name);
    });
    return tested;
}

/// Runs a kernel that spells out the macros that are defined, as lines of NAME=VALUE.
std::string ask_device(cl_context context, cl_device_id device, const Names& names) {
    std::string source = "#define QUOTE(...) #__VA_ARGS__\n#define VALUE(...) QUOTE(__VA_ARGS__)\n"
                         "__constant char answers[] = \"\"\n";
    for (const std::string& name : names) {
        source += replace_all("#ifdef @\n\"@=\" VALUE(@) \"\\n\"\n#endif\n", "@", name);
    }
    source += ";\n__kernel void answer(__global char* out) {\n"
              "for (int i = 0; i < sizeof answers && i < 16383; ++i) out[i] = answers[i]; }\n";
    const char* text = source.c_str();
    std::string answers(16384, '\0');
    const size_t one = 1;

    const Reference<cl_program, &cl_icd_dispatch::clReleaseProgram> program(
        next.clCreateProgramWithSource(context, 1, &text, nullptr, nullptr));
    check(next.clBuildProgram(program.get(), 1, &device, "", nullptr, nullptr), "clBuildProgram");
    const Reference<cl_kernel, &cl_icd_dispatch::clReleaseKernel> kernel(
        next.clCreateKernel(program.get(), "answer", nullptr));
    const Reference<cl_command_queue, &cl_icd_dispatch::clReleaseCommandQueue> queue(
        next.clCreateCommandQueue(context, device, 0, nullptr));
    Memory out(next.clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, answers.size(), answers.data(),
                                   nullptr));
    check(next.clSetKernelArg(kernel.get(), 0, sizeof(cl_mem), static_cast<void*>(out.address())),
          "clSetKernelArg");
    check(next.clEnqueueNDRangeKernel(queue.get(), kernel.get(), 1, nullptr, &one, &one, 0, nullptr,
                                      nullptr),
          "clEnqueueNDRangeKernel");
    check(next.clEnqueueReadBuffer(queue.get(), out.get(), CL_TRUE, 0, answers.size(),
                                   answers.data(), 0, nullptr, nullptr),
          "clEnqueueReadBuffer");
    return answers.substr(0, answers.find('\0'));
}

void add_vendor_macros(cl_context context, cl_device_id device, const Names& names,
                       DeviceTraits& traits) {
    static auto& by_device = lasting<Shared<std::map<cl_device_id, Answers>>>();
    const auto devices = by_device.lock();
    Answers& known = (*devices)[device];
    if (!std::ranges::all_of(names, [&](const auto& name) { return known.contains(name); })) {
        for (const std::string& line : split(ask_device(context, device, names), "\n")) {
            known[line.substr(0, line.find('='))] = line.substr(line.find('=') + 1);
        }
    }
    for (const std::string& name : names) {
        if (const auto& value = known[name]) {
            traits.defined[name] = *value;
        } else {
            traits.undefined.push_back(name);
        }
    }
}

/// Some extensions have their features' macros in the compiler, but not in the device's list.
void add_unlisted_features(cl_device_id device, Strings& extensions) {
    const auto add_by_bit = [&](cl_device_info query, unsigned first, const std::string& prefix,
                                const Strings& names) {
        const auto bits = info<cl_bitfield>(next.clGetDeviceInfo, device, query) >> first;
        for (size_t bit = 0; bit < names.size(); ++bit) {
            if ((bits >> bit & 1) != 0 && !contains(extensions, prefix + names[bit])) {
                extensions.push_back(prefix + names[bit]);
            }
        }
    };
    // Debian 12's headers lack the names of these queries.
    constexpr cl_device_info kernel_clocks = 0x1076;
    constexpr std::array<std::pair<cl_device_info, const char*>, 3> float_atomics{
        {{0x4231, "fp32"}, {0x4232, "fp64"}, {0x4233, "fp16"}}};
    if (contains(extensions, "cl_khr_kernel_clock")) {
        add_by_bit(kernel_clocks, 0, "__opencl_c_kernel_clock_scope_",
                   {"device", "work_group", "sub_group"});
    }
    if (contains(extensions, "cl_ext_float_atomics")) {
        const Strings operations{"load_store", "add", "min_max"};
        for (const auto& [query, type] : float_atomics) {
            const std::string prefix = std::string("__opencl_c_ext_") + type;
            add_by_bit(query, 0, prefix + "_global_atomic_", operations);
            add_by_bit(query, 16, prefix + "_local_atomic_", operations);
        }
    }
}

std::map<std::string, uint64_t> limits_of(cl_device_id device) {
    const auto ask = [&](cl_device_info name) {
        return info<cl_ulong>(next.clGetDeviceInfo, device, name);
    };
    return {{"CL_DEVICE_LOCAL_MEM_SIZE", ask(CL_DEVICE_LOCAL_MEM_SIZE)},
            {"CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE", ask(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)},
            {"CL_DEVICE_MAX_PARAMETER_SIZE", ask(CL_DEVICE_MAX_PARAMETER_SIZE)},
            {"CL_DEVICE_MAX_WORK_GROUP_SIZE", ask(CL_DEVICE_MAX_WORK_GROUP_SIZE)}};
}

std::string platform_name(cl_device_id device) {
    return info_text(next.clGetPlatformInfo,
                     info<cl_platform_id>(next.clGetDeviceInfo, device, CL_DEVICE_PLATFORM),
                     CL_PLATFORM_NAME);
}

} // namespace

Processor processor_of(cl_device_id device) {
    if ((info<cl_device_type>(next.clGetDeviceInfo, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) !=
        0) {
        return __builtin_cpu_supports("avx512vl") ? Processor::x86_avx512 : Processor::x86;
    }
    constexpr cl_uint nvidia = 0x10de;
    constexpr cl_uint amd = 0x1002;
    const auto vendor = info<cl_uint>(next.clGetDeviceInfo, device, CL_DEVICE_VENDOR_ID);
    if (vendor == nvidia || vendor == amd) {
        return vendor == nvidia ? Processor::nvidia_gpu : Processor::amd_gpu;
    }
    return Processor::other;
}

int opencl_version(cl_device_id device) {
    // The text has the form "OpenCL 3.0 ...".
    const Strings words = split(info_text(next.clGetDeviceInfo, device, CL_DEVICE_VERSION), " .");
    return words.size() < 3 ? 120
                            : static_cast<int>((100 * parse_number(words[1]).value_or(1)) +
                                               (10 * parse_number(words[2]).value_or(2)));
}

DeviceTraits describe_device(cl_context context, cl_device_id device,
                             const std::vector<Unit>& units) {
    DeviceTraits traits;
    traits.version = opencl_version(device);
    traits.images = info<cl_bool>(next.clGetDeviceInfo, device, CL_DEVICE_IMAGE_SUPPORT) != 0;
    traits.extensions = split(info_text(next.clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS));
    for (const cl_name_version& feature :
         info_list<cl_name_version>(next.clGetDeviceInfo, device, CL_DEVICE_OPENCL_C_FEATURES)) {
        traits.extensions.emplace_back(feature.name);
    }
    add_unlisted_features(device, traits.extensions);
    // The specification's default is 1.2, but these two take their newest version.
    const std::string version = info_text(next.clGetDeviceInfo, device, CL_DEVICE_VERSION);
    if (traits.version >= 300 && (contains(version, "PoCL") || contains(version, "CUDA"))) {
        traits.default_standard = "CL3.0";
    }
    traits.name = info_text(next.clGetDeviceInfo, device, CL_DEVICE_NAME);
    traits.limits = limits_of(device);
    traits.processor = processor_of(device);
    traits.options = vendor_options(platform_name(device), environment_value);
    try {
        add_vendor_macros(context, device, macros_in_question(units), traits);
    } catch (const Error& error) {
        debugger::remark(std::string("the device would not reveal its predefined macros (") +
                         error.what() +
                         "), so an #if that tests one may go the other way in the executor.");
    }
    return traits;
}

} // namespace offload::agent::opencl
