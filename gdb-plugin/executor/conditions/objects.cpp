#include "gdb-plugin/executor/conditions/objects.h"

#include "gdb-plugin/executor/values/layouts.h"

namespace offload::plugin {

namespace {

using gdb::ValueType;
using Codes = std::vector<Code>;

Located moved(const Located& place, uint64_t offset) {
    return {indexed(place.address, constant(size_type, offset), 1), place.is_doubtful, place.ids};
}

Code read_at(const Located& place, Scalar type) {
    using Operation = GateStep::Operation;
    return followed_by(place.address, place.is_doubtful ? Operation::checked_load : Operation::load,
                       type);
}

Code element_at(const ValueType& element, const Located& first, const Code& index) {
    return code_for(element, {indexed(first.address, index, element.size()), true, first.ids});
}

class PointerObject : public Object {
public:
    PointerObject(ValueType target, Located place)
        : target_(std::move(target)), place_(std::move(place)) {}

    // gdb takes `.` and `->` alike.
    [[nodiscard]] Code member(const std::string& name) const override {
        return object_in(code_for(target_, place_)).member(name);
    }
    [[nodiscard]] Code call(const std::string& method, const Codes& arguments) const override {
        return object_in(code_for(target_, place_)).call(method, arguments);
    }
    [[nodiscard]] Code element(const Code& index) const override {
        return element_at(target_, place_, index);
    }
    [[nodiscard]] Code number() const override { return place_.address; }
    [[nodiscard]] uint64_t stride() const override { return std::max<uint64_t>(target_.size(), 1); }
    [[nodiscard]] Code pointing_at(const Code& address) const override {
        return object_code<PointerObject>(target_, Located{address, true, place_.ids});
    }

private:
    ValueType target_;
    Located place_;
};

/// An OpenCL C vector, a sycl::vec or a sycl::marray.
class VectorObject : public Object {
public:
    VectorObject(ValueType element, uint64_t length, Located place)
        : element_(std::move(element)), length_(length), place_(std::move(place)) {}

    [[nodiscard]] Code member(const std::string& name) const override {
        const std::vector<uint64_t> named = lanes_named(name, length_);
        return named.size() == 1 ? lane(named[0]) : throw Unsupported();
    }
    [[nodiscard]] Code call(const std::string& method, const Codes& arguments) const override {
        return arguments.empty() ? member(method) : throw Unsupported();
    }
    [[nodiscard]] Code element(const Code& index) const override {
        return element_at(element_, place_, index);
    }
    [[nodiscard]] Codes lanes() const override {
        Codes all;
        while (all.size() < std::min<uint64_t>(length_, Gate::max_steps)) {
            all.push_back(lane(all.size()));
        }
        return all;
    }

private:
    [[nodiscard]] Code lane(uint64_t index) const {
        return code_for(element_, moved(place_, index * element_.size()));
    }

    ValueType element_;
    uint64_t length_;
    Located place_;
};

class RecordObject : public Object {
public:
    RecordObject(ValueType type, Located place)
        : type_(std::move(type)), place_(std::move(place)) {}

    [[nodiscard]] Code member(const std::string& name) const override {
        const auto found = type_.member(name);
        return found ? code_for(found->type, moved(place_, found->offset)) : throw Unsupported();
    }

private:
    ValueType type_;
    Located place_;
};

class IndexObject : public Object {
public:
    IndexObject(SyclIndex index, uint64_t ids) : index_(std::move(index)), ids_(ids) {}

