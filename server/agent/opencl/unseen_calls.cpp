#include "server/agent/opencl/unseen_calls.h"

#include "server/agent/opencl/extensions.h"
#include "server/agent/opencl/kernels.h"
#include "server/agent/session/choice.h"
#include "server/agent/session/log.h"
#include "server/base/shared.h"

#include <utility>

namespace offload::agent::opencl {

namespace {

constexpr size_t max_functions = 64;

struct Unknown {
    std::string name;
    void* function = nullptr;
};

auto unknowns() {
    static auto& all = lasting<Shared<std::vector<Unknown>>>();
    return all.lock();
}

void (*forget_state)() = nullptr;

void note_gap(const std::string& text) {
    is_analysed() ? note_incomplete(text) : debugger::remark(text);
}

void note_launch(const std::string& kernel, const std::string& reason) {
    if (is_analysed()) {
        count_unanalysed(choose_launch(kernel, nullptr), kernel, reason);
    }
    debugger::notify_once(Remark{"a launch of " + kernel +
                                 " is left to the vendor, so it will not stop: " + reason + "."});
}

void note_call(const std::string& name, Word first, Word second) {
    if (name.starts_with("clSetKernelArg")) {
        return note_unknown_argument(reinterpret_cast<cl_kernel>(first),
                                     static_cast<cl_uint>(second), name);
    }
    if (forget_state != nullptr) {
        forget_state();
    }
    const std::string reason = "it was made with " + name + "; use clEnqueueNDRangeKernel instead";
    if (name == "clEnqueueNDCountKernelINTEL") {
        note_launch(name_of_kernel(reinterpret_cast<cl_kernel>(second)), reason);
    } else if (name == "clEnqueueCommandBufferKHR") {
        note_launch("a command buffer",
                    "gdb-offload does not know all of its commands; enqueue them one by one");
    } else {
        note_gap("the program called " + name +
                 ", which gdb-offload does not know, so what that did was not seen.");
    }
}

template <size_t Slot> Word pass_on(Word first, Word second, auto... rest) {
    void* function = (*unknowns())[Slot].function;
    track([&] {
        const std::string name = (*unknowns())[Slot].name;
        note_call(name, first, second);
    });
    return reinterpret_cast<AnyFunction>(function)(first, second, rest...);
}

template <size_t... Slots> constexpr auto make_wrappers(std::index_sequence<Slots...> /*slots*/) {
    return std::array<AnyFunction, max_functions>{
        [](auto... words) { return pass_on<Slots>(words...); }...};
}

} // namespace

void* watch_unknown_function(std::string_view name, void* function) {
    static constexpr auto wrappers = make_wrappers(std::make_index_sequence<max_functions>());
    if (function == nullptr ||
        !(name.starts_with("clEnqueue") || name.starts_with("clSetKernelArg"))) {
        return function;
    }
    track([&] {
        size_t slot = 0;
        {
            const auto all = unknowns();
            slot = std::ranges::find(*all, function, &Unknown::function) - all->begin();
            if (slot == all->size()) {
                all->push_back({std::string(name), function});
            }
        }
        if (slot < max_functions) {
            function = reinterpret_cast<void*>(wrappers.at(slot));
        } else {
            note_gap("the program uses more than " + std::to_string(max_functions) +
                     " extension functions that gdb-offload does not know, so its calls of " +
                     std::string(name) + " were not seen.");
        }
    });
    return function;
}

void before_unseen_commands(void (*forget)()) {
    forget_state = forget;
}

} // namespace offload::agent::opencl
