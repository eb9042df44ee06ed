#include "server/engine/executor/collectives.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

namespace offload::engine {

namespace {

bool is_present(const Contribution& member) {
    return member.data != nullptr;
}

template <typename Number> Number identity(Combiner combiner) {
    using Limits = std::numeric_limits<Number>;
    switch (combiner) {
    case Combiner::multiply:
        return 1;
    case Combiner::min:
        return Limits::has_infinity ? Limits::infinity() : Limits::max();
    case Combiner::max:
        return Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
    case Combiner::bit_and:
        return static_cast<Number>(-1);
    default:
        return 0;
    }
}

template <std::floating_point Number> Number combine(Combiner combiner, Number a, Number b) {
    switch (combiner) {
    case Combiner::multiply:
        return a * b;
    case Combiner::min:
        return std::fmin(a, b);
    case Combiner::max:
        return std::fmax(a, b);
    default:
        return a + b;
    }
}

template <std::integral Number> Number combine(Combiner combiner, Number a, Number b) {
    // Unsigned arithmetic wraps, as a device's does.
    const uint64_t x = static_cast<std::make_unsigned_t<Number>>(a);
    const uint64_t y = static_cast<std::make_unsigned_t<Number>>(b);
    switch (combiner) {
    case Combiner::add:
        return static_cast<Number>(x + y);
    case Combiner::multiply:
        return static_cast<Number>(x * y);
    case Combiner::min:
        return std::min(a, b);
    case Combiner::max:
        return std::max(a, b);
    case Combiner::bit_and:
        return static_cast<Number>(x & y);
    case Combiner::bit_or:
        return static_cast<Number>(x | y);
    default:
        return static_cast<Number>(x ^ y);
    }
}

template <typename Stored, typename Number = Stored>
void accumulate(const CollectiveCall& call, std::span<const Contribution> members) {
    for (size_t offset = 0; offset < call.bytes; offset += sizeof(Stored)) {
        const auto store = [&](const Contribution& member, Number number) {
            const auto stored = static_cast<Stored>(number);
            std::memcpy(member.data + offset, &stored, sizeof stored);
        };
        auto total = identity<Number>(call.combiner);
        for (const Contribution& member : members) {
            if (member.data != nullptr) {
                Stored value{};
                std::memcpy(&value, member.data + offset, sizeof value);
                const Number before = total;
                total = combine<Number>(call.combiner, total, value);
                store(member, call.operation == Collective::exclusive_scan ? before : total);
            }
        }
        for (const Contribution& member : members) {
            if (member.data != nullptr && call.operation == Collective::reduce) {
                store(member, total);
            }
        }
    }
}

template <typename Signed>
void accumulate_integers(const CollectiveCall& call, std::span<const Contribution> members) {
    if (call.arithmetic == Arithmetic::signed_integer) {
        accumulate<Signed>(call, members);
    } else {
        accumulate<std::make_unsigned_t<Signed>>(call, members);
    }
}

void accumulate_by_type(const CollectiveCall& call, std::span<const Contribution> members) {
    const bool floating = call.arithmetic == Arithmetic::floating;
    switch (call.element_bytes) {
    case 1:
        return accumulate_integers<int8_t>(call, members);
    case 2:
        return floating ? accumulate<_Float16, float>(call, members)
                        : accumulate_integers<int16_t>(call, members);
    case 4:
        return floating ? accumulate<float>(call, members)
                        : accumulate_integers<int32_t>(call, members);
    default:
        return floating ? accumulate<double>(call, members)
                        : accumulate_integers<int64_t>(call, members);
    }
}

/// Each cluster is reduced by itself. All members name the same size for them.
void accumulate_clusters(const CollectiveCall& call, std::span<const Contribution> members) {
    const auto first = std::ranges::find_if(members, is_present);
    const uint64_t size = first != members.end() ? std::max<uint64_t>(first->operand, 1) : 1;
    for (size_t at = 0; at < members.size(); at += size) {
        accumulate_by_type(call, members.subspan(at, std::min(size, members.size() - at)));
    }
}

/// Returns the value that the member at `position` receives. Reading from an absent member is
/// undefined, and the reader then keeps its own value.
const std::byte* source_for(const CollectiveCall& call, std::span<const Contribution> members,
                            uint64_t position, uint64_t width) {
    const uint64_t operand = members[position].operand;
    uint64_t from = operand;
    bool spare = false;
    if (call.operation == Collective::shuffle_xor) {
        from = position ^ operand;
    } else if (call.operation == Collective::broadcast_first) {
        from = std::ranges::find_if(members, is_present) - members.begin();
    } else if (call.operation == Collective::rotate) {
        // Sizes are powers of two, so the remainder is right for a negative distance too.
        const uint64_t size = call.is_clustered != 0 ? std::max<uint64_t>(operand >> 20, 1) : width;
        from = (position / size * size) + ((position + operand) % size);
    } else if (call.operation == Collective::shuffle_up) {
        spare = call.has_spare != 0 && operand > position;
        from = position - operand + (spare ? width : 0);
    } else if (call.operation == Collective::shuffle_down) {
        spare = call.has_spare != 0 && position + operand >= width;
        from = position + operand - (spare ? width : 0);
    }
    if (from >= members.size() || members[from].data == nullptr) {
        return members[position].data;
    }
    return members[from].data + (spare ? call.bytes : 0);
}

void exchange(const CollectiveCall& call, std::span<const Contribution> members, uint64_t width) {
    std::vector<std::byte> results(members.size() * call.bytes);
    for (size_t at = 0; at < members.size(); ++at) {
        if (members[at].data != nullptr) {
            std::memcpy(&results[at * call.bytes], source_for(call, members, at, width),
                        call.bytes);
        }
    }
    for (size_t at = 0; at < members.size(); ++at) {
        if (members[at].data != nullptr) {
            std::memcpy(members[at].data, &results[at * call.bytes], call.bytes);
        }
    }
}

} // namespace

void resolve_collective(const CollectiveCall& call, std::span<const Contribution> members,
                        uint64_t width) {
    switch (call.operation) {
    case Collective::barrier:
        return;
    case Collective::reduce:
    case Collective::inclusive_scan:
    case Collective::exclusive_scan:
        return call.is_clustered != 0 ? accumulate_clusters(call, members)
                                      : accumulate_by_type(call, members);
    default:
        return exchange(call, members, width);
    }
}

} // namespace offload::engine
