#include "server/engine/checks/parallel_run.h"

#include "server/engine/executor/work_group.h"
#include "server/engine/memory/races.h"

namespace offload::engine {

namespace {
/// With more atomics than this, the threads would spend their time waiting for each other.
constexpr int64_t atomics_per_group = 16;
/// Marks and saved contents may always take this much memory, however small the buffers are.
constexpr uint64_t always_allowed_bytes = uint64_t{64} << 20;
} // namespace

ParallelRun::Failure ParallelRun::conclude(bool complete) {
    if (!complete && failure_ == Failure::none) {
        fail(Failure::this_kernel);
    }
    for (const auto& [storage, known] : known_) {
        if (failure_ == Failure::none && known.marks && known.marks->has_overlap()) {
            fail(Failure::this_kernel);
        }
    }
    for (const auto& [storage, known] : known_) {
        if (known.marks) {
            failure_ == Failure::none ? known.marks->add_counts() : known.marks->undo();
        }
    }
    lessons_.written.merge(unexpected_);

    // Marks and saved contents take up to one and a half times the size of their buffer.
    uint64_t all = 0;
    uint64_t extra = 0;
    for (const auto& [storage, known] : known_) {
        all += known.span.size();
        extra += lessons_.written.contains(storage) ? known.span.size() * 3 / 2 : 0;
    }
    return failure_ == Failure::unexpected_write && extra > std::max(all, always_allowed_bytes)
               ? Failure::this_launch
               : failure_;
}

Storage::StampLimits ParallelPart::open(Area& area, bool checks_races) {
    const std::scoped_lock lock(whole_.mutex_);
    Storage& storage = *area.storage;
    const Span span{area.base, area.base + area.size};
    const auto [entry, fresh] = whole_.known_.try_emplace(&storage);
    ParallelRun::Known& known = entry->second;
    if (fresh) {
        known.limits = storage.open_for(order_, whole_.launch_, checks_races);
        known.span = span;
        if (checks_races) {
            storage.history().make_room();
        }
        if (whole_.lessons_.written.contains(&storage)) {
            known.marks.emplace(reinterpret_cast<std::byte*>(area.base),
                                storage.shadow.codes() + area.storage_offset, area.size,
                                whole_.runners_, whole_.spares_);
        }
    }
    if (ParallelRun::Lessons& lessons = whole_.lessons_;
        storage.size <= lessons.most_bytes_to_search) {
        const auto [answer, is_new] = lessons.has_no_unwritten_bytes.try_emplace(&storage);
        answer->second = is_new ? storage.shadow.is_written({0, storage.size}) : answer->second;
        area.is_all_written = answer->second ? 1 : 0;
    }
    // Two cases need one thread. The stamps of a command that is not ordered before the launch
    // could not be restored, and marks cannot cover two different views of one storage.
    const bool other_view = known.span.begin != span.begin || known.span.end != span.end;
    if (known.limits.settled < whole_.launch_->first_epoch || (known.marks && other_view)) {
        whole_.fail(ParallelRun::Failure::this_launch);
        must_abandon_ = true;
        area.readable = area.writable = 0;
    } else if (known.marks) {
        const WordMarks::Marks& marks = known.marks->of_runner(runner_);
        const auto words = [&](AccessKind kind) {
            return reinterpret_cast<uintptr_t>(marks.words[static_cast<size_t>(kind)].data());
        };
        area.marks = &*known.marks;
        area.marked_readable = std::exchange(area.readable, 0);
        area.marked_writable = std::exchange(area.writable, 0);
        area.saved_blocks = reinterpret_cast<uintptr_t>(marks.blocks.data());
        area.counters = reinterpret_cast<uintptr_t>(marks.counters.data());
        area.read_marks = words(AccessKind::read);
        area.write_marks = words(AccessKind::write);
    } else {
        area.writable = 0;
    }
    return known.limits;
}

void ParallelPart::touch(const Area& area, Span span, AccessKind kind) {
    if (must_abandon_) {
        abandon(ParallelRun::Failure::this_launch);
    }
    if (area.marks != nullptr) {
        area.marks->touch(runner_, span, kind);
    } else if (kind != AccessKind::read) {
        {
            const std::scoped_lock lock(whole_.mutex_);
            whole_.unexpected_.insert(area.storage.get());
        }
        abandon(ParallelRun::Failure::unexpected_write);
    }
}

void ParallelPart::count_atomic(AtomicKind kind, MemoryScope scope) {
    // The order of updates makes no difference as long as nobody looks at their results.
    if (whole_.launch_->kernel->uses_atomic_or_volatile_result || kind != AtomicKind::update ||
        --atomics_left_ < 0 || !is_wide(scope)) {
        abandon();
    }
}

void ParallelPart::start_group(uint64_t group) {
    atomics_left_ += atomics_per_group;
    epochs_.enter(group);
}

void ParallelPart::abandon(ParallelRun::Failure failure) {
    {
        const std::scoped_lock lock(whole_.mutex_);
        whole_.fail(failure);
    }
    WorkGroup::running().abandon();
}

} // namespace offload::engine
