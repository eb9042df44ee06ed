// What the programs of clang 16 to 22 pass to libomptarget.
#pragma once

#include <cstdint>

namespace offload::agent::openmp::llvm {

struct Source {
    int32_t reserved[4]; // NOLINT(modernize-avoid-c-arrays)
    const char* text;    ///< ";FILE;FUNCTION;LINE;COLUMN;;"
};

/// An offload entry up to clang 19.
struct ShortEntry {
    const void* address;
    const char* name;
    uint64_t size;
    uint32_t flags;
    uint32_t data;
};

/// An offload entry from clang 20 on.
struct VersionedEntry {
    static constexpr uint16_t for_openmp = 1;

    uint64_t zero;
    uint16_t version;
    uint16_t language;
    uint32_t flags;
    const void* address;
    const char* name;
    uint64_t size;
    uint64_t data;
    const void* auxiliary;
};

struct Image {
    const char* begin;
    const char* end;
    const char* entries_begin;
    const char* entries_end;
};

struct Binary {
    int32_t image_count;
    Image* images;
    const char* entries_begin;
    const char* entries_end;
};

struct Clauses {
    static constexpr int64_t to = 0x1;
    static constexpr int64_t from = 0x2;
    static constexpr int64_t with_pointer = 0x10;
    static constexpr int64_t is_private = 0x80;
    static constexpr int64_t literal = 0x100;
    static constexpr int64_t implicit = 0x200;
    /// From clang 22 on, a pointer to a section has an entry of its own, which maps nothing.
    static constexpr int64_t attach = 0x4000;
    static constexpr int64_t strided = 0x1000'0000'0000;

    void** bases;
    void** pointers;
    int64_t* sizes;
    int64_t* types;
    const char** names; ///< Each ";NAME;FILE;LINE;COLUMN;;". Null without debug info.
    void** mappers;
};

/// The runtime's struct has more fields after these, which we do not need.
struct KernelArguments {
    static constexpr uint32_t newest_version = 3;

    uint32_t version;
    uint32_t count;
    Clauses clauses;
};

} // namespace offload::agent::openmp::llvm
