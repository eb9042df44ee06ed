#include "server/daemon/openmp/device_image.h"

#include "server/contracts/openmp_interface.h"
#include "server/daemon/openmp/counters.h"

#include <elfutils/libdw.h>

#include <algorithm>
#include <cstring>
#include <dwarf.h>
#include <map>
#include <memory>

namespace offload::server {

namespace {

/// A DWARF abbreviation for a filler entry, which has no attributes and which gdb skips. Its code
/// is higher than any that a compiler uses. The code can be written in two bytes or three, so
/// fillers can overwrite an entry of any size.
constexpr std::array<char, 6> filler_abbreviation{'\xff',         '\x7f', DW_TAG_dwarf_procedure,
                                                  DW_CHILDREN_no, 0,      0};

std::string filler(size_t size) {
    std::string bytes = size % 2 != 0 ? std::string{'\xff', '\xff', 0} : "";
    while (bytes.size() < size) {
        bytes.append(filler_abbreviation.data(), 2);
    }
    return bytes;
}

std::string frame_location(int64_t slot) {
    std::string bytes{0, static_cast<char>(DW_OP_fbreg)};
    for (bool more = true; more; slot >>= 7) {
        more = slot < -64 || slot > 63;
        bytes += static_cast<char>((slot & 0x7f) | (more ? 0x80 : 0));
    }
    bytes[0] = static_cast<char>(bytes.size() - 1);
    return bytes;
}

struct Entry {
    Dwarf_Die die;
    std::string name; ///< Empty unless the entry is a variable or a parameter.
    size_t size = 0;
    std::optional<int64_t> slot;
    /// The location expression with its length byte, if the entry has a slot.
    std::string_view location;

    [[nodiscard]] bool is_hidden() const {
        return name.starts_with('.') || name == "dyn_ptr" || name == "__context";
    }
};

std::vector<Entry> children_of(Dwarf_Die parent) {
    std::vector<Entry> entries;
    Dwarf_Die child{};
    for (int status = dwarf_child(&parent, &child); status == 0;) {
        Entry& entry = entries.emplace_back(child);
        const int tag = dwarf_tag(&child);
        const char* name = dwarf_diename(&child);
        Dwarf_Attribute attribute{};
        Dwarf_Op* steps = nullptr;
        size_t count = 0;
        if (dwarf_attr(&child, DW_AT_location, &attribute) != nullptr &&
            attribute.form == DW_FORM_exprloc &&
            dwarf_getlocation(&attribute, &steps, &count) == 0 && count == 1 &&
            steps->atom == DW_OP_fbreg) {
            entry.slot = static_cast<int64_t>(steps->number);
            entry.location = {reinterpret_cast<const char*>(attribute.valp),
                              size_t{*attribute.valp} + 1};
        }
        // After the last child, this gives the address of the byte that ends the list.
        Dwarf_Die next{};
        status = dwarf_siblingof(&child, &next);
        if ((tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) && name != nullptr &&
            next.addr > child.addr) {
            entry.name = name;
            entry.size = static_cast<char*>(next.addr) - static_cast<char*>(child.addr);
        }
        child = next;
    }
    return entries;
}

void collect_slots(Dwarf_Die scope, std::set<int64_t>& slots) {
    for (const Entry& entry : children_of(scope)) {
        if (entry.slot) {
            slots.insert(*entry.slot);
        }
        collect_slots(entry.die, slots);
    }
}

class Tidier {
public:
    explicit Tidier(std::string image)
        : original_(std::move(image)), result_(original_),
          elf_(elf_memory(original_.data(), original_.size()), elf_end),
          dwarf_(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr), dwarf_end) {}

    std::string run() {
        Elf64_Shdr* abbreviations = section(".debug_abbrev");
        if (!dwarf_ || abbreviations == nullptr ||
            (abbreviations->sh_flags & SHF_COMPRESSED) != 0) {
            return original_;
        }
        const std::string old_tables =
            original_.substr(abbreviations->sh_offset, abbreviations->sh_size);
        std::map<Dwarf_Off, std::vector<size_t>> users;
        Dwarf_Die unit{};
        for (Dwarf_CU* cursor = nullptr; dwarf_get_units(dwarf_.get(), cursor, &cursor, nullptr,
                                                         nullptr, &unit, nullptr) == 0;) {
            Dwarf_Half version = 0;
            Dwarf_Off table = 0;
            dwarf_cu_die(cursor, &unit, &version, &table, nullptr, nullptr, nullptr, nullptr);
            users[table].push_back(offset_of(unit.addr) - dwarf_cuoffset(&unit) +
                                   (version >= 5 ? 8 : 6));
            tidy(unit, unit);
        }
        // The filler's abbreviation is added to the front of each table. The section grows, so it
        // moves to the end of the file.
        std::string tables;
        for (auto user = users.begin(); user != users.end(); ++user) {
            const auto start = static_cast<uint32_t>(tables.size());
            for (const size_t field : user->second) {
                std::memcpy(&result_.at(field), &start, sizeof start);
            }
            const size_t end =
                std::next(user) != users.end() ? std::next(user)->first : old_tables.size();
            tables.append(filler_abbreviation.begin(), filler_abbreviation.end())
                .append(old_tables, user->first, end - user->first);
        }
        abbreviations->sh_offset = result_.size();
        abbreviations->sh_size = tables.size();
        return result_ + tables;
    }

private:
    [[nodiscard]] size_t offset_of(const void* address) const {
        return static_cast<const char*>(address) - original_.data();
    }

