#pragma once

#include "server/daemon/cache.h"
#include "server/daemon/locator.h"
#include "server/daemon/source_finder.h"

namespace offload::server {

/// Answers the agent's requests. Most ask it to turn a recipe into a module, which it caches. It is
/// safe to call from several threads.
class CompileService {
public:
    CompileService(Path run_directory, const Path& cache_directory,
                   std::vector<Path> source_directories);

    /// Never throws: a failure is described in the reply.
    [[nodiscard]] std::string respond(const std::string& request) const;

private:
    void compile(const CompileRequest& request, CompileReply& reply) const;
    void compile(const KernelRequest& request, CompileReply& reply) const;
    [[nodiscard]] SearchPlaces places_for(const CompileRequest& request,
                                          const Recipe& recipe) const;
    /// Jobs with the same `identity` give the same code, as long as no file in `inputs` changes.
    [[nodiscard]] Cache::Module build(const CompilerJob& job, const std::string& identity,
                                      Strings inputs) const;

    Path run_directory_;
    Cache cache_;
    mutable Locator locator_;
    std::vector<Path> source_directories_;
};

} // namespace offload::server
