#include "server/compiler/builtins/left_out.h"

#include "server/base/text.h"

#include <algorithm>
#include <array>

namespace offload::compiler {

std::optional<std::string> why_left_out(std::string_view symbol) {
    struct Feature {
        const char* patterns; ///< For its built-ins' symbols, separated by spaces.
        const char* reason;
    };
    static constexpr auto features = std::to_array<Feature>({
        {"__*_pipe* *ocl_pipe* *ocl_reserveid* *__spirv_*Pipe*",
         "it uses a pipe, which only the device can do"},
        {"__enqueue_kernel* __get_kernel_* _Z*ndrange_?D* *ocl_clkevent* *ocl_queue* "
         "_Z*get_default_queue* _Z*create_user_event*",
         "it enqueues work from the device, which only the device can do"},
        {"*__spirv_*Matrix* *intel_sub_group_*_matrix_mad* *__spirv_RoundFToTF32*",
         "it uses the device's matrix hardware"},
        {"llvm.genx.*", "it uses ESIMD, which is written for the device's own instructions"},
        {"*intel_sub_group_avc_* *intel_sub_group_ime_*", "it uses the device's hardware for motion estimation"},
        {"*ocl_image*msaa*", "it uses a multisampled image, which the host cannot read"},
        {"_Z*get_image_num_mip_levels* _Z1?read_image* _Z1?write_image*",
         "it uses the levels of a mipmap, and the executor has only an image's first level"},
    });
    const std::string name(symbol);
    for (const auto& [patterns, reason] : features) {
        if (std::ranges::any_of(split(patterns), [&](const std::string& pattern) {
                return matches_glob(pattern, name);
            })) {
            return reason;
        }
    }
    return std::nullopt;
}

} // namespace offload::compiler
