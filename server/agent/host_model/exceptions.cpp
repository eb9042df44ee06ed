// The agent has a private copy of the C++ library, so the program's copy is reached through dlsym.
#include "server/agent/host_model/exceptions.h"

#include "server/agent/host_model/watch.h"
#include "server/agent/session/host_lines.h"
#include "server/agent/session/log.h"
#include "server/agent/session/track.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <memory>

namespace offload::agent {

namespace {

void* programs_library = nullptr;
std::terminate_handler default_handler = nullptr;

template <typename Function> Function* in_programs_library(const char* symbol) {
    return reinterpret_cast<Function*>(dlsym(programs_library, symbol));
}

/// The text of the exception that is being handled, if it is a std::exception.
std::string what_was_thrown(const std::type_info& type) {
    const std::exception_ptr thrown =
        in_programs_library<std::exception_ptr()>("_ZSt17current_exceptionv")();
    // An exception_ptr is nothing but the address of the object.
    void* object = *reinterpret_cast<void* const*>(&thrown);
    const bool is_standard =
        object != nullptr && typeid(std::exception).__do_catch(&type, &object, 1);
    return is_standard ? std::string(trim(static_cast<const std::exception*>(object)->what())) : "";
}

/// Nothing has unwound the stack yet, since no frame on it would catch the exception.
void report_uncaught_exception() {
    const std::type_info* type =
        in_programs_library<const std::type_info*()>("__cxa_current_exception_type")();
    if (type == nullptr) {
        return;
    }
    stop_watching();
    const std::unique_ptr<char, decltype(&std::free)> demangled(
        abi::__cxa_demangle(type->name(), nullptr, nullptr, nullptr), std::free);
    const std::string name = replace_all(demangled ? demangled.get() : type->name(), "::_V1", "");
    const std::string what = what_was_thrown(*type);
    const std::string message =
        "an uncaught " + name + " ended the program" + (what.empty() ? "" : ": " + what);
    Location location = host_location(HostStack::capture(), "thrown");
    if (name != "sycl::exception" || !looks_for(FindingKind::invalid_argument)) {
        return note(message + ". It was thrown at " + describe(location.place) + ".");
    }
    // If the call that failed has been reported already, this adds nothing to its count.
    uint64_t& count = report({.kind = FindingKind::invalid_argument,
                              .message = message,
                              .advice = "Correct the call, or catch sycl::exception and handle it.",
                              .count = 0,
                              .locations = {std::move(location)}});
    count = std::max<uint64_t>(count, 1);
}

void on_terminate() {
    track(report_uncaught_exception);
    default_handler();
}

} // namespace

void trace_uncaught_exceptions() {
    programs_library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD);
    if (programs_library == nullptr) {
        return;
    }
    using Handler = std::terminate_handler;
    default_handler = in_programs_library<void()>("_ZN9__gnu_cxx27__verbose_terminate_handlerEv");
    if (in_programs_library<Handler()>("_ZSt13get_terminatev")() == default_handler) {
        in_programs_library<Handler(Handler)>("_ZSt13set_terminatePFvvE")(on_terminate);
    }
}

} // namespace offload::agent
