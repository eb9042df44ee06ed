#include "server/daemon/locator.h"

#include "server/base/files.h"

#include <elfutils/libdwfl.h>

#include <cxxabi.h>
#include <dwarf.h>

namespace offload::server {

namespace {

template <typename Value> using Allocated = std::unique_ptr<Value, decltype(&std::free)>;

std::shared_ptr<Dwfl> open_object(const std::string& path) {
    // Use only the debug info in the file itself, because the standard search may go to the
    // network.
    static const Dwfl_Callbacks callbacks{.find_debuginfo = [](auto...) { return -1; },
                                          .section_address = dwfl_offline_section_address};
    const std::shared_ptr<Dwfl> file(dwfl_begin(&callbacks), dwfl_end);
    dwfl_report_elf(file.get(), path.c_str(), path.c_str(), -1, 0, true);
    dwfl_report_end(file.get(), nullptr, nullptr);
    return file;
}

std::string demangle(const char* symbol) {
    const Allocated<char> name(
        symbol != nullptr ? abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr) : nullptr,
        std::free);
    const char* plain = symbol != nullptr ? symbol : "";
    return name ? name.get() : plain;
}

Dwarf_Word number_in(Dwarf_Die& entry, unsigned name) {
    Dwarf_Attribute attribute{};
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number);
    return number;
}

/// Searches every unit, because libdw's own lookup needs a table of address ranges that clang does
/// not write.
std::optional<Dwarf_Die> unit_at(Dwarf* dwarf, Dwarf_Addr address) {
    Dwarf_Die unit{};
    for (Dwarf_CU* cursor = nullptr;
         dwarf != nullptr &&
         dwarf_get_units(dwarf, cursor, &cursor, nullptr, nullptr, &unit, nullptr) == 0;) {
        if (dwarf_haspc(&unit, address) == 1) {
            return unit;
        }
    }
    return std::nullopt;
}

/// The calls that were inlined at `address`, outermost first.
void find_inlined(Dwarf_Die parent, Dwarf_Addr address, std::vector<Dwarf_Die>& calls) {
    Dwarf_Die child{};
    for (int status = dwarf_child(&parent, &child); status == 0;
         status = dwarf_siblingof(&child, &child)) {
        const bool holds = dwarf_haspc(&child, address) == 1;
        if (holds && dwarf_tag(&child) == DW_TAG_inlined_subroutine) {
            calls.push_back(child);
        }
        if (holds || dwarf_tag(&child) == DW_TAG_namespace) {
            find_inlined(child, address, calls);
        }
    }
}

std::vector<Place> places_at(Dwfl* file, Dwarf_Addr address) {
    Dwfl_Module* module = dwfl_addrmodule(file, address);
    if (module == nullptr) {
        return {{}};
    }
    const std::string symbol = demangle(dwfl_module_addrname(module, address));
    Dwarf_Addr bias = 0;
    Dwarf* dwarf = dwfl_module_getdwarf(module, &bias);
    address -= bias;
    std::optional<Dwarf_Die> unit = unit_at(dwarf, address);
    Dwarf_Line* line = unit ? dwarf_getsrc_die(&*unit, address) : nullptr;
    if (line == nullptr) {
        return {{.function = symbol}};
    }
    const auto place = [&](const char* source, Dwarf_Word number) -> Place {
        Dwarf_Attribute attribute{};
        const char* directory = dwarf_formstring(dwarf_attr(&*unit, DW_AT_comp_dir, &attribute));
        return {(Path(directory != nullptr ? directory : "") / (source != nullptr ? source : ""))
                    .lexically_normal(),
                static_cast<uint32_t>(number), symbol};
    };
    int number = 0;
    dwarf_lineno(line, &number);
    std::vector<Place> places{place(dwarf_linesrc(line, nullptr, nullptr), number)};
    std::vector<Dwarf_Die> calls;
    find_inlined(*unit, address, calls);
    Dwarf_Files* sources = nullptr;
    dwarf_getsrcfiles(&*unit, &sources, nullptr);
    for (; !calls.empty(); calls.pop_back()) {
        places.back().function = demangle(dwarf_diename(&calls.back()));
        places.push_back(place(
            dwarf_filesrc(sources, number_in(calls.back(), DW_AT_call_file), nullptr, nullptr),
            number_in(calls.back(), DW_AT_call_line)));
    }
    return places;
}

} // namespace

LocateReply Locator::locate(const LocateRequest& request) {
    const std::scoped_lock lock(mutex_);
    LocateReply reply;
    for (const auto& [object, address] : request.stack) {
        std::shared_ptr<Dwfl>& file = files_[object + std::to_string(modification_time(object))];
        if (!file) {
            file = open_object(object);
        }
        for (Place& place : places_at(file.get(), address)) {
            reply.frames.push_back({std::move(place), object});
        }
    }
    return reply;
}

} // namespace offload::server
