#include "server/agent/openmp/common/object_file.h"

#include "server/base/files.h"
#include "server/base/loaded_object.h"
#include "server/base/records.h"
#include "server/base/shared.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace offload::agent::openmp {

namespace {

std::string path_of_object(const LoadedObject& object) {
    std::error_code ignored;
    return std::filesystem::canonical(*object.name != '\0' ? object.name : "/proc/self/exe",
                                      ignored);
}

std::string_view map_whole_file(const std::string& path) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    const off_t size = file ? lseek(file.get(), 0, SEEK_END) : 0;
    void* bytes =
        size > 0 ? mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0) : MAP_FAILED;
    return bytes != MAP_FAILED ? std::string_view(static_cast<char*>(bytes), size) : "";
}

const ObjectFile::Symbol* symbol_holding(const std::map<uintptr_t, ObjectFile::Symbol>& symbols,
                                         uintptr_t address) {
    const auto after = symbols.upper_bound(address);
    return after != symbols.begin() && std::prev(after)->second.bytes.holds(address)
               ? &std::prev(after)->second
               : nullptr;
}

} // namespace

LocateRequest::Address address_in_file(uintptr_t address) {
    const LoadedObject object = object_at(address);
    return {path_of_object(object), address - object.bias};
}

const ObjectFile& ObjectFile::holding(uintptr_t address) {
    static auto& known = lasting<Shared<std::map<std::pair<std::string, uintptr_t>, ObjectFile>>>();
    const LoadedObject object = object_at(address);
    return known.lock()
        ->try_emplace({object.name, object.bias}, path_of_object(object), object.bias)
        .first->second;
}

ObjectFile::ObjectFile(const std::string& path, uintptr_t bias) : bytes_(map_whole_file(path)) {
    const auto header = record_at<Elf64_Ehdr>(bytes_, 0);
    const auto section_at = [&](uint64_t index) {
        return record_at<Elf64_Shdr>(bytes_, header.e_shoff + (index * sizeof(Elf64_Shdr)));
    };
    const auto name_in = [&](const Elf64_Shdr& table, const Elf64_Sym& symbol) {
        const std::string_view rest = bytes_.substr(
            std::min(section_at(table.sh_link).sh_offset + symbol.st_name, bytes_.size()));
        return rest.substr(0, rest.find('\0'));
    };
    for (uint64_t index = 0; index < header.e_shnum; ++index) {
        const Elf64_Shdr section = section_at(index);
        const uint64_t end = std::min(section.sh_offset + section.sh_size, bytes_.size());
        if ((section.sh_flags & SHF_EXECINSTR) != 0) {
            code_.push_back({{bias + section.sh_addr, bias + section.sh_addr + section.sh_size},
                             section.sh_offset});
        }
        for (uint64_t at = section.sh_offset; section.sh_type == SHT_SYMTAB && at < end;
             at += sizeof(Elf64_Sym)) {
            const auto symbol = record_at<Elf64_Sym>(bytes_, at);
            const int type = ELF64_ST_TYPE(symbol.st_info);
            if (symbol.st_size != 0 && (type == STT_FUNC || type == STT_OBJECT)) {
                const Span bytes{bias + symbol.st_value, bias + symbol.st_value + symbol.st_size};
                Symbol& entry = (type == STT_FUNC ? functions_ : variables_)[bytes.begin];
                entry = bytes.size() > entry.bytes.size() ? Symbol{bytes, name_in(section, symbol)}
                                                          : entry;
            }
        }
        for (uint64_t at = section.sh_offset; section.sh_type == SHT_RELA && at < end;
             at += sizeof(Elf64_Rela)) {
            const auto relocation = record_at<Elf64_Rela>(bytes_, at);
            if (const uint64_t symbol = ELF64_R_SYM(relocation.r_info); symbol != 0) {
                const Elf64_Shdr table = section_at(section.sh_link);
                imports_[bias + relocation.r_offset] =
                    name_in(table, record_at<Elf64_Sym>(bytes_, table.sh_offset +
                                                                    (symbol * sizeof(Elf64_Sym))));
            }
        }
    }
}

const ObjectFile::Symbol* ObjectFile::function_at(uintptr_t address) const {
    return symbol_holding(functions_, address);
}

const ObjectFile::Symbol* ObjectFile::variable_at(uintptr_t address) const {
    return symbol_holding(variables_, address);
}

std::string_view ObjectFile::import_at(uintptr_t slot) const {
    const auto found = imports_.find(slot);
    return found != imports_.end() ? found->second : "";
}

const char* ObjectFile::code_at(uintptr_t address) const {
    for (const auto& [section, offset] : code_) {
        if (section.holds(address) && offset + section.size() < bytes_.size()) {
            return bytes_.data() + offset + (address - section.begin);
        }
    }
    return nullptr;
}

} // namespace offload::agent::openmp
