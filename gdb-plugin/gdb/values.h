// gdb's values and their types.
#pragma once

#include "gdb-plugin/gdb/gdb.h"
#include "server/contracts/gate.h"

namespace offload::gdb {

/// One of gdb's Python objects.
struct Wrapped;

/// A type, without its typedefs.
class ValueType {
public:
    enum class Kind : uint8_t { number, pointer, reference, array, record, other };
    struct Member;

    explicit ValueType(std::shared_ptr<const Wrapped> type) : type_(std::move(type)) {}
    /// An integer of one byte prints as a number, and not as a character.
    static ValueType of(Scalar number);
    /// Looks in the scope of the code at `address`, or else in that of the selected frame.
    static std::optional<ValueType> named(const std::string& name,
                                          std::optional<uint64_t> address = std::nullopt);
    /// The type that a variable or a member of `this` has in the code at `address`.
    static std::optional<ValueType> of_variable(const std::string& name, uint64_t address);

    [[nodiscard]] Kind kind() const;
    [[nodiscard]] std::string name() const;
    [[nodiscard]] uint64_t size() const;
    /// Set if the type is a number of up to eight bytes.
    [[nodiscard]] std::optional<Scalar> scalar() const;
    /// What a pointer or reference refers to, or an array's element.
    [[nodiscard]] ValueType target() const;
    /// How many elements an array has.
    [[nodiscard]] uint64_t length() const;
    /// Whether an array is a vector, as `float4` is in OpenCL C.
    [[nodiscard]] bool is_vector() const;
    /// Also finds inherited members and those of anonymous unions, but no bit field.
    [[nodiscard]] std::optional<Member> member(const std::string& name) const;
    [[nodiscard]] std::optional<ValueType> template_argument(int index) const;

    [[nodiscard]] ValueType array(uint64_t length) const;
    [[nodiscard]] ValueType vector(uint64_t length) const;
    [[nodiscard]] ValueType pointer() const;
    [[nodiscard]] ValueType reference() const;
    [[nodiscard]] const Wrapped& wrapped() const { return *type_; }

private:
    std::shared_ptr<const Wrapped> type_;
};

struct ValueType::Member {
    uint64_t offset = 0;
    ValueType type;
};

/// A value. One that is made from a reference stands for what that refers to.
class Value {
public:
    explicit Value(std::shared_ptr<const Wrapped> value) : value_(std::move(value)) {}
    /// Returns nothing if gdb cannot evaluate the expression in the selected frame.
    static std::optional<Value> named(const std::string& expression);
    /// The memory is read only when the contents are needed.
    static Value at(const ValueType& type, uint64_t address);
    static Value of(const ValueType& type, const std::string& bytes);
    static Value of(bool truth);

    [[nodiscard]] ValueType type() const;
    [[nodiscard]] std::optional<uint64_t> address() const;
    [[nodiscard]] Value member(const std::string& name) const;
    /// An element of an array, or of the memory that a pointer points to.
    [[nodiscard]] Value element(uint64_t index) const;
    /// As a cast does. One between types of the same size that are no numbers keeps the bytes.
    [[nodiscard]] Value as(const ValueType& type) const;
    /// An integer or a pointer, extended to 64 bits.
    [[nodiscard]] uint64_t integer() const;
    [[nodiscard]] double real() const;
    /// The contents of an array of characters.
    [[nodiscard]] std::string string() const;
    /// As `print` shows it.
    [[nodiscard]] std::string text() const;
    [[nodiscard]] const Wrapped& wrapped() const { return *value_; }

private:
    std::shared_ptr<const Wrapped> value_;
};

} // namespace offload::gdb
