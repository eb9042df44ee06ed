#include "client/analyse.h"
#include "client/captures.h"
#include "client/control.h"
#include "client/debug.h"
#include "client/environment.h"
#include "server/base/error.h"
#include "server/base/tell.h"
#include "server/preflight/gather/gather.h"
#include "server/preflight/report.h"

#include <unistd.h>

namespace offload::client {
namespace {

using client::perform; // NOLINT(misc-unused-using-decls): the generic visitor below uses it.

void print(const std::string& text) {
    if (!write_all(STDOUT_FILENO, text)) {
        throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
    }
}

int perform(const DebugOptions& options) {
    debug(options);
}

/// Prints NAME=VALUE for each variable to set, NAME for each to remove, and PRELOAD=PATH for each
/// library to preload.
int print_environment(const preflight::Facts& facts, const preflight::Decision& decision) {
    if (!decision.route) {
        throw Error(decision.explanation);
    }
    const Setup setup = setup_for(*decision.route, facts, decision);
    std::string text;
    for (const auto& [name, value] : setup.environment) {
        text += name + (value ? "=" + *value : "") + "\n";
    }
    for (const Path& library : setup.preloads) {
        text += "PRELOAD=" + library.string() + "\n";
    }
    print(text);
    return 0;
}

int perform(const PreflightOptions& options) {
    const preflight::Facts facts = preflight::gather(options.request);
    const preflight::Checks checks = preflight::run_checks(facts);
    const preflight::Decision decision = preflight::choose_route(facts, checks);
    if (options.environment) {
        return print_environment(facts, decision);
    }
    const bool colour = isatty(STDOUT_FILENO) != 0 && !environment_value("NO_COLOR");
    print(options.json ? json_report(checks, decision) : text_report(checks, decision, colour));
    return decision.route ? 0 : 1;
}

int perform(const Text& text) {
    print(text.text);
    return 0;
}

} // namespace
} // namespace offload::client

int main(int argc, char** argv) try {
    using namespace offload::client;
    return std::visit([](const auto& options) { return perform(options); },
                      parse_options({argv + 1, argv + argc}));
} catch (const offload::Error& error) {
    offload::tell_user(error.what());
    return 1;
} catch (const std::system_error& error) {
    offload::tell_user(error.what());
    return 2;
} catch (const std::exception& error) {
    offload::tell_user(std::string("internal error: ") + error.what());
    return 2;
}
