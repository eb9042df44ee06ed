// Computes the built-ins that server/contracts/expression_built_ins.h lists as taking numbers.
#pragma once

#include "server/contracts/gate.h"

#include <string>
#include <vector>

namespace offload::plugin {

/// A number, or the numbers of a vector.
struct Lanes {
    enum class Shape : uint8_t { scalar, vector, marray };

    Scalar type;
    std::vector<long double> values; ///< A long double holds any 64-bit integer exactly.
    Shape shape = Shape::scalar;
    bool is_bool = false;

    /// The values as the program would store them. A half is stored as a float.
    [[nodiscard]] std::string bytes() const;
};

/// `name` is an OpenCL C function's, or starts with "sycl::". Throws Error if the function is not
/// defined for the arguments.
Lanes call_built_in(const std::string& name, const std::vector<Lanes>& arguments);

} // namespace offload::plugin
