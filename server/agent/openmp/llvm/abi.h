// What clang 19's programs pass to libomptarget.
#pragma once

#include <cstdint>

namespace offload::agent::openmp::llvm {

struct Source {
    int32_t reserved[4]; // NOLINT(modernize-avoid-c-arrays)
    const char* text;    ///< ";FILE;FUNCTION;LINE;COLUMN;;"
};

struct Entry {
    static constexpr int32_t link = 0x1;
    static constexpr int32_t states_requirements = 0x10;
    static constexpr int32_t unified_shared_memory = 0x8;

    void* address;
    const char* name;
    uint64_t size; ///< 0 for a region.
    int32_t flags;
    int32_t data;
};

struct Image {
    const char* begin;
    const char* end;
    Entry* entries_begin;
    Entry* entries_end;
};

struct Binary {
    int32_t image_count;
    Image* images;
    Entry* entries_begin;
    Entry* entries_end;
};

struct Clauses {
    static constexpr int64_t to = 0x1;
    static constexpr int64_t from = 0x2;
    static constexpr int64_t is_private = 0x80;
    static constexpr int64_t literal = 0x100;

    void** bases;
    void** pointers;
    int64_t* sizes;
    int64_t* types;
    const char** names; ///< Each ";NAME;FILE;LINE;COLUMN;;". Null without debug info.
    void** mappers;
};

/// The first part of it.
struct KernelArguments {
    uint32_t version;
    uint32_t count;
    Clauses clauses;
};

} // namespace offload::agent::openmp::llvm
