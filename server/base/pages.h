#pragma once

#include <cstdlib>
#include <new>
#include <sys/mman.h>
#include <utility>

namespace offload {

/// An array of zeroes. A large one costs memory only where it is written.
template <typename Element> class Pages {
public:
    Pages() = default;
    explicit Pages(size_t count, bool huge = true) : bytes_((count + 1) * sizeof(Element)) {
        void* memory = bytes_ < mapped_from
                           ? std::calloc(bytes_, 1)
                           : mmap(nullptr, bytes_, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (memory == nullptr || memory == MAP_FAILED) {
            throw std::bad_alloc();
        }
        if (bytes_ >= mapped_from) {
            madvise(memory, bytes_, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
        }
        data_ = static_cast<Element*>(memory);
    }
    Pages(Pages&& other) noexcept { *this = std::move(other); }
    Pages& operator=(Pages&& other) noexcept {
        std::swap(data_, other.data_);
        std::swap(bytes_, other.bytes_);
        return *this;
    }
    ~Pages() {
        if (bytes_ < mapped_from) {
            std::free(static_cast<void*>(data_));
        } else {
            munmap(static_cast<void*>(data_), bytes_);
        }
    }

    explicit operator bool() const { return data_ != nullptr; }
    [[nodiscard]] Element* data() const { return data_; }
    Element& operator[](size_t index) const { return data_[index]; }

private:
    static constexpr size_t mapped_from = size_t{256} << 10;

    Element* data_ = nullptr;
    size_t bytes_ = 0;
};

} // namespace offload
