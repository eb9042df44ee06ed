#include "client/session.h"

#include "client/environment.h"
#include "client/follower/follower.h"
#include "client/openmp.h"
#include "server/base/error.h"
#include "server/base/rank.h"
#include "server/base/tell.h"
#include "server/contracts/escapes.h"
#include "server/contracts/locations.h"
#include "server/preflight/gather/gather.h"

#include <algorithm>

namespace offload::client {

namespace {

preflight::Facts gather(const LaunchOptions& options) {
    preflight::Facts facts = preflight::gather(options.request);
    facts.request.openmp =
        facts.request.openmp || launches_openmp(facts.program, options.arguments);
    return facts;
}

preflight::Decision decide(const preflight::Facts& facts, bool announces) {
    preflight::Decision decision = preflight::choose_route(facts, preflight::run_checks(facts));
    if (!decision.route) {
        throw Error(decision.explanation);
    }
    if (announces && (speaks_for_job() || facts.request.purpose != preflight::Purpose::check)) {
        tell_user(decision.explanation);
    }
    return decision;
}

/// LD_PRELOAD is split at spaces and colons. The library's own path may contain them, but a link in
/// the run's directory does not.
std::string link_for_preload(const Path& library, const Path& run_directory) {
    const Path link = run_directory / library.filename();
    if (symlink(library.c_str(), link.c_str()) != 0) {
        throw_errno("cannot create " + link.string());
    }
    return link;
}

std::string preload_list(const std::vector<Path>& libraries, const Path& run_directory) {
    Strings list = split(environment_value("LD_PRELOAD").value_or(""), " :");
    for (const Path& library : libraries) {
        list.push_back(link_for_preload(library, run_directory));
    }
    return join(list, ":");
}

} // namespace

Session::Session(const LaunchOptions& options)
    : facts_(gather(options)), decision_(decide(facts_, options.announces_route)),
      server_(options.source_directories) {
    const Setup setup = setup_for(route(), facts_, decision_);
    if (speaks_for_job()) {
        std::ranges::for_each(setup.remarks, tell_user);
    }
    environment_ = setup.environment;
    environment_[variable::run_directory] = server_.directory();
    if (!setup.preloads.empty()) {
        environment_["LD_PRELOAD"] = preload_list(setup.preloads, server_.directory());
    }
}

void Session::ask_for(const Analysis& analysis) {
    if (analysis.collects() && environment_.contains(variable::openmp)) {
        environment_["TSAN_OPTIONS"] = sanitizer_options(analysis);
    }
    write_file(server_.directory() / run_file::analysis, encode(analysis));
    if (analysis.capturing.saves_any()) {
        keep_programs();
    }
}

void Session::keep_programs() const {
    make_private_directory(server_.directory() / run_file::programs);
}

void Session::follow_children(const Path& run) {
    const auto append = [&](const char* name, const std::string& item) {
        const std::string list =
            environment_.contains(name) ? environment_[name].value_or("") : facts_.variable(name);
        environment_[name] = list + (list.empty() ? "" : ":") + item;
    };
    // We prefer the library's own path to a link, because children may outlive the run's directory.
    const std::string library = helper_path(escapes::follower_library);
    append("LD_PRELOAD", library.find_first_of(" :") == std::string::npos
                             ? library
                             : link_for_preload(library, server_.directory()));
    append("ASAN_OPTIONS", follower::sanitizer_option);
    environment_[escapes::run_variable] = run;
}

} // namespace offload::client
