// Counts the program's events and kernels, to find those that leak with each round of a loop.
// Programs commonly keep a few until they end, so only a number that keeps growing is a fault.
#pragma once

#include "server/agent/host_model/vocabulary.h"

#include <unordered_map>

namespace offload::agent {

class ObjectCounts {
public:
    struct Kind {
        const char* noun;
        const char* release; ///< The call that the program has left out.
    };
    /// The objects that one call stack has made.
    struct Source {
        Kind kind;
        HostStack stack;
        uint64_t made = 0;
        uint64_t live = 0;
        uint64_t most = 0;
        uint64_t made_at_most = 0; ///< `made`, when `most` last rose.
    };

    /// `identity` tells apart the objects that one helper function makes for different purposes.
    void add(Handle object, Kind kind, const HostStack& stack, uint64_t identity = 0);
    void change_references(Handle object, int change);
    [[nodiscard]] std::vector<const Source*> growing() const;

private:
    struct Record {
        Source* source = nullptr;
        int references = 1;
    };

    std::map<std::pair<uint64_t, uint64_t>, Source> sources_;
    std::unordered_map<Handle, Record> live_;
};

} // namespace offload::agent