    /// Returns the section's header in `result_`, where it may be changed.
    Elf64_Shdr* section(std::string_view name) {
        const Elf64_Ehdr* header = elf64_getehdr(elf_.get());
        for (size_t index = 0; header != nullptr && index < header->e_shnum; ++index) {
            const Elf64_Shdr* found = elf64_getshdr(elf_getscn(elf_.get(), index));
            const char* text = found != nullptr
                                   ? elf_strptr(elf_.get(), header->e_shstrndx, found->sh_name)
                                   : nullptr;
            if (text != nullptr && text == name) {
                return reinterpret_cast<Elf64_Shdr*>(&result_.at(header->e_shoff)) + index;
            }
        }
        return nullptr;
    }

    void tidy(Dwarf_Die scope, Dwarf_Die function) {
        const std::vector<Entry> entries = children_of(scope);
        for (size_t index = 0; index < entries.size(); ++index) {
            Dwarf_Die die = entries[index].die;
            if (entries[index].is_hidden()) {
                result_.replace(offset_of(die.addr), entries[index].size,
                                filler(entries[index].size));
            }
            if (entries[index].name == ".capture_expr.") {
                index += move_counters(entries, index + 1, function);
            } else if (dwarf_tag(&die) == DW_TAG_subprogram) {
                rename(die);
                tidy(die, die);
            } else {
                tidy(die, function);
            }
        }
    }

    void rename(Dwarf_Die function) {
        const char* given = dwarf_diename(&function);
        const std::string name = given != nullptr ? given : "";
        if (const std::string region = region_name(name);
            name.ends_with("_debug__") && !region.empty() && region.size() < name.size()) {
            result_.replace(offset_of(given), region.size() + 1, region.c_str(), region.size() + 1);
        }
    }

    std::vector<int64_t> counters_in(Dwarf_Die function, int64_t iteration, size_t count) {
        Dwarf_Addr begin = 0;
        Dwarf_Addr end = 0;
        const Elf64_Shdr* text = section(".text");
        if (text == nullptr || dwarf_lowpc(&function, &begin) != 0 ||
            dwarf_highpc(&function, &end) != 0 || begin - text->sh_addr >= text->sh_size) {
            return {};
        }
        std::set<int64_t> named;
        collect_slots(function, named);
        return find_counters(std::string_view(original_).substr(
                                 begin - text->sh_addr + text->sh_offset, end - begin),
                             iteration, named, count);
    }

    /// Points a loop's counters at the slots that really hold them. If the bounds are not constant,
    /// clang describes only copies of the counters, which keep their first values. Their entries
    /// follow those of the captured bounds, from `first` on. Returns the number of entries that
    /// were handled.
    size_t move_counters(const std::vector<Entry>& entries, size_t first, Dwarf_Die function) {
        size_t end = first;
        for (; end < entries.size() && entries[end].slot && !entries[end].is_hidden(); ++end) {
            if (Dwarf_Die die = entries[end].die; dwarf_hasattr(&die, DW_AT_artificial) == 0) {
                return 0;
            }
        }
        const auto iteration = std::ranges::find(entries, ".omp.iv", &Entry::name);
        if (end == first || end == entries.size() || !entries[end].name.starts_with(".omp.") ||
            iteration == entries.end() || !iteration->slot) {
            return 0;
        }
        const std::vector<int64_t> slots = counters_in(function, *iteration->slot, end - first);
        std::string bytes;
        for (size_t index = 0; slots.size() == end - first && index < slots.size(); ++index) {
            const Entry& counter = entries[first + index];
            const size_t start = offset_of(counter.die.addr);
            bytes += original_.substr(start, counter.size)
                         .replace(offset_of(counter.location.data()) - start,
                                  counter.location.size(), frame_location(slots[index]));
        }
        // The new entries may grow into the hidden entry after them. If they still do not fit, they
        // are removed, because showing no value is better than showing a wrong one.
        const size_t start = offset_of(entries[first].die.addr);
        const size_t room = offset_of(entries[end].die.addr) + entries[end].size - start;
        bytes.resize(bytes.size() + 3 <= room ? bytes.size() : 0);
        result_.replace(start, room, bytes + filler(room - bytes.size()));
        return end + 1 - first;
    }

    std::string original_;
    std::string result_;
    std::unique_ptr<Elf, decltype(&elf_end)> elf_;
    std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf_;
};

} // namespace

std::string tidy_device_image(std::string image) {
    elf_version(EV_CURRENT);
    return Tidier(std::move(image)).run();
}

} // namespace offload::server
