#include "gdb-plugin/gdb/skipped_frames.h"

#include "gdb-plugin/gdb/python.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace offload::gdb {

namespace {

constexpr size_t most_calls_examined = 200;

/// A frame's program counter and stack pointer.
using CallKey = std::pair<uint64_t, uint64_t>;

/// One real call on the stack, with the frames that were inlined into it.
struct StackCall {
    py::object frame;
    std::vector<Frame> frames;
    uint64_t stack = 0; ///< This and `code` make up gdb's id for the frame.
    uint64_t code = 0;
    bool is_ordinary = false; ///< It is neither a signal's frame nor a call that gdb has made.
};

/// What the unwinder answers for a frame whose callers are skipped.
struct Shortcut {
    uint64_t stack = 0;
    uint64_t code = 0;
    std::map<std::string, uint64_t> callers_registers;
};

struct ThreadShortcuts {
    std::map<CallKey, Shortcut> shortcuts;
    std::vector<Frame> skipped;
};

struct Skipping {
    std::map<int, ThreadShortcuts> threads;
    std::set<uint64_t> return_addresses;
};

CallKey key_of(const py::handle& frame) {
    return {number_of(frame.attr("read_register")("rip")),
            number_of(frame.attr("read_register")("rsp"))};
}

py::object unwind_by_shortcut(const Skipping& state, const py::object& pending) try {
    for (const auto& [thread, own] : state.threads) {
        const auto found = own.shortcuts.find(key_of(pending));
        if (found == own.shortcuts.end()) {
            continue;
        }
        const py::object value = api().attr("Value");
        py::object answer = pending.attr(
            "create_unwind_info")(py::module_::import("types").attr("SimpleNamespace")(
            py::arg("sp") = value(found->second.stack), py::arg("pc") = value(found->second.code)));
        for (const auto& [name, number] : found->second.callers_registers) {
            answer.attr("add_saved_register")(name, value(number));
        }
        return answer;
    }
    return py::none();
} catch (const py::error_already_set&) {
    // The frame is another architecture's, or its registers were not saved.
    return py::none();
}

Skipping& skipping() {
    static Skipping state;
    static bool registered = false;
    if (!std::exchange(registered, true)) {
        const py::object type =
            py::module_::import("builtins").attr("type")("GdbOffload", py::tuple(), py::dict());
        type.attr("__call__") = py::cpp_function(
            [](const py::object&, const py::object& pending) {
                return unwind_by_shortcut(state, pending);
            },
            py::is_method(type));
        const py::object unwinder = type();
        unwinder.attr("name") = "gdb-offload";
        unwinder.attr("enabled") = true;
        api().attr("frame_unwinders").attr("insert")(0, unwinder);
        on_resume([] { state.threads.clear(); });
        on_process_end([] { state = {}; });
    }
    return state;
}

/// Python cannot get at a frame's id, except as the text "{stack=0x...,code=0x...,!special}".
uint64_t part_of_id(const std::string& id, const std::string& name) {
    const Strings words = split(id, "{}=,");
    const auto word = std::ranges::find(words, name);
    return words.end() - word > 1 ? parse_number(word[1], 16).value_or(0) : 0;
}

bool has_type(const py::object& frame, const char* type) {
    return frame.attr("type")().equal(api().attr(type));
}

std::vector<StackCall> read_calls() {
    std::vector<StackCall> calls;
    std::vector<Frame> frames;
    for (py::object frame = api().attr("newest_frame")();
         !frame.is_none() && calls.size() < most_calls_examined; frame = frame.attr("older")()) {
        if (has_type(frame, "TAILCALL_FRAME")) {
            continue;
        }
        frames.push_back(describe_frame(frame));
        if (!has_type(frame, "INLINE_FRAME")) {
            const std::string id = text_of(frame);
            calls.push_back({frame, std::exchange(frames, {}), part_of_id(id, "stack"),
                             part_of_id(id, "code"), has_type(frame, "NORMAL_FRAME")});
        }
    }
    return calls;
}

/// The frame keeps the id that gdb gave it, so that steps and watchpoints still recognise it.
Shortcut make_shortcut(const StackCall& from, const StackCall& to) {
    Shortcut shortcut{from.stack, from.code};
    for (const char* name : {"rip", "rsp", "rbp", "rbx", "r12", "r13", "r14", "r15"}) {
        const py::object value = to.frame.attr("read_register")(name);
        if (!value.attr("is_optimized_out").cast<bool>()) {
            shortcut.callers_registers[name] = number_of(value);
        }
    }
    return shortcut;
}

ThreadShortcuts plan_shortcuts(const std::function<bool(const Frame&)>& is_unwanted) {
    const std::vector<StackCall> calls = read_calls();
    ThreadShortcuts plan;
    for (auto from = calls.begin(); from != calls.end();) {
        auto to = std::find_if(from + 1, calls.end(), [&](const StackCall& call) {
            return !call.is_ordinary || !std::ranges::all_of(call.frames, is_unwanted);
        });
        if (to == calls.end()) {
            break;
        }
        // gdb ends a backtrace that moves to a lower stack, except at the frame that was made for
        // that. So that frame has to stay.
        if (to->stack < from->stack) {
            to = std::find_if(from + 1, to,
                              [&](const StackCall& call) { return call.stack < from->stack; });
        }
        if (to != from + 1 && from->is_ordinary && from->stack != 0) {
            plan.shortcuts[key_of(from->frame)] = make_shortcut(*from, *to);
            std::for_each(from + 1, to, [&](const StackCall& call) {
                plan.skipped.insert(plan.skipped.end(), call.frames.begin(), call.frames.end());
            });
        }
        from = to;
    }
    return plan;
}

/// Makes a change after which gdb has to unwind again, which loses the selected frame.
void keeping_selection(const std::function<void()>& change) {
    const std::string selected =
        selected_level() == 0 ? "" : text_of(api().attr("selected_frame")());
    change();
    api().attr("invalidate_cached_frames")();
    for (py::object frame = api().attr("newest_frame")(); !selected.empty() && !frame.is_none();
         frame = frame.attr("older")()) {
        if (text_of(frame) == selected) {
            frame.attr("select")();
            return;
        }
    }
}

} // namespace

void skip_frames(const std::function<bool(const Frame&)>& is_unwanted) {
    call_gdb([&] {
        keeping_selection([&] {
            Skipping& state = skipping();
            if (state.threads.erase(thread_id()) != 0) {
                api().attr("invalidate_cached_frames")();
            }
            ThreadShortcuts plan = plan_shortcuts(is_unwanted);
            for (const auto& [key, shortcut] : plan.shortcuts) {
                state.return_addresses.insert(shortcut.callers_registers.at("rip"));
            }
            state.threads[thread_id()] = std::move(plan);
        });
    });
}

void restore_frames() {
    call_gdb([] {
        if (!skipping().threads.empty() && thread_id() != 0 && !thread_is_running()) {
            keeping_selection([] { skipping().threads.clear(); });
        }
    });
}

std::vector<Frame> skipped_frames() {
    const auto& threads = skipping().threads;
    const auto own = threads.find(thread_id());
    return own != threads.end() ? own->second.skipped : std::vector<Frame>();
}

bool follows_skipped_frames(uint64_t address) {
    return skipping().return_addresses.contains(address);
}

} // namespace offload::gdb
