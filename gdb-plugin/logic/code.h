// The pieces from which a gate is compiled, with C's rules for combining them.
#pragma once

#include "server/contracts/gate_table.h"

#include <memory>
#include <string>
#include <vector>

namespace offload::plugin {

/// Thrown when a condition has to be left to gdb.
struct Unsupported {};

constexpr Scalar int_type{Scalar::Kind::signed_integer, 4};
constexpr Scalar size_type{Scalar::Kind::unsigned_integer, 8};
/// This stands for bfloat16 too, since a gate only compares such numbers.
constexpr Scalar half_type{Scalar::Kind::floating, 2};

class Object;

/// Steps that leave one value of this type on a gate's stack, or else an object.
struct Code {
    Scalar type;
    std::vector<GateStep> steps;
    std::shared_ptr<const Object> object;
    GateBound bound;
};

/// An operand that is no number, such as a pointer, a struct or an accessor. Whatever it cannot do
/// throws Unsupported.
class Object {
public:
    virtual ~Object() = default;

    [[nodiscard]] virtual Code member(const std::string& /*name*/) const { throw Unsupported(); }
    [[nodiscard]] virtual Code element(const Code& /*index*/) const { throw Unsupported(); }
    /// The name is empty if the object itself is called.
    [[nodiscard]] virtual Code call(const std::string& /*method*/,
                                    const std::vector<Code>& /*arguments*/) const {
        throw Unsupported();
    }
    /// The number that it converts to. For a pointer, that is the address.
    [[nodiscard]] virtual Code number() const { throw Unsupported(); }
    /// A vector's elements, or an id's coordinates.
    [[nodiscard]] virtual std::vector<Code> lanes() const { throw Unsupported(); }
    /// The size of what it points to; 0 if it is no pointer.
    [[nodiscard]] virtual uint64_t stride() const { return 0; }
    /// A pointer of the same type to another address.
    [[nodiscard]] virtual Code pointing_at(const Code& /*address*/) const { throw Unsupported(); }
};

template <typename Made, typename... Arguments> Code object_code(Arguments&&... arguments) {
    return {.object = std::make_shared<Made>(std::forward<Arguments>(arguments)...)};
}

/// Throws Unsupported if the code is a number.
const Object& object_in(const Code& code);
/// Converts an object to a number, and leaves a number as it is.
Code number_in(const Code& code);
/// The value of code that reads no memory. Throws Unsupported for any other.
uint64_t value_of(const Code& code);

Code constant(Scalar type, uint64_t bits);
Code converted(Code code, Scalar type);
/// Adds a step that replaces the top of the stack.
Code followed_by(Code code, GateStep::Operation operation, Scalar type);
/// Reads memory that is known to be there.
Code loaded(const Code& address, Scalar type);
/// The address of an element of an array.
Code indexed(const Code& address, const Code& index, uint64_t stride);

/// `operation` is one of C's, such as "<=".
Code binary(std::string_view operation, Code left, Code right);
/// `operation` is one of `!`, `-` and `~`.
Code unary(char operation, const Code& operand);
/// Runs only the branch that is chosen.
Code choice(const Code& test, const Code& if_true, const Code& if_false);

} // namespace offload::plugin
