#include "server/daemon/openmp/variables.h"

#include <algorithm>
#include <dwarf.h>
#include <fcntl.h>
#include <gelf.h>

namespace offload::server {

namespace {

std::vector<Dwarf_Die> entries_under(Dwarf_Die parent) {
    std::vector<Dwarf_Die> entries;
    Dwarf_Die child{};
    for (int status = dwarf_child(&parent, &child); status == 0;
         status = dwarf_siblingof(&child, &child)) {
        entries.push_back(child);
    }
    return entries;
}

std::string name_of_entry(Dwarf_Die entry) {
    const char* name = dwarf_diename(&entry);
    return name != nullptr ? name : "";
}

/// Returns null unless the attribute is an expression of one step.
const Dwarf_Op* only_step(Dwarf_Die entry, unsigned name, Dwarf_Attribute& attribute) {
    Dwarf_Op* steps = nullptr;
    size_t count = 0;
    return dwarf_attr(&entry, name, &attribute) != nullptr &&
                   dwarf_getlocation(&attribute, &steps, &count) == 0 && count == 1
               ? steps
               : nullptr;
}

/// How far the base of the function's variables is from its frame pointer, if it has one.
std::optional<int64_t> frame_base_of(const SourceFunction& function) {
    constexpr std::string_view landing_pad = "\xf3\x0f\x1e\xfa";
    constexpr std::string_view sets_frame_pointer = "\x55\x48\x89\xe5";
    Dwarf_Attribute attribute{};
    const Dwarf_Op* base = only_step(function.entry, DW_AT_frame_base, attribute);
    const std::string_view code =
        function.code.substr(function.code.starts_with(landing_pad) ? landing_pad.size() : 0);
    if (base == nullptr || !code.starts_with(sets_frame_pointer)) {
        return std::nullopt;
    }
    if (base->atom == DW_OP_call_frame_cfa) {
        return 2 * sizeof(void*);
    }
    return base->atom == DW_OP_reg6 ? std::optional<int64_t>(0) : std::nullopt;
}

std::optional<Storage> storage_of(Dwarf_Die entry, std::optional<int64_t> frame_base) {
    Dwarf_Attribute location{};
    const Dwarf_Op* step = only_step(entry, DW_AT_location, location);
    if (step == nullptr) {
        return std::nullopt;
    }
    if (step->atom == DW_OP_fbreg && frame_base) {
        return Storage{true, static_cast<int64_t>(step->number) + *frame_base};
    }
    Dwarf_Addr address = step->number;
    Dwarf_Attribute indexed{};
    if (step->atom == DW_OP_addr ||
        (step->atom == DW_OP_addrx && dwarf_getlocation_attr(&location, step, &indexed) == 0 &&
         dwarf_formaddr(&indexed, &address) == 0)) {
        return Storage{false, static_cast<int64_t>(address)};
    }
    return std::nullopt;
}

SourceVariable variable_from(Dwarf_Die entry, std::optional<int64_t> frame_base) {
    SourceVariable variable{.name = name_of_entry(entry),
                            .storage = storage_of(entry, frame_base),
                            .is_parameter = dwarf_tag(&entry) == DW_TAG_formal_parameter};
    dwarf_decl_line(&entry, &variable.line);
    Dwarf_Attribute attribute{};
    Dwarf_Die type{};
    if (dwarf_formref_die(dwarf_attr_integrate(&entry, DW_AT_type, &attribute), &type) != nullptr &&
        dwarf_peel_type(&type, &type) == 0) {
        const int tag = dwarf_tag(&type);
        variable.is_number = tag == DW_TAG_base_type || tag == DW_TAG_enumeration_type;
        variable.is_reference = tag == DW_TAG_reference_type;
        Dwarf_Word size = 0;
        variable.size = dwarf_aggregate_size(&type, &size) == 0 ? size : 0;
    }
    return variable;
}

void add_variables(Dwarf_Die scope, std::optional<int64_t> frame_base, std::optional<uint64_t> at,
                   std::vector<SourceVariable>& found) {
    std::vector<Dwarf_Die> inner;
    for (Dwarf_Die entry : entries_under(scope)) {
        const int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) {
            found.push_back(variable_from(entry, frame_base));
            found.back().is_global = dwarf_tag(&scope) == DW_TAG_compile_unit;
        } else if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
                   (!at || dwarf_haspc(&entry, *at) == 1)) {
            inner.push_back(entry);
        }
    }
    for (const Dwarf_Die& block : inner) {
        add_variables(block, frame_base, at, found);
    }
}

} // namespace

