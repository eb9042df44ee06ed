#include "gdb-plugin/guard/modules.h"

#include "gdb-plugin/gdb/gdb.h"
#include "server/base/files.h"
#include "server/base/records.h"

#include <algorithm>
#include <elf.h>
#include <fmt/core.h>

namespace offload::plugin {

namespace {

std::string string_at(const std::string& image, uint64_t offset) {
    return offset < image.size() ? image.substr(offset, image.find('\0', offset) - offset) : "";
}

} // namespace

Modules::JitObject Modules::read_jit_object(const std::string& image) {
    const auto header = record_at<Elf64_Ehdr>(image, 0);
    const auto section = [&](uint64_t index) {
        return record_at<Elf64_Shdr>(image, header.e_shoff + (index * sizeof(Elf64_Shdr)));
    };
    JitObject object;
    for (uint64_t index = 0; index < header.e_shnum; ++index) {
        const Elf64_Shdr current = section(index);
        if ((current.sh_flags & SHF_ALLOC) != 0 && current.sh_addr != 0) {
            object.ranges.emplace_back(current.sh_addr, current.sh_addr + current.sh_size);
        }
        const uint64_t table_size =
            current.sh_type == SHT_SYMTAB ? std::min(current.sh_size, image.size()) : 0;
        for (uint64_t at = 0; at < table_size; at += sizeof(Elf64_Sym)) {
            const auto symbol = record_at<Elf64_Sym>(image, current.sh_offset + at);
            const int type = ELF64_ST_TYPE(symbol.st_info);
            if ((type == STT_FUNC || type == STT_OBJECT) && symbol.st_shndx != SHN_UNDEF) {
                const uint64_t base =
                    header.e_type == ET_REL ? section(symbol.st_shndx).sh_addr : 0;
                object.symbols[base + symbol.st_value] =
                    string_at(image, section(current.sh_link).sh_offset + symbol.st_name);
            }
        }
    }
    return object;
}

Modules::Change Modules::refresh() {
    Change change;
    std::map<std::string, uint64_t> libraries;
    for (const gdb::Library& library : gdb::libraries()) {
        libraries[library.path] = library.code;
        change.loaded |= library.symbols_read && !libraries_.contains(library.path);
    }
    libraries_ = std::move(libraries);

    std::map<uint64_t, JitObject> objects;
    for (const std::string& line : split(gdb::capture("maint info jit"), "\n")) {
        // A row has the entry's address, and then the address and size of its image.
        const Strings words = split(line);
        const auto image = words.size() == 3 ? parse_number(words[1], 16) : std::nullopt;
        if (!image) {
            continue;
        }
        if (auto known = jit_objects_.extract(*image)) {
            objects.insert(std::move(known));
        } else {
            objects[*image] =
                read_jit_object(gdb::read_memory(*image, parse_number(words[2]).value_or(0)));
            change.loaded = true;
        }
    }
    for (const auto& [image, gone] : jit_objects_) {
        std::ranges::copy(gone.ranges, std::back_inserter(change.unloaded_jit_ranges));
    }
    jit_objects_ = std::move(objects);
    return change;
}

std::optional<Anchor> Modules::anchor_of(uint64_t address) const {
    for (const auto& [image, object] : jit_objects_) {
        if (std::ranges::none_of(object.ranges, [&](auto range) {
                return address >= range.first && address < range.second;
            })) {
            continue;
        }
        auto symbol = object.symbols.upper_bound(address);
        if (symbol == object.symbols.begin()) {
            return Anchor{.jit = true, .load = image};
        }
        --symbol;
        return Anchor{true, symbol->second, static_cast<int64_t>(address - symbol->first), 0,
                      image};
    }
    const auto library = libraries_.find(gdb::library_at(address));
    if (library == libraries_.end()) {
        return std::nullopt;
    }
    const auto& [path, code] = *library;
    return Anchor{false, path, static_cast<int64_t>(address - code), modification_time(path), code};
}

bool Modules::is_loaded(const Anchor& anchor) const {
    return anchor.jit ? jit_objects_.contains(anchor.load) : libraries_.contains(anchor.name);
}

bool Modules::is_in_object(const Anchor& anchor, const std::string& object) {
    return anchor.jit ? contains(object, fmt::format("<in-memory@{:#x}", anchor.load))
                      : object == anchor.name;
}

std::optional<uint64_t> Modules::resolve(const Anchor& anchor) const {
    if (!anchor.jit) {
        const auto library = libraries_.find(anchor.name);
        const bool same =
            library != libraries_.end() && modification_time(anchor.name) == anchor.file_time;
        return same ? std::optional(library->second + anchor.offset) : std::nullopt;
    }
    for (const auto& [image, object] : jit_objects_) {
        for (const auto& [address, name] : object.symbols) {
            if (name == anchor.name) {
                return address + anchor.offset;
            }
        }
    }
    return std::nullopt;
}

} // namespace offload::plugin
