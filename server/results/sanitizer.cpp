#include "server/results/sanitizer.h"

#include "server/base/rank.h"
#include "server/contracts/openmp_interface.h"

#include <algorithm>

namespace offload {

namespace {

/// Parses "#0 FUNCTION FILE:LINE:COLUMN (OBJECT+OFFSET) ...". The function and the file may contain
/// spaces.
Place place_in(std::string_view frame) {
    frame = trim(frame.substr(std::min(frame.find(' '), frame.size())));
    frame = frame.substr(0, frame.rfind(" (", frame.rfind("+0x")));
    const size_t gap = contains(frame, " /") ? frame.find(" /") : frame.rfind(' ');
    if (gap == std::string_view::npos) {
        return {.function = std::string(frame)};
    }
    Place place{.function = std::string(frame.substr(0, gap))};
    std::string_view file = frame.substr(gap + 1);
    for (int numbers = 0; numbers < 2 && contains(file, ":"); ++numbers) {
        if (const auto number = parse_number(file.substr(file.rfind(':') + 1))) {
            place.line = static_cast<uint32_t>(*number);
            file = file.substr(0, file.rfind(':'));
        }
    }
    place.file = place.line != 0 ? Path(file).lexically_normal().string() : "";
    return place;
}

/// Returns "atomic write" for "Previous atomic write of size 4 at 0x10 by thread T1:", and an empty
/// string for a line that describes no access.
std::string role_in(std::string_view line) {
    std::string role(line.substr(0, contains(line, " of size ") ? line.find(" of size ") : 0));
    std::ranges::transform(role, role.begin(),
                           [](unsigned char letter) { return std::tolower(letter); });
    role = replace_all(role, "previous ", "");
    return role.ends_with("read") || role.ends_with("write") ? role : "";
}

void add_report(Finding finding, SanitizerReports& reports) {
    const auto in_region = std::ranges::find_if(
        finding.locations, [](const Location& at) { return !at.kernel.empty(); });
    if (finding.locations.size() != 2 || in_region == finding.locations.end()) {
        ++reports.elsewhere;
        return;
    }
    finding.kernel = in_region->kernel;
    finding.message = "one thread's " + finding.locations[0].role + " and another's " +
                      finding.locations[1].role + " of the same memory are not ordered";
    finding.advice = "Make the variable private or a reduction, use `#pragma omp atomic`, or put a "
                     "barrier between the two.";
    std::ranges::for_each(finding.locations, add_context);
    reports.in_regions.push_back(std::move(finding));
}

} // namespace

std::string sanitizer_log_prefix(const Path& directory) {
    const std::optional<Rank> rank = own_rank();
    return (directory / sanitizer_log_name).string() +
           (rank ? "-" + std::to_string(rank->number) : "");
}

SanitizerReports parse_sanitizer_log(std::string_view text) {
    SanitizerReports reports;
    std::optional<Finding> finding;
    bool in_access = false;
    for (const std::string& whole : split(text, "\n")) {
        const std::string_view line = trim(whole);
        if (line.starts_with("WARNING: ThreadSanitizer: ")) {
            finding = Finding{.kind = FindingKind::data_race};
            in_access = false;
        } else if (finding && line.starts_with("SUMMARY: ")) {
            add_report(*std::exchange(finding, std::nullopt), reports);
        } else if (finding && !line.starts_with('#')) {
            in_access = !role_in(line).empty();
            if (in_access) {
                finding->locations.push_back({.role = role_in(line)});
            }
        } else if (finding && in_access) {
            Location& access = finding->locations.back();
            const Place place = place_in(line);
            const std::string region = region_name(place.function);
            access.kernel = access.kernel.empty() ? region : access.kernel;
            if (access.place.file.empty() && (!place.file.empty() || !region.empty())) {
                access.place = {place.file, place.line, region.empty() ? place.function : region};
            }
        }
    }
    return reports;
}

} // namespace offload
