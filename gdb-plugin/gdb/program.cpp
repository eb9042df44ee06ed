// Commands, settings, memory and convenience variables.
#include "gdb-plugin/gdb/python.h"

namespace offload::gdb {

namespace {

py::object inferior() {
    return api().attr("selected_inferior")();
}

py::object word_type() {
    return inferior().attr("architecture")().attr("integer_type")(64, false);
}

py::object triple_type() {
    return word_type().attr("array")(2);
}

/// Decodes the inside of a C string literal, as MI writes it.
std::string unescape(std::string_view text) {
    constexpr std::string_view letters = "abefnrt";
    constexpr std::string_view controls = "\a\b\033\f\n\r\t";
    std::string plain;
    for (size_t at = 0; at < text.size(); ++at) {
        if (text[at] != '\\' || at + 1 == text.size()) {
            plain += text[at];
        } else if (const auto code = parse_number(text.substr(++at, 3), 8)) {
            plain += static_cast<char>(*code);
            at += 2;
        } else {
            const size_t letter = letters.find(text[at]);
            plain += letter != std::string_view::npos ? controls[letter] : text[at];
        }
    }
    return plain;
}

/// Under MI, gdb 18 wraps each line of some commands' captured output in a record: ~"text".
std::string without_mi_records(const std::string& output) {
    if (!output.starts_with("~\"")) {
        return output;
    }
    std::string plain;
    for (const std::string& line : split(output, "\n")) {
        const bool is_record = line.size() > 2 && line.starts_with("~\"") && line.ends_with('"');
        plain += is_record ? unescape(line.substr(2, line.size() - 3)) : line + "\n";
    }
    return plain;
}

} // namespace

void execute(const std::string& command) {
    call_gdb([&] { api().attr("execute")(python_text(command)); });
}

std::string capture(const std::string& command) {
    return without_mi_records(call_gdb(
        [&] { return text_of(api().attr("execute")(python_text(command), false, true)); }));
}

void print(const std::string& text) {
    api().attr("write")(python_text(text));
    api().attr("flush")();
}

void say(const std::string& text) {
    print("gdb-offload: " + text + "\n");
}

bool is_on(const std::string& setting) {
    return call_gdb([&] { return py::bool_(api().attr("parameter")(setting)).cast<bool>(); });
}

std::string host_charset() {
    return call_gdb([] { return text_of(api().attr("host_charset")()); });
}

bool take_interrupt() {
    const bool pressed = PyErr_CheckSignals() != 0;
    PyErr_Clear();
    return pressed;
}

std::optional<uint64_t> evaluate(const std::string& expression) {
    try {
        return call_gdb(
            [&] { return number_of(api().attr("parse_and_eval")(python_text(expression))); });
    } catch (const Error&) {
        return std::nullopt;
    }
}

std::optional<Extent> extent_of(const std::string& expression) {
    // gdb will not read a symbol that has no debug info, but it will take its address.
    for (const bool typed : {true, false}) {
        try {
            return call_gdb([&] {
                const py::object value = api().attr("parse_and_eval")(
                    python_text(typed ? expression : "&" + expression));
                return typed ? Extent{number_of(value.attr("address")),
                                      number_of(value.attr("type").attr("sizeof"))}
                             : Extent{number_of(value), 1};
            });
        } catch (const Error&) {
            continue;
        }
    }
    return std::nullopt;
}

std::vector<Library> libraries() {
    std::vector<Library> all;
    for (const std::string& line : split(capture("info sharedlibrary"), "\n")) {
        // A row has two addresses, then whether the symbols have been read, and then the path.
        for (const std::string_view state : {" Yes (*) ", " Yes ", " No "}) {
            const size_t column = line.find(state);
            if (column < line.find('/')) {
                all.push_back({std::string(trim(line.substr(column + state.size()))),
                               parse_number(split(line)[0], 16).value_or(0), state != " No "});
                break;
            }
        }
    }
    return all;
}

int process_id() {
    return call_gdb([] { return inferior().attr("pid").cast<int>(); });
}

int thread_id() {
    return call_gdb([] {
        const py::object thread = api().attr("selected_thread")();
        return thread.is_none() ? 0 : py::tuple(thread.attr("ptid"))[1].cast<int>();
    });
}

void select_thread(int id) {
    call_gdb([&] {
        for (const py::handle thread : inferior().attr("threads")()) {
            if (py::tuple(thread.attr("ptid"))[1].cast<int>() == id) {
                thread.attr("switch")();
            }
        }
    });
}

bool thread_is_running() {
    return call_gdb([] {
        const py::object thread = api().attr("selected_thread")();
        return !thread.is_none() && thread.attr("is_running")().cast<bool>();
    });
}

bool was_attached() {
    return call_gdb([] { return inferior().attr("was_attached").cast<bool>(); });
}

std::string program_path() {
    return call_gdb([] { return text_of(api().attr("current_progspace")().attr("filename")); });
}

Strings object_files() {
    return call_gdb([] {
        Strings files;
        for (const py::handle object : api().attr("objfiles")()) {
            files.push_back(text_of(object.attr("filename")));
        }
        return files;
    });
}

std::string read_memory(uint64_t address, size_t size) {
    return call_gdb([&] {
        return inferior().attr("read_memory")(address, size).attr("tobytes")().cast<std::string>();
    });
}

void write_memory(uint64_t address, const void* data, size_t size) {
    call_gdb([&] {
        inferior().attr("write_memory")(address, py::bytes(static_cast<const char*>(data), size));
    });
}

void set_variable(const std::string& name, const std::optional<Triple>& value) {
    call_gdb([&] {
        py::object object = py::none();
        if (value) {
            object = api().attr("Value")(
                py::bytes(reinterpret_cast<const char*>(value->data()), sizeof *value),
                triple_type());
        }
        api().attr("set_convenience_variable")(name, object);
    });
}

void bind_variable(const std::string& name, uint64_t address) {
    call_gdb([&] {
        const py::bytes pointer(reinterpret_cast<const char*>(&address), sizeof address);
        api().attr("set_convenience_variable")(
            name, api().attr("Value")(pointer, triple_type().attr("reference")()));
    });
}

} // namespace offload::gdb
