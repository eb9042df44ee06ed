// Python's functions for walking a stack need its global lock, which libraries release around their
// OpenCL calls. Taking it back could deadlock. But a thread's own frames cannot change while it is
// in such a call, so they are read directly.
#include "server/agent/session/host_python.h"

#include "server/base/files.h"
#include "server/base/loaded_object.h"
#include "server/base/shared.h"

#include <atomic>
#include <dlfcn.h>
#include <mutex>

namespace offload::agent::python {

namespace {

using Object = const char*;

/// The offsets of members of CPython's structures, which stay the same within one minor version.
struct Layout {
    std::string_view version;
    size_t thread_frame;
    /// If set, the thread points to a _PyCFrame, and that has the frame at this offset.
    std::optional<size_t> cframe_frame;
    size_t frame_caller;
    size_t frame_code;
    size_t code_file; ///< The function's name is the next member.
    /// The function that gives a frame's line. Python 3.11 has none.
    const char* line_function;
};

constexpr const char* old_line_function = "PyFrame_GetLineNumber";
constexpr const char* new_line_function = "PyUnstable_InterpreterFrame_GetLine";
constexpr std::array layouts{Layout{"3.9.", 24, {}, 24, 32, 104, old_line_function},
                             Layout{"3.10.", 24, {}, 24, 32, 104, old_line_function},
                             Layout{"3.11.", 56, 8, 48, 32, 112, nullptr},
                             Layout{"3.12.", 56, 0, 8, 0, 112, new_line_function},
                             Layout{"3.13.", 72, {}, 8, 0, 112, new_line_function},
                             Layout{"3.14.", 72, {}, 8, 0, 112, new_line_function}};
constexpr size_t object_type = 8;
// With these two, Python 3.11 gives a frame's line.
constexpr size_t frame_instruction = 56;
constexpr size_t code_instructions = 184;

/// None of these functions allocates, or needs the global lock.
struct Api {
    const Layout* layout = nullptr;
    Object code_type = nullptr;
    int (*is_initialised)() = nullptr;
    Object (*this_thread)() = nullptr;
    int (*line_of_frame)(Object) = nullptr;
    int (*line_of_instruction)(Object, int) = nullptr;
    ssize_t (*length_of)(Object) = nullptr;
    uint32_t (*character_of)(Object, ssize_t) = nullptr;
} api;

/// A function's file and name in UTF-8, with a NUL after each. Code objects may be freed before a
/// finding needs them, and a signal handler cannot allocate a copy.
using Names = std::array<char, 500>;
struct KnownFunction {
    std::atomic<uint64_t> hash = 0;
    std::atomic<bool> is_ready = false;
    Names names{};
};
constexpr uint32_t max_functions = 4096;
std::array<KnownFunction, max_functions> known_functions;

/// Python 3.14 keeps flags in the low bits of some pointers.
Object member(Object object, size_t offset) {
    return reinterpret_cast<Object>(*reinterpret_cast<const uintptr_t*>(object + offset) &
                                    ~uintptr_t{3});
}

/// Appends as much of a Python string as fits below `limit`, and returns the new size.
size_t append_string(Object string, Names& names, size_t size, size_t limit) {
    const ssize_t length = api.length_of(string);
    for (ssize_t index = 0; index < length && size + 4 < limit; ++index) {
        const uint32_t point = api.character_of(string, index);
        // Python keeps the bytes of a path that are not UTF-8 as these surrogates.
        if (point < 0x80 || (point >= 0xdc80 && point <= 0xdcff)) {
            names[size++] = static_cast<char>(point);
            continue;
        }
        unsigned tail = 1 + (point >= 0x800 ? 1 : 0) + (point >= 0x10000 ? 1 : 0);
        names[size++] = static_cast<char>((0xff80U >> tail) | (point >> (6 * tail)));
        while (tail-- > 0) {
            names[size++] = static_cast<char>(0x80 | ((point >> (6 * tail)) & 0x3f));
        }
    }
    return size + 1;
}

/// The function's index in `known_functions`; nothing if there is no room for it.
std::optional<uint32_t> number_of(Object code) {
    constexpr size_t room_for_name = 100;
    Names names{};
    size_t size =
        append_string(member(code, api.layout->code_file), names, 0, names.size() - room_for_name);
    size = append_string(member(code, api.layout->code_file + sizeof(Object)), names, size,
                         names.size());
    const uint64_t hash = std::hash<std::string_view>()({names.data(), size}) | 1;
    for (uint32_t step = 0; step < max_functions; ++step) {
        const auto index = static_cast<uint32_t>(((hash >> 1) + step) % max_functions);
        KnownFunction& entry = known_functions[index];
        uint64_t found = 0;
        if (entry.hash.compare_exchange_strong(found, hash)) {
            entry.names = names;
            entry.is_ready = true;
            return index;
        }
        if (found == hash) {
            return index;
        }
    }
    return std::nullopt;
}

int line_of(Object frame, Object code) {
    if (api.line_of_frame != nullptr) {
        return api.line_of_frame(frame);
    }
    const Object instruction = *reinterpret_cast<const Object*>(frame + frame_instruction);
    return api.line_of_instruction(code,
                                   static_cast<int>(instruction - (code + code_instructions)));
}

size_t read_calls(std::span<HostStack::ScriptCall> calls) {
    const Object thread = api.is_initialised() != 0 ? api.this_thread() : nullptr;
    Object frame = thread != nullptr ? member(thread, api.layout->thread_frame) : nullptr;
    if (frame != nullptr && api.layout->cframe_frame) {
        frame = member(frame, *api.layout->cframe_frame);
    }
    size_t count = 0;
    for (; frame != nullptr && count < calls.size();
         frame = member(frame, api.layout->frame_caller)) {
        // Where C code calls Python, there is a frame without code.
        const Object code = member(frame, api.layout->frame_code);
        if (code == nullptr || member(code, object_type) != api.code_type) {
            continue;
        }
        const std::optional<uint32_t> function = number_of(code);
        if (!function) {
            break;
        }
        calls[count++] = {*function, static_cast<uint32_t>(std::max(0, line_of(frame, code)))};
    }
    return count;
}

template <typename Pointer> bool look_up(Pointer& pointer, const char* name) {
    pointer = reinterpret_cast<Pointer>(dlsym(RTLD_DEFAULT, name));
    return pointer != nullptr;
}

bool find_api() {
    const char* (*version)() = nullptr;
    if (!look_up(version, "Py_GetVersion")) {
        return false;
    }
    for (const Layout& layout : layouts) {
        api.layout = std::string_view(version()).starts_with(layout.version) ? &layout : api.layout;
    }
    // Builds without the global lock, and those that trace references, have longer object headers.
    Object type_of_types = nullptr;
    return api.layout != nullptr && look_up(api.code_type, "PyCode_Type") &&
           look_up(type_of_types, "PyType_Type") &&
           member(api.code_type, object_type) == type_of_types &&
           look_up(api.is_initialised, "Py_IsInitialized") &&
           look_up(api.this_thread, "PyGILState_GetThisThreadState") &&
           look_up(api.length_of, "PyUnicode_GetLength") &&
           look_up(api.character_of, "PyUnicode_ReadChar") &&
           (api.layout->line_function != nullptr
                ? look_up(api.line_of_frame, api.layout->line_function)
                : look_up(api.line_of_instruction, "PyCode_Addr2Line"));
}

} // namespace

void follow_scripts() {
    static std::once_flag once;
    std::call_once(once, [] {
        if (find_api()) {
            HostStack::read_scripts_with(read_calls);
        }
        // The program must not find our failed look-up as its own error.
        dlerror();
    });
}

std::vector<Place> places_of(const HostStack& stack) {
    std::vector<Place> places;
    for (const auto& [function, line] : stack.script_calls()) {
        const KnownFunction& known = known_functions.at(function);
        const std::string file = known.is_ready ? known.names.data() : "";
        // Names such as <frozen importlib._bootstrap> are Python's own plumbing.
        if (!file.empty() && (!file.starts_with('<') || file == "<string>" || file == "<stdin>")) {
            places.push_back({file.starts_with('/') ? Path(file).lexically_normal().string() : file,
                              line, &known.names.at(file.size() + 1)});
        }
    }
    return places;
}

const std::string& interpreter() {
    static const auto& path = lasting<std::string>([] {
        const char* name = object_at(reinterpret_cast<uintptr_t>(api.this_thread)).name;
        std::error_code ignored;
        return std::filesystem::canonical(*name != '\0' ? name : "/proc/self/exe", ignored)
            .string();
    }());
    return path;
}

bool is_installed(const Place& place) {
    return place.file.starts_with('<') || contains(place.file, "/site-packages/") ||
           contains(place.file, "/dist-packages/") || contains(place.file, "/lib/python3") ||
           contains(place.file, "/lib64/python3");
}

} // namespace offload::agent::python