    [[nodiscard]] Code call(const std::string& method, const Codes& arguments) const override {
        const auto dimension =
            arguments.empty() ? std::nullopt : std::optional(value_of(arguments[0]));
        const auto answer = arguments.size() <= 1 && dimension.value_or(0) < index_.dimensions
                                ? call_sycl_method(index_, method, dimension, ids_at(ids_))
                                : std::nullopt;
        if (!answer) {
            throw Unsupported();
        }
        const auto* number = std::get_if<Code>(&*answer);
        return number != nullptr ? *number
                                 : object_code<IndexObject>(std::get<SyclIndex>(*answer), ids_);
    }
    [[nodiscard]] Code element(const Code& index) const override { return call("get", {index}); }
    [[nodiscard]] Codes lanes() const override { return coordinates_of(index_); }
    [[nodiscard]] Code number() const override {
        return lanes().size() == 1 ? lanes()[0] : throw Unsupported();
    }

private:
    SyclIndex index_;
    uint64_t ids_;
};

/// An accessor, with the subscripts that it has been given so far.
class AccessorObject : public Object {
public:
    AccessorObject(AccessorLayout layout, Located place, Codes given = {})
        : layout_(std::move(layout)), place_(std::move(place)), given_(std::move(given)) {}

    [[nodiscard]] Code element(const Code& index) const override {
        Codes given = given_;
        for (const Code& coordinate : index.object ? index.object->lanes() : Codes{index}) {
            given.push_back(converted(coordinate, size_type));
        }
        if (given.size() == given_.size() || given.size() > layout_.dimensions) {
            throw Unsupported();
        }
        if (given.size() < layout_.dimensions) {
            return object_code<AccessorObject>(layout_, place_, given);
        }
        Code linear = given[0];
        for (size_t axis = 1; axis < given.size(); ++axis) {
            const Code length = word(layout_.memory_range + (axis * size_type.bytes));
            linear = binary("+", binary("*", linear, length), given[axis]);
        }
        return element_at(layout_.element, {word(layout_.data), true, place_.ids}, linear);
    }

private:
    [[nodiscard]] Code word(uint64_t offset) const {
        return read_at(moved(place_, offset), size_type);
    }

    AccessorLayout layout_;
    Located place_;
    Codes given_;
};

Code record_code(const ValueType& type, const Located& place) {
    if (const auto index = sycl_index(SyclName(type.name()), type.size(), [&](size_t word) {
            return read_at(moved(place, word * size_type.bytes), size_type);
        })) {
        return object_code<IndexObject>(*index, place.ids);
    }
    if (const auto vector = VectorLayout::of(type)) {
        return object_code<VectorObject>(vector->element, vector->length,
                                         moved(place, vector->offset));
    }
    if (const auto accessor = AccessorLayout::of(type); accessor && !accessor->is_on_host) {
        return object_code<AccessorObject>(*accessor, place);
    }
    return object_code<RecordObject>(type, place);
}

} // namespace

Code code_for(const ValueType& type, const Located& place) {
    using Operation = GateStep::Operation;
    switch (type.kind()) {
    case ValueType::Kind::number:
        if (const Narrow narrow = narrowness_of(type); narrow != Narrow::no) {
            return followed_by(read_at(place, {Scalar::Kind::unsigned_integer, 2}),
                               narrow == Narrow::half ? Operation::from_half
                                                      : Operation::from_bfloat16,
                               half_type);
        }
        return read_at(place, *type.scalar());
    case ValueType::Kind::pointer:
        return pointer_code(type, read_at(place, size_type), place.ids);
    case ValueType::Kind::reference:
        return code_for(type.target(), {read_at(place, size_type), true, place.ids});
    case ValueType::Kind::array:
        return type.is_vector() ? object_code<VectorObject>(type.target(), type.length(), place)
                                : object_code<PointerObject>(type.target(), place);
    case ValueType::Kind::record:
        return record_code(type, place);
    default:
        throw Unsupported();
    }
}

Code pointer_code(const ValueType& type, const Code& address, uint64_t ids) {
    return object_code<PointerObject>(type.target(), Located{address, true, ids});
}

IdReader ids_at(uint64_t address) {
    return [address](size_t offset, Scalar type) {
        return loaded(constant(size_type, address + offset), type);
    };
}

} // namespace offload::plugin
