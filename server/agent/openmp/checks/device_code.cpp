#include "server/agent/openmp/checks/device_code.h"

#include "server/agent/session/log.h"

#include <algorithm>
#include <atomic>
#include <elf.h>
#include <span>
#include <sys/mman.h>

namespace offload::agent::openmp {

using page_watch::Instruction;

namespace {

constexpr int all_rights = PROT_READ | PROT_WRITE | PROT_EXEC;
constexpr size_t max_detours = size_t{1} << 18;

/// Changes the byte only if it is still `from`, so that a breakpoint of gdb's is not overwritten.
void swap_byte(uintptr_t address, uint8_t from, uint8_t to) {
    std::atomic_ref(*reinterpret_cast<uint8_t*>(address)).compare_exchange_strong(from, to);
}

const Elf64_Shdr* text_section(std::string_view image) {
    const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(image.data());
    const std::span sections(reinterpret_cast<const Elf64_Shdr*>(image.data() + header.e_shoff),
                             header.e_shnum);
    const auto text = std::ranges::find_if(sections, [&](const Elf64_Shdr& section) {
        return std::string_view(&image[sections[header.e_shstrndx].sh_offset + section.sh_name]) ==
               ".text";
    });
    return text != sections.end() ? &*text : nullptr;
}

} // namespace

DeviceCode::DeviceCode(std::string_view image, uintptr_t bias) {
    if (const Elf64_Shdr* text = text_section(image)) {
        add(bias + text->sh_addr, image.substr(text->sh_offset, text->sh_size));
    }
}

DeviceCode::DeviceCode(const std::map<uintptr_t, std::string_view>& functions) {
    for (const auto& [begin, code] : functions) {
        add(begin, code);
    }
}

void DeviceCode::add(uintptr_t begin, std::string_view code) {
    text_ = {text_.size() == 0 ? begin : text_.begin, begin + code.size()};
    const Span pages = pages_of({begin, text_.end});
    const bool writable =
        mprotect(reinterpret_cast<void*>(pages.begin), pages.size(), all_rights) == 0;
    if (!writable) {
        note("this system does not let code be changed, so unmapped pointers were not looked for.");
    }
    for (uintptr_t address = begin; address < text_.end;) {
        const auto instruction = Instruction::decode(&code[address - begin], address);
        if (instruction && instruction->size() != 0 && !instruction->is_in_frame() &&
            !instruction->is_branch()) {
            instructions_.push_back(*instruction);
            if (writable) {
                records_.push_back({address, instruction->first_byte()});
            }
        }
        address = instruction ? instruction->next() : address + 1;
    }
}

const Instruction* DeviceCode::at(uintptr_t address) const {
    const auto found = std::ranges::lower_bound(instructions_, address, {}, &Instruction::address);
    return found != instructions_.end() && found->address() == address ? &*found : nullptr;
}

void DeviceCode::arm() const {
    for (const TrapRecord& trap : records_) {
        swap_byte(trap.address, trap.byte, page_watch::trap_byte);
    }
}

void DeviceCode::disarm() const {
    for (const TrapRecord& trap : records_) {
        swap_byte(trap.address, page_watch::trap_byte, trap.byte);
    }
}

void DeviceCode::disarm(const Instruction& instruction) {
    if (*reinterpret_cast<const uint8_t*>(instruction.address()) == page_watch::trap_byte) {
        swap_byte(instruction.address(), page_watch::trap_byte, instruction.first_byte());
    }
}

Detours::Detours()
    : memory_(mmap(nullptr, max_detours * sizeof(Instruction::Bytes), all_rights,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {}

uintptr_t Detours::copy_of(const Instruction& instruction, bool through_gs) {
    if (memory_ == MAP_FAILED || made_.size() == max_detours || !instruction.is_movable()) {
        return 0;
    }
    Instruction::Bytes& place = static_cast<Instruction::Bytes*>(memory_)[made_.size()];
    const auto [entry, fresh] =
        made_.try_emplace({instruction.address(), through_gs}, reinterpret_cast<uintptr_t>(&place));
    if (fresh) {
        instruction.copy_to(place, through_gs);
    }
    return entry->second;
}

} // namespace offload::agent::openmp
