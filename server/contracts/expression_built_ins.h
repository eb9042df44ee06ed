// The built-in functions that expressions and conditions may use in a kernel.
//
// gdb cannot call them, since they are overloaded, and since the host's C library has other
// functions of the same names. So the compiler gives each module a macro for each name, which
// passes the call on to a convenience function of the plugin. A macro holds only in that module's
// code, so the host's expressions keep their meaning.
#pragma once

#include <string_view>

namespace offload::expressions {

/// The convenience function. Its first argument is the built-in's name.
constexpr std::string_view function = "_offload_built_in";
/// In SYCL the name starts with this, because some results have other types than in OpenCL C.
constexpr std::string_view sycl_prefix = "sycl::";
/// gdb also expands the macro in `sycl::isnan(x)`, so there its text must start with a member of
/// the namespace. That member is a variable of this name, whose subscript operator returns its
/// argument. Its class has the same name, with `_type` added.
constexpr std::string_view passage = "offload_built_in";

constexpr std::string_view on_numbers =
    "isnan isinf isfinite isnormal signbit any all abs min max clamp popcount clz fabs sqrt rsqrt "
    "cbrt floor ceil round trunc rint exp exp2 log log2 log10 sin cos tan asin acos atan sinh cosh "
    "tanh fmin fmax fmod pow atan2 hypot copysign fma mad dot length distance";
// The rest are only OpenCL C's.
constexpr std::string_view on_bits = "as_int as_uint as_float as_long as_ulong as_double";
constexpr std::string_view on_a_dimension =
    "get_global_id get_local_id get_group_id get_global_size get_local_size get_num_groups "
    "get_global_offset get_enqueued_local_size";
constexpr std::string_view without_arguments =
    "get_work_dim get_global_linear_id get_local_linear_id get_sub_group_id "
    "get_sub_group_local_id get_sub_group_size get_max_sub_group_size get_num_sub_groups";

} // namespace offload::expressions
