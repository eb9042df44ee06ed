#pragma once

#include "client/options.h"
#include "client/server.h"
#include "server/preflight/route.h"

namespace offload::client {

/// Prepares any run of a program: it chooses and announces the route, starts the server and builds
/// the program's environment.
class Session {
public:
    /// Throws Error if there is no route.
    explicit Session(const LaunchOptions& options);

    [[nodiscard]] const preflight::Facts& facts() const { return facts_; }
    [[nodiscard]] preflight::Route route() const { return *decision_.route; }
    [[nodiscard]] const Server& server() const { return server_; }
    [[nodiscard]] const EnvironmentChanges& environment() const { return environment_; }
    /// Writes the analysis's settings where the agent and the plugin look for them.
    void ask_for(const Analysis& analysis);
    /// Has the server keep each program's files, so that a launch can be captured.
    void keep_programs() const;
    /// Preloads the follower, so that each process leaves a mark in the run's folder if it offloads
    /// without the agent.
    void follow_children(const Path& run);

private:
    preflight::Facts facts_;
    preflight::Decision decision_;
    Server server_;
    EnvironmentChanges environment_;
};

} // namespace offload::client
