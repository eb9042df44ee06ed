#include "client/session.h"

#include "client/environment.h"
#include "client/openmp.h"
#include "server/common/error.h"
#include "server/common/locations.h"
#include "server/common/rank.h"
#include "server/common/tell.h"

namespace offload::client {

namespace {

preflight::Facts gather(const LaunchOptions& options) {
    preflight::Facts facts = preflight::gather(options.request);
    facts.request.openmp =
        facts.request.openmp || launches_openmp(facts.program, options.arguments);
    return facts;
}

preflight::Decision decide(const preflight::Facts& facts) {
    preflight::Decision decision = preflight::choose_route(facts, preflight::run_checks(facts));
    if (!decision.route) {
        throw Error(decision.explanation);
    }
    if (speaks_for_job() || facts.request.purpose != preflight::Purpose::check) {
        tell_user(decision.explanation);
    }
    return decision;
}

/// Goes through links in the run's directory, whose path has no space or colon to be split at.
std::string preload_list(const std::vector<Path>& libraries, const Path& run_directory) {
    Strings list = split(environment_value("LD_PRELOAD").value_or(""), " :");
    for (const Path& library : libraries) {
        list.push_back(run_directory / library.filename());
        if (symlink(library.c_str(), list.back().c_str()) != 0) {
            throw_errno("cannot create " + list.back());
        }
    }
    return join(list, ":");
}

} // namespace

Session::Session(const LaunchOptions& options)
    : facts_(gather(options)), decision_(decide(facts_)), server_(options.source_directories) {
    const Setup setup = setup_for(route(), facts_, decision_);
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
}

} // namespace offload::client
