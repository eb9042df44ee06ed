#include "gdb-plugin/executor/openmp/commands.h"

#include "gdb-plugin/core/variables.h"
#include "gdb-plugin/logic/numbers.h"
#include "server/base/files.h"

#include <algorithm>
#include <fmt/core.h>

namespace offload::plugin {

namespace {

constexpr size_t shown_elements = 8;
constexpr uint64_t max_compared_bytes = uint64_t{1} << 26;

std::string slice(const Numbers& numbers, size_t first) {
    Strings texts;
    for (size_t index = first; index < std::min(first + shown_elements, numbers.size()); ++index) {
        texts.push_back(numbers.text(numbers.at(index)));
    }
    return fmt::format("[{}] {}{}", first, join(texts, ", "),
                       first + shown_elements < numbers.size() ? ", ..." : "");
}

std::string describe_mapping(const MappingRecord& mapping) {
    const std::optional<gdb::Type> type = element_of(mapping);
    const Scalar number = type ? *type->element : Scalar{Scalar::Kind::unsigned_integer, 1};
    const uint64_t size = std::min(mapping.size, max_compared_bytes);
    const std::string device = gdb::read_memory(mapping.device, size);
    const std::string text =
        fmt::format("{}: {}{}; {}", mapping.name.text(), count_of(mapping.size, "byte"),
                    type ? "" : ", shown as such", mapping.description.text());
    if (mapping.host == 0 || mapping.host == mapping.device) {
        return fmt::format("{}\n  {:6} {:#x}  {}\n", text, mapping.host == 0 ? "device" : "host",
                           mapping.device, slice({device, number}, 0));
    }
    const std::string host = gdb::read_memory(mapping.host, size);
    size_t differing = 0;
    size_t first = 0;
    for (size_t at = 0; at + number.bytes <= size; at += number.bytes) {
        if (host.compare(at, number.bytes, device, at, number.bytes) != 0 && differing++ == 0) {
            first = at / number.bytes;
        }
    }
    return fmt::format("{}; {}{}\n  host   {:#x}  {}\n  device {:#x}  {}\n", text,
                       differing == 0 ? "the copies agree"
                                      : count_of(differing, "element differs", "elements differ"),
                       size < mapping.size ? " in the first 64 MiB" : "", mapping.host,
                       slice({host, number}, first), mapping.device,
                       slice({device, number}, first));
}

void list_mappings(const Regions& regions) {
    std::string text;
    for (const MappingRecord& mapping : regions.mappings()) {
        try {
            text += describe_mapping(mapping);
        } catch (const Error& error) {
            text += fmt::format("{}: {}\n", mapping.name.text(), error.what());
        }
    }
    gdb::print(text.empty() ? "Nothing is mapped.\n" : text);
}

void list_launches(const Regions& regions) {
    const uint64_t count = regions.launch_count();
    for (uint64_t number = count - std::min(count, OpenMpState::history_length) + 1;
         number <= count; ++number) {
        gdb::print(fmt::format("{:<4} {}\n", number, regions.launch(number).description.text()));
    }
}

/// Prints a table with the text that `look` gives for each of the region's threads. During each
/// call, that thread's frame of `function` is selected. If `function` is empty, the innermost frame
/// of the user's code is selected.
void tabulate(const Regions& regions, const std::string& function,
              const std::function<std::string(const gdb::Frame&)>& look) {
    const int selected = gdb::thread_id();
    const int level = gdb::selected_level();
    std::map<std::pair<uint32_t, uint32_t>, std::string> rows;
    for (const ThreadRecord& record : regions.threads()) {
        gdb::select_thread(record.id);
        const std::optional<RegionThread> thread =
            gdb::thread_id() == record.id ? regions.current() : std::nullopt;
        if (!thread) {
            continue;
        }
        const auto frame = gdb::find_frame([&](const gdb::Frame& at) {
            return function.empty() ? at.place.line != 0 && !thread->hides(at) &&
                                          !contains(at.library, "/libc.so")
                                    : at.place.function == function;
        });
        std::string text = "(not in " + (function.empty() ? "its code" : function) + ")";
        try {
            gdb::select_level(frame ? frame->level : 0);
            text = frame ? look(*frame) : text;
        } catch (const Error& error) {
            text = "(" + std::string(error.what()) + ")";
        }
        rows[{record.position.team, record.position.thread}] +=
            fmt::format("{} team {}, thread {:<4} {}\n", record.id == selected ? '*' : ' ',
                        record.position.team, record.position.thread, text);
    }
    gdb::select_thread(selected);
    gdb::select_level(level);
    for (const auto& [position, row] : rows) {
        gdb::print(row);
    }
}

void change_thread(const Regions& regions, const Triple& id) {
    const int selected = gdb::thread_id();
    for (const ThreadRecord& record : regions.threads()) {
        if (Triple{record.position.thread, record.position.team, 0} == id) {
            gdb::select_thread(record.id);
            if (gdb::thread_id() == record.id && regions.current()) {
                const auto frame =
                    gdb::find_frame([thread = *regions.current()](const gdb::Frame& at) {
                        return at.place.line != 0 && !thread.hides(at) &&
                               !contains(at.library, "/libc.so");
                    });
                return gdb::show_frame(frame ? frame->level : 0);
            }
        }
    }
    gdb::select_thread(selected);
    throw Error(fmt::format(
        "Thread {} of team {} is not in the region now; see `info offload items`.", id[0], id[1]));
}

void add_thread_commands(const Regions& regions) {
    const auto in_region = [&regions](const char* name,
                                      const std::function<void(const std::string&)>& action) {
        gdb::intercept_command(name, [&regions, action](const std::string& argument) {
            return regions.current() && (action(argument), true);
        });
    };
    in_region("offload item", [&regions](const std::string& argument) {
        if (!argument.empty()) {
            change_thread(regions, parse_id(argument));
        }
        publish(regions.current()->as_work_item());
        gdb::print(regions.current()->describe());
    });
    in_region("info offload items", [&regions](const std::string&) {
        tabulate(regions, "", [](const gdb::Frame& frame) {
            return fmt::format("at {}:{}", Path(frame.place.file).filename().string(),
                               frame.place.line);
        });
    });
    in_region("offload print", [&regions](const std::string& expression) {
        if (expression.empty()) {
            throw Error("Usage: offload print EXPRESSION");
        }
        const int level = gdb::selected_level();
        tabulate(regions, gdb::find_frame([&](const gdb::Frame& frame) {
                              return frame.level == level;
                          })->place.function,
                 [&](const gdb::Frame&) { return gdb::format_value(expression); });
    });
    gdb::add_function("_omp_thread", "The number of this thread in its OpenMP team.",
                      [&regions] { return regions.position().thread; });
    gdb::add_function("_omp_team", "The number of this thread's OpenMP team.",
                      [&regions] { return regions.position().team; });
}

} // namespace

void add_region_commands(const Agent& agent, const Regions& regions) {
    add_thread_commands(regions);
    // If the program has kernels too, these return false, so that the usual command then lists the
    // kernels.
    gdb::intercept_command("info offload kernels", [&agent](const std::string&) {
        for (const auto& [name, place] : agent.regions()) {
            gdb::print(fmt::format("{}  {}:{}  a target region, launched\n", name, place.file,
                                   place.line));
        }
        return !agent.regions().empty() && agent.kernels().empty();
    });
    gdb::intercept_command("info offload launches", [&](const std::string&) {
        list_launches(regions);
        return regions.launch_count() != 0 && agent.state().launches == 0;
    });
    gdb::intercept_command("info offload buffers", [&](const std::string&) {
        return regions.are_used() && !agent.work_item() && (list_mappings(regions), true);
    });
}

} // namespace offload::plugin
