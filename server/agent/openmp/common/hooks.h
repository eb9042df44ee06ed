// Sends the calls that loaded code makes to wrappers of ours. Unlike a function that the agent
// exports, a hook costs nothing in a run that does not need it.
#pragma once

#include <link.h>
#include <map>
#include <string>
#include <vector>

namespace offload::agent::openmp {

class Hooks {
public:
    template <typename Function> void add(std::string symbol, Function* wrapper) {
        wrappers_[std::move(symbol)] = reinterpret_cast<const void*>(wrapper);
    }
    void install_in(const link_map& object) const;

private:
    std::map<std::string, const void*, std::less<>> wrappers_;
};

/// The executable and the libraries that are loaded, without the agent and the devices' images.
std::vector<const link_map*> host_objects();
/// Whether the object is one of LLVM's OpenMP libraries.
bool is_openmp_runtime(const link_map& object);

} // namespace offload::agent::openmp
