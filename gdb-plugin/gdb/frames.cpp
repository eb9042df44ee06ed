#include "gdb-plugin/gdb/python.h"

namespace offload::gdb {

namespace {

Place place_in(const py::object& line, std::string function) {
    const py::object table = line.attr("symtab");
    return {std::move(function), table.is_none() ? "" : text_of(table.attr("fullname")()),
            line.attr("line").cast<int>()};
}

void show_as(const py::object& decorator, const Place& place, bool is_bare) {
    const auto answer = [&](const char* method, const py::object& value) {
        decorator.attr(method) = py::cpp_function([value] { return value; });
    };
    answer("function", python_text(place.function));
    if (!place.file.empty()) {
        answer("filename", python_text(place.file));
        answer("line", py::int_(place.line));
    } else if (is_bare) {
        answer("filename", py::none());
    }
    if (is_bare || !place.file.empty()) {
        answer("address", py::none());
        answer("frame_args", py::list());
    }
}

} // namespace

Frame describe_frame(const py::object& frame) {
    const uint64_t pc = number_of(frame.attr("pc")());
    return {frame.attr("level")().cast<int>(), pc, library_at(pc),
            place_in(frame.attr("find_sal")(), text_of(frame.attr("name")())),
            frame.attr("type")().equal(api().attr("SIGTRAMP_FRAME"))};
}

uint64_t line_start(uint64_t pc) {
    return call_gdb([&] { return api().attr("find_pc_line")(pc).attr("pc").cast<uint64_t>(); });
}

Place place_of(uint64_t pc) {
    return call_gdb([&] {
        std::string function;
        for (py::object block = api().attr("block_for_pc")(pc);
             !block.is_none() && function.empty(); block = block.attr("superblock")) {
            function = text_of(block.attr("function"));
        }
        return place_in(api().attr("find_pc_line")(pc), function);
    });
}

uint64_t function_start(uint64_t pc) {
    return call_gdb([&] {
        py::object block = api().attr("block_for_pc")(pc);
        while (!block.is_none() && block.attr("function").is_none()) {
            block = block.attr("superblock");
        }
        return block.is_none() ? pc : number_of(block.attr("start"));
    });
}

std::string library_at(uint64_t address) {
    return call_gdb(
        [&] { return text_of(api().attr("current_progspace")().attr("solib_name")(address)); });
}

uint64_t read_register(const std::string& name, int level) {
    return call_gdb([&] {
        py::object frame = api().attr("newest_frame")();
        for (int at = 0; at < level; ++at) {
            frame = frame.attr("older")();
        }
        return number_of(frame.attr("read_register")(name));
    });
}

std::string frame_architecture() {
    return call_gdb(
        [] { return text_of(api().attr("newest_frame")().attr("architecture")().attr("name")()); });
}

int selected_level() {
    return call_gdb([] { return api().attr("selected_frame")().attr("level")().cast<int>(); });
}

void show_frame(int level) {
    // gdb tells editors only of a change of frame, so we start from a different one.
    call_gdb([&] {
        const py::object newest = api().attr("newest_frame")();
        const py::object other = level == 0 ? newest.attr("older")() : newest;
        if (!other.is_none()) {
            other.attr("select")();
        }
    });
    execute("frame level " + std::to_string(level));
}

std::optional<Frame> find_frame(const std::function<bool(const Frame&)>& visit) {
    return call_gdb([&]() -> std::optional<Frame> {
        for (py::object frame = api().attr("newest_frame")(); !frame.is_none();
             frame = frame.attr("older")()) {
            if (Frame described = describe_frame(frame); visit(described)) {
                return described;
            }
        }
        return std::nullopt;
    });
}

std::function<void(bool)> add_frame_filter(std::function<FrameLook(const Frame&)> look) {
    const py::object keep = py::cpp_function([look = std::move(look)](const py::object& decorator) {
        FrameLook chosen;
        reporting_errors(
            [&] { chosen = look(describe_frame(decorator.attr("inferior_frame")())); });
        if (chosen.shown_as) {
            show_as(decorator, *chosen.shown_as, chosen.is_bare);
        }
        return !chosen.hidden;
    });
    const char* name = "gdb-offload";
    const py::object filter = py::module_::import("types").attr("SimpleNamespace")(
        py::arg("name") = name, py::arg("priority") = 100, py::arg("enabled") = false,
        py::arg("filter") = py::cpp_function([keep](const py::object& frames) {
            return py::module_::import("builtins").attr("filter")(keep, frames);
        }));
    api().attr("frame_filters")[name] = filter;
    return [name](bool on) { api().attr("frame_filters")[name].attr("enabled") = on; };
}

} // namespace offload::gdb
