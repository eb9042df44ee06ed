// No script can change how gdb evaluates an operator, and its other languages lack `v.x`. So this
// replaces one entry in the table of virtual functions of gdb's class for OpenCL C's `&&` and `||`.
// gdb is usually stripped, so the table is found by the class's name in C++'s type information.
#include "gdb-plugin/executor/values/logical_and.h"

#include "gdb-plugin/gdb/gdb.h"
#include "server/base/loaded_object.h"

#include <cstring>
#include <fstream>
#include <link.h>
#include <span>
#include <sys/auxv.h>

namespace offload::plugin {

namespace {

/// gdb's node for either operator. Its node for C's `&&` has the same layout, without the opcode.
struct LogicalNode {
    const void* virtual_functions;
    uintptr_t right;
    uintptr_t left;
    uint8_t opcode;
};
using Evaluator = void* (*)(const LogicalNode*, void* expected_type, void* expression, int effects);

Evaluator opencl_evaluator = nullptr;
Evaluator c_evaluator = nullptr;
std::optional<uint8_t> opcode_of_and;
LogicalNode latest_node{};

void* evaluate_logical(const LogicalNode* node, void* expected_type, void* expression,
                       int effects) {
    latest_node = *node;
    return (node->opcode == opcode_of_and ? c_evaluator : opencl_evaluator)(node, expected_type,
                                                                            expression, effects);
}

/// The addresses at which these bytes are, in the segments of gdb's executable that have `flag`.
std::vector<uintptr_t> places_in_gdb(const void* bytes, size_t size, uint32_t flag) {
    const uintptr_t headers = getauxval(AT_PHDR);
    std::vector<uintptr_t> places;
    for (const Elf64_Phdr& segment :
         std::span(reinterpret_cast<const Elf64_Phdr*>(headers), getauxval(AT_PHNUM))) {
        if (segment.p_type != PT_LOAD || (segment.p_flags & flag) == 0) {
            continue;
        }
        const auto* at = reinterpret_cast<const char*>(object_at(headers).bias + segment.p_vaddr);
        for (const char* end = at + segment.p_filesz;
             (at = static_cast<const char*>(memmem(at, end - at, bytes, size))) != nullptr; ++at) {
            places.push_back(reinterpret_cast<uintptr_t>(at));
        }
    }
    return places;
}

std::vector<uintptr_t> pointers_to(uintptr_t address) {
    return places_in_gdb(&address, sizeof address, PF_W);
}

/// Returns the entry of `evaluate`, which follows the two of the destructor, or else null.
const uintptr_t* entry_of_evaluate(const std::string& mangled_class) {
    std::vector<const uintptr_t*> entries;
    for (const uintptr_t name :
         places_in_gdb(mangled_class.c_str(), mangled_class.size() + 1, PF_R)) {
        // A type's information has the address of its name in its second word.
        for (const uintptr_t second_word : pointers_to(name)) {
            // The table starts with a zero and the address of that information.
            for (const uintptr_t place : pointers_to(second_word - sizeof(uintptr_t))) {
                if (const auto* type = reinterpret_cast<const uintptr_t*>(place); type[-1] == 0) {
                    entries.push_back(type + 3);
                }
            }
        }
    }
    return entries.size() == 1 ? entries[0] : nullptr;
}

/// The table is read-only, but a write to this file gets through.
bool write_entry(const uintptr_t* entry, Evaluator evaluator) {
    std::fstream memory("/proc/self/mem", std::ios::in | std::ios::out | std::ios::binary);
    memory.seekp(reinterpret_cast<intptr_t>(entry));
    return memory.write(reinterpret_cast<const char*>(&evaluator), sizeof evaluator).flush().good();
}

bool opencl_answer(const std::string& expression) {
    // A warning about the frame's language may come first.
    return contains(gdb::capture("with language opencl -- output/d " + expression), "1");
}

bool has_right_logic() {
    return opencl_answer("1 && 1") && !opencl_answer("1 && 0") && !opencl_answer("0 && 1") &&
           opencl_answer("0 || 1") && !opencl_answer("0 || 0");
}

bool replace_evaluator() {
    const uintptr_t* opencl = entry_of_evaluate("N4expr30opencl_logical_binop_operationE");
    const uintptr_t* plain = entry_of_evaluate("N4expr21logical_and_operationE");
    if (opencl == nullptr || plain == nullptr) {
        return false;
    }
    opencl_evaluator = reinterpret_cast<Evaluator>(*opencl);
    c_evaluator = reinterpret_cast<Evaluator>(*plain);
    if (!write_entry(opencl, evaluate_logical)) {
        return false;
    }
    // So far every node goes to the old evaluator. Two of them show whether the layout is ours.
    opencl_answer("1 || 1");
    const LogicalNode with_or = latest_node;
    opencl_answer("1 && 1");
    if (latest_node.opcode + 1 == with_or.opcode && with_or.left > UINT16_MAX &&
        with_or.right > UINT16_MAX) {
        opcode_of_and = latest_node.opcode;
    }
    const bool works = has_right_logic();
    if (!works) {
        write_entry(opencl, opencl_evaluator);
    }
    return works;
}

} // namespace

void repair_logical_and() {
    if (!has_right_logic() && !replace_evaluator()) {
        gdb::say("in OpenCL C, this gdb gives the opposite of the right answer for `a && b`. "
                 "Write `a ? b : 0` in expressions and conditions.");
    }
}

} // namespace offload::plugin
