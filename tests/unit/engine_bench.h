// Runs kernels in an engine, with no OpenCL, gdb or server.
#pragma once

#include "server/engine/engine.h"

#include <gmock/gmock.h>

#include <list>

namespace offload::engine {

/// Keeps what the engine says.
class KeptReports final : public Reporter {
public:
    uint64_t& report(Finding finding) override {
        return findings.emplace_back(std::move(finding)).count;
    }
    void note(const std::string& text, NoteKind /*kind*/) override { notes.push_back(text); }
    void record(const std::vector<Pattern>& launch, bool /*is_final*/) override {
        patterns = launch;
    }
    Counters& counters() override { return *counters_; }
    Location locate(const HostStack& /*stack*/, std::string role) override {
        return {.role = std::move(role)};
    }

    std::list<Finding> findings;
    Strings notes;
    std::vector<Pattern> patterns; ///< Of the last launch.

private:
    std::unique_ptr<Counters> counters_ = std::make_unique<Counters>();
};

/// OpenCL C 2.0, whose lines belong to the file "k.cl".
std::shared_ptr<const Recipe> recipe_of(const std::string& source, const std::string& options = "");
/// Compiles the copy that `variant` names. A process compiles each copy only once.
Compiled compiled(const std::shared_ptr<const Recipe>& recipe, const Variant& variant);

using Ints = std::vector<int32_t>;

/// A launch in one dimension, which takes each of `buffers` whole.
Launch launch_of(std::shared_ptr<const Recipe> program, std::string kernel, uint64_t items,
                 uint64_t group, const std::vector<Ints>& buffers);
std::vector<std::byte*> contents_of(std::vector<Ints>& buffers);

/// An engine with a context, and with a place for what it reports.
struct Bench {
    explicit Bench(const Settings& settings = {}) : context{settings, reports} {}

    /// Runs the optimised copy that the settings need, or the one that gdb steps in.
    RunOutcome run(const Launch& launch, std::vector<Ints>& buffers,
                   const TrackedLaunch* tracked = nullptr);

    TemporaryDirectory scratch{std::filesystem::temp_directory_path(), "engine-"};
    Engine engine{scratch.path()};
    KeptReports reports;
    RunContext context;
    bool optimised = true;
};

} // namespace offload::engine