std::vector<SourceVariable> SourceFunction::variables(std::optional<uint64_t> at) const {
    std::vector<SourceVariable> found;
    if (at) {
        add_variables(unit, std::nullopt, at, found);
    }
    add_variables(entry, frame_base_of(*this), at, found);
    return found;
}

Place SourceFunction::place_at(uint64_t at) const {
    Dwarf_Die whole = unit;
    Dwarf_Line* line = dwarf_getsrc_die(&whole, at);
    const char* source = line != nullptr ? dwarf_linesrc(line, nullptr, nullptr) : nullptr;
    if (source == nullptr) {
        return {.function = name};
    }
    int number = 0;
    dwarf_lineno(line, &number);
    Dwarf_Attribute attribute{};
    const char* directory = dwarf_formstring(dwarf_attr(&whole, DW_AT_comp_dir, &attribute));
    return {(Path(directory != nullptr ? directory : "") / source).lexically_normal(),
            static_cast<uint32_t>(number), name};
}

bool SourceFunction::has_nested_functions() const {
    return std::ranges::any_of(entries_under(entry), [](Dwarf_Die child) {
        return dwarf_tag(&child) == DW_TAG_subprogram && dwarf_hasattr(&child, DW_AT_low_pc) != 0 &&
               !contains(name_of_entry(child), "._omp_fn.");
    });
}

DebugFile::DebugFile(const std::string& path)
    : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC)),
      dwarf_(file_ ? dwarf_begin(file_.get(), DWARF_C_READ) : nullptr, dwarf_end) {}

std::string_view DebugFile::code_at(uint64_t address, uint64_t size) const {
    Elf* elf = dwarf_getelf(dwarf_.get());
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
        GElf_Shdr header{};
        gelf_getshdr(section, &header);
        if ((header.sh_flags & SHF_EXECINSTR) == 0 || address - header.sh_addr >= header.sh_size) {
            continue;
        }
        if (const Elf_Data* data = elf_getdata(section, nullptr);
            data != nullptr && data->d_buf != nullptr) {
            return std::string_view(static_cast<const char*>(data->d_buf), data->d_size)
                .substr(address - header.sh_addr, size);
        }
    }
    return {};
}

void DebugFile::add_functions(Dwarf_Die unit, Dwarf_Die parent,
                              std::vector<SourceFunction>& found) const {
    for (Dwarf_Die entry : entries_under(parent)) {
        const int tag = dwarf_tag(&entry);
        Dwarf_Addr begin = 0;
        Dwarf_Addr end = 0;
        if (tag == DW_TAG_subprogram && dwarf_lowpc(&entry, &begin) == 0 &&
            dwarf_highpc(&entry, &end) == 0) {
            found.push_back(
                {unit, entry, name_of_entry(entry), begin, code_at(begin, end - begin)});
        }
        if (tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
            tag == DW_TAG_lexical_block) {
            add_functions(unit, entry, found);
        }
    }
}

std::vector<SourceFunction> DebugFile::functions_near(uint64_t address) const {
    std::vector<SourceFunction> found;
    Dwarf_Die unit{};
    for (Dwarf_CU* cursor = nullptr;
         dwarf_ && found.empty() &&
         dwarf_get_units(dwarf_.get(), cursor, &cursor, nullptr, nullptr, &unit, nullptr) == 0;) {
        if (dwarf_haspc(&unit, address) == 1) {
            add_functions(unit, unit, found);
        }
    }
    return found;
}

std::optional<SourceFunction> DebugFile::function_at(uint64_t address) const {
    for (SourceFunction& function : functions_near(address)) {
        if (address - function.address < function.code.size()) {
            return std::move(function);
        }
    }
    return std::nullopt;
}

FrameReply describe_frame(const FrameRequest& request) {
    const DebugFile file(request.code.object);
    FrameReply reply;
    if (const auto function = file.function_at(request.code.address)) {
        for (const SourceVariable& variable : function->variables()) {
            if (variable.storage && variable.storage->is_in_frame) {
                reply.variables.push_back({variable.name, variable.storage->offset, variable.size});
            }
        }
    }
    return reply;
}

} // namespace offload::server
