#include "server/preflight/report.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace offload::preflight {

namespace {

struct Look {
    const char* name;
    int colour;
};

Look look_of(Status status) {
    constexpr std::array<Look, 4> looks{{{"pass", 32}, {"warn", 33}, {"fail", 31}, {"skip", 2}}};
    return looks.at(static_cast<size_t>(status));
}

} // namespace

std::string text_report(const Checks& checks, const Decision& decision, bool colour) {
    std::string text;
    for (const Check& check : checks) {
        const Look look = look_of(check.status);
        const std::string status =
            colour ? fmt::format("\033[{}m{}\033[0m", look.colour, look.name) : look.name;
        text += fmt::format("{}  {:22} {}\n", status, check.id, check.found);
        if (check.status == Status::warn || check.status == Status::fail) {
            text += fmt::format("{0:29}needed: {1}\n{0:29}fix: {2}\n", "", check.needed, check.fix);
        }
    }
    return text +
           fmt::format("\n{}: {}\n", decision.route ? "Route" : "No route", decision.explanation);
}

std::string json_report(const Checks& checks, const Decision& decision) {
    using Json = nlohmann::ordered_json;
    Json document{{"schema", 1}, {"checks", Json::array()}};
    for (const Check& check : checks) {
        document["checks"].push_back({{"id", check.id},
                                      {"status", look_of(check.status).name},
                                      {"found", check.found},
                                      {"needed", check.needed},
                                      {"fix", check.fix}});
    }
    document["route"] = {{"name", decision.route ? Json(name_of(*decision.route)) : Json()},
                         {"explanation", decision.explanation}};
    return document.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

} // namespace offload::preflight
