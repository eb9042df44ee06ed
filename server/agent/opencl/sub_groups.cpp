#include "server/agent/opencl/sub_groups.h"

#include "server/agent/dispatch/sub_group_size.h"
#include "server/agent/opencl/kernels.h"

#include <numeric>

namespace offload::agent::opencl {

namespace {

void answer_for_width(size_t width, size_t largest_group, cl_kernel_sub_group_info name,
                      std::span<const size_t> input, std::span<size_t> answer) {
    const size_t product =
        std::accumulate(input.begin(), input.end(), size_t{1}, std::multiplies());
    if (name == CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE) {
        answer[0] = width;
    } else if (name == CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE) {
        answer[0] = (product + width - 1) / width;
    } else if (name == CL_KERNEL_MAX_NUM_SUB_GROUPS) {
        answer[0] = (largest_group + width - 1) / width;
    } else if (name == CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT) {
        const bool fits = product != 0 && product <= largest_group / width;
        std::ranges::fill(answer, fits ? 1 : 0);
        answer[0] = fits ? product * width : 0;
    }
}

} // namespace

cl_int get_sub_group_info(GetSubGroupInfo real, cl_kernel kernel, cl_device_id device,
                          cl_kernel_sub_group_info name, size_t input_size, const void* input,
                          size_t size, void* value, size_t* size_out) {
    const cl_int status = real(kernel, device, name, input_size, input, size, value, size_out);
    if (status != CL_SUCCESS || value == nullptr || size < sizeof(size_t) ||
        analysis().sub_group_size == 0) {
        return status;
    }
    track([&] {
        auto* program = info<cl_program>(next.clGetKernelInfo, kernel, CL_KERNEL_PROGRAM);
        cl_device_id meant =
            device != nullptr
                ? device
                : info_list<cl_device_id>(next.clGetProgramInfo, program, CL_PROGRAM_DEVICES).at(0);
        if (const uint32_t width = chosen_sub_group_size(find_kernel(kernel, meant))) {
            answer_for_width(
                width,
                info<size_t>(next.clGetKernelWorkGroupInfo, kernel, meant,
                             CL_KERNEL_WORK_GROUP_SIZE),
                name,
                {static_cast<const size_t*>(input),
                 input != nullptr ? input_size / sizeof(size_t) : 0},
                {static_cast<size_t*>(value), std::min<size_t>(size / sizeof(size_t), 3)});
        }
    });
    return status;
}

} // namespace offload::agent::opencl
