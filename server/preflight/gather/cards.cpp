#include "server/preflight/gather/sources.h"

#include <grp.h>
#include <linux/capability.h>
#include <sys/stat.h>
#include <unistd.h>

namespace offload::preflight {

namespace {

constexpr uint64_t intel = 0x8086;

std::string first_line(const Path& file) {
    const std::string text = try_read_file(file).value_or("");
    return std::string(trim(text.substr(0, text.find('\n'))));
}

/// The value after `key` on its line in a file such as uevent or status.
std::string keyed_value(const Path& file, std::string_view key) {
    for (const std::string& line : split(try_read_file(file).value_or(""), "\n")) {
        if (line.starts_with(key)) {
            return std::string(trim(line.substr(key.size())));
        }
    }
    return {};
}

/// The number in a name such as "card1" or "renderD128".
std::optional<uint64_t> number_after(const Path& entry, std::string_view prefix) {
    const std::string name = entry.filename();
    return name.starts_with(prefix) ? parse_number(name.substr(prefix.size())) : std::nullopt;
}

/// The path of the driver's debug switch relative to the card's directory; empty if there is none.
Path find_switch(const Path& directory) {
    if (file_exists(directory / "prelim_enable_eu_debug")) {
        return "prelim_enable_eu_debug";
    }
    for (const Path& entry : list_directory(directory / "device")) {
        if (entry.string().ends_with("enable_eudebug")) {
            return "device" / entry.filename();
        }
    }
    return {};
}

void read_node(const Path& sysroot, const Path& directory, uint64_t number, Card& card) {
    constexpr uint64_t first_render_node = 128;
    card.node = "/dev/dri/renderD" + std::to_string(first_render_node + number);
    const std::vector<Path> entries = list_directory(directory / "device" / "drm");
    const std::vector<Path> nodes = entries.empty() ? list_directory(sysroot / "dev/dri") : entries;
    if (!entries.empty() || !file_exists(sysroot / Path(card.node).relative_path())) {
        for (const Path& entry : nodes) {
            card.node = number_after(entry, "renderD") ? "/dev/dri/" + entry.filename().string()
                                                       : card.node;
        }
    }
    const Path node = sysroot / Path(card.node).relative_path();
    struct stat status{};
    card.node_exists = stat(node.c_str(), &status) == 0;
    card.node_accessible = access(node.c_str(), R_OK | W_OK) == 0;
    const group* owner = getgrgid(status.st_gid);
    card.node_group = owner != nullptr ? owner->gr_name : std::to_string(status.st_gid);
}

Card read_card(const Path& sysroot, const Path& directory, uint64_t number) {
    Card card{.name = directory.filename()};
    card.device_id = static_cast<uint32_t>(
        parse_number(first_line(directory / "device/device"), 16).value_or(0));
    std::error_code ignored;
    card.driver = std::filesystem::read_symlink(directory / "device/driver", ignored).filename();
    if (card.driver.empty()) {
        card.driver = keyed_value(directory / "device/uevent", "DRIVER=");
    }
    if (const Path found = find_switch(directory); !found.empty()) {
        card.switch_path = Path("/sys/class/drm") / card.name / found;
        card.switch_value = first_line(directory / found);
    }
    card.has_prelim_interface = file_exists(directory / "prelim_uapi_version");
    card.virtual_function =
        exists(std::filesystem::symlink_status(directory / "device/physfn", ignored));
    read_node(sysroot, directory, number, card);
    return card;
}

} // namespace

System read_system(const Path& sysroot) {
    System system;
    for (const Path& directory : list_directory(sysroot / "sys/class/drm")) {
        const auto number = number_after(directory, "card");
        const auto vendor = parse_number(first_line(directory / "device/vendor"), 16);
        // A sysroot may lack the vendor file. A card with the debug switch still counts, because
        // only Intel's drivers have one.
        if (number && (vendor == intel || (!vendor && !find_switch(directory).empty()))) {
            system.cards.push_back(read_card(sysroot, directory, *number));
        }
    }
    system.ptrace_scope = parse_number(first_line(sysroot / "proc/sys/kernel/yama/ptrace_scope"));
    const uint64_t capabilities =
        parse_number(keyed_value(sysroot / "proc/self/status", "CapEff:"), 16).value_or(0);
    system.may_trace_any = (capabilities >> CAP_SYS_PTRACE & 1U) != 0;
    system.has_nvidia_gpu = file_exists(sysroot / "dev/nvidiactl");
    return system;
}

} // namespace offload::preflight
