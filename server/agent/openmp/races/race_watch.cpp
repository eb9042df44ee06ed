#include "server/agent/openmp/races/race_watch.h"

#include "server/agent/openmp/checks/wording.h"
#include "server/agent/openmp/common/status.h"
#include "server/agent/openmp/races/next_store.h"
#include "server/agent/page_watch/signals.h"
#include "server/agent/session/choice.h"
#include "server/agent/session/host_lines.h"
#include "server/agent/session/log.h"
#include "server/base/loaded_object.h"

#include <bit>
#include <chrono>
#include <cstring>
#include <pthread.h>

namespace offload::agent::openmp::races {

namespace {

constexpr auto relaxed = std::memory_order_relaxed;
/// A call takes five bytes, so each multiple of this lies in one call only.
constexpr uint64_t site_step = 4;
constexpr auto longest_wait_for_write = std::chrono::milliseconds(20);

uintptr_t own_stack_limit() {
    thread_local const uintptr_t limit = [] {
        pthread_attr_t attributes;
        void* bottom = nullptr;
        size_t size = 0;
        if (pthread_getattr_np(pthread_self(), &attributes) != 0) {
            return UINTPTR_MAX;
        }
        pthread_attr_getstack(&attributes, &bottom, &size);
        pthread_attr_destroy(&attributes);
        return reinterpret_cast<uintptr_t>(bottom);
    }();
    return limit;
}

uintptr_t word_holding(uintptr_t address) {
    return address / word_bytes * word_bytes;
}

/// The bytes of the word at `word` that are in `span`, with one bit for each.
uint64_t bytes_in(uintptr_t word, Span span) {
    const Span part = span.within({word, word + word_bytes});
    return ((uint64_t{1} << part.size()) - 1) << (part.begin - word);
}

/// The value of a word, with all but the given bytes cleared.
uint32_t value_of(uintptr_t word, uint64_t bytes) {
    uint32_t mask = 0;
    for (unsigned byte = 0; byte < word_bytes; ++byte) {
        mask |= (bytes >> byte & 1) != 0 ? 0xffU << (8 * byte) : 0;
    }
    return *reinterpret_cast<const volatile uint32_t*>(word) & mask;
}

/// A digest of the bytes that both sides of a race wrote.
uint64_t contested_value(const Runner::Race& race) {
    constexpr uint64_t prime = 0x100000001b3;
    uint64_t digest = 0;
    for (uintptr_t word = word_holding(race.contested.begin); word < race.contested.end;
         word += word_bytes) {
        digest = (digest * prime) + value_of(word, bytes_in(word, race.contested));
    }
    return digest;
}

/// Widens `race` by one word's rival. A read ends the search, since it races whatever is written.
void add_rival(Runner::Race& race, uintptr_t word, Stamp rival) {
    const uint64_t both = rival.bytes & bytes_in(word, race.access.bytes);
    const Span bytes{word + std::countr_zero(both), word + std::bit_width(both)};
    if (race.rival.bytes == 0 || (race.rival.writes && !rival.writes)) {
        race.rival = rival;
        race.contested = bytes;
    } else if (race.contested.end == bytes.begin && race.rival.moment == rival.moment) {
        race.contested.end = bytes.end;
    }
}

uint32_t first_word_of(Span bytes) {
    const uintptr_t word = word_holding(bytes.begin);
    return value_of(word, bytes_in(word, bytes));
}

/// The stamp of a byte that is likeliest to race with another directive.
Stamp strongest(const WordStamps& word, unsigned byte) {
    const auto strength = [](Stamp stamp) {
        return stamp.bytes == 0 ? 0 : 1 + (stamp.writes ? 2 : 0) + (stamp.is_atomic ? 0 : 1);
    };
    Stamp best{};
    for (const Stamp& stamp : word.slots) {
        best = (stamp.bytes >> byte & 1) != 0 && strength(stamp) > strength(best) ? stamp : best;
    }
    return best;
}

} // namespace

Location access_location(const Directive& region, uintptr_t pc, bool writes, bool is_atomic) {
    Location at{.place = place_at(pc - 1),
                .role = std::string(is_atomic ? "atomic " : "") + (writes ? "write" : "read"),
                .kernel = region.name,
                .is_read = !writes};
    if (!region_name(at.place.function).empty() || at.place.function.starts_with(".omp")) {
        at.place.function = region.name;
    }
    return at;
}

RaceWatch::RaceWatch(const Directive& region, std::vector<MappingPointer> mappings)
    : region_(region), mappings_(std::move(mappings)) {
    const LoadedObject image = object_at(region.code);
    image_ = image.bias;
    image_data_ = {image.begin, image.end};
}

Runner* RaceWatch::own_runner() {
    thread_local const int thread = gettid();
    const uintptr_t stack_limit = own_stack_limit();
    for (size_t index = 0; index < runner_count_; ++index) {
        if (runners_[index]->thread == thread) {
            return runners_[index].get();
        }
    }
    std::unique_lock lock(lock_);
    const size_t number = runner_count_;
    if (number == max_runners) {
        lock.unlock();
        note_limit();
        return nullptr;
    }
    Runner& runner = *(runners_[number] = std::make_unique<Runner>());
    runner.number = number;
    runner.thread = thread;
    runner.stack_limit = stack_limit;
    ++runner_count_;
    return &runner;
}

Moment RaceWatch::next_moment(Runner& runner, size_t depth) {
    const size_t track = std::min(depth, Runner::track_count - 1);
    // A track that has run out keeps its last moment, so its accesses soon seem ordered with all.
    if (Moment& time = runner.times[track]; time + 2 < Moment{1} << time_bits) {
        ++time;
    } else {
        note_limit();
    }
    return (((runner.number * Runner::track_count) + track) << time_bits) + runner.times[track];
}

void RaceWatch::note_limit() {
    if (!has_noted_limit_.exchange(true)) {
        note_incomplete(
            "region " + region_.name +
            " is too large for all of it to be checked for races; use a smaller input.");
    }
}

const Mapping* RaceWatch::mapping_at(uintptr_t address) const {
    const auto after = std::ranges::upper_bound(mappings_, address, {}, &Mapping::device_address);
    return after != mappings_.begin() && after[-1]->on_device().holds(address) ? after[-1].get()
                                                                               : nullptr;
}

/// All other memory is left out, because the runtime and libraries reuse theirs without our seeing.
bool RaceWatch::is_followed(Runner& runner, uintptr_t address) {
    Runner* owner = runner.has_on_stack(address) ? &runner : nullptr;
    if (owner == nullptr && (mapping_at(address) != nullptr || image_data_.holds(address))) {
        return true;
    }
    for (size_t index = 0; owner == nullptr && index < runner_count_; ++index) {
        owner = runners_[index]->has_on_stack(address) ? runners_[index].get() : nullptr;
    }
    if (owner == nullptr) {
        return is_in_block(address);
    }
    for (uintptr_t lowest = owner->lowest_stamped.load(relaxed);
         address < lowest && !owner->lowest_stamped.compare_exchange_weak(lowest, address);) {
    }
    return true;
}

Stamps::Page* RaceWatch::page_for(Runner& runner, uintptr_t address) {
    const uintptr_t number = address / Stamps::page_bytes;
    auto& recent = runner.recent_pages[number % runner.recent_pages.size()];
    if (recent.first != number) {
        recent = {number, stamps_.page_for(address)};
    }
    if (recent.second == nullptr) {
        note_limit();
    }
    return recent.second;
}

void RaceWatch::check(Runner& runner, const Accessor& accessor, Moment now, const Access& access) {
    const uint64_t site = (access.pc - 1 - image_) / site_step;
    if (!is_followed(runner, access.bytes.begin)) {
        return;
    }
    if (site >> site_bits != 0) {
        return note_limit();
    }
    if (access.writes && !access.is_atomic) {
        runner.word_before_write.store(first_word_of(access.bytes), relaxed);
        runner.write_begin.store(access.bytes.begin, relaxed);
        runner.write_end.store(access.bytes.end, std::memory_order_release);
    }
    Runner::Race race{access};
    for (uintptr_t word = word_holding(access.bytes.begin); word < access.bytes.end;
         word += word_bytes) {
        Stamps::Page* page = page_for(runner, word);
        if (page == nullptr) {
            break;
        }
        const std::scoped_lock lock(page->lock);
        const Stamp rival = page->at(word).record(
            {now, site, bytes_in(word, access.bytes), access.writes, access.is_atomic},
            [&](Moment earlier) {
                return accessor.relation_to(earlier, word) == Relation::ordered;
            });
        if (rival.bytes != 0) {
            add_rival(race, word, rival);
        }
    }
    if (race.rival.bytes == 0 || count_repeat(race)) {
        return;
    }
    race.relation = accessor.relation_to(race.rival.moment, race.contested.begin);
    if (!access.writes || access.is_atomic || !race.rival.writes || race.rival.is_atomic) {
        report_race(race);
    } else if (has_been_written(runner, race)) {
        compare_values(runner, race);
    }
}

/// Many may store the same value. Where we cannot foresee a write's value, we look once it is made.
void RaceWatch::compare_values(Runner& runner, const Runner::Race& race) {
    const Access& access = race.access;
    const std::optional<uint64_t> value =
        access.frame_pointer != 0
            ? value_to_be_stored(access.pc, access.frame_pointer, access.bytes)
            : std::nullopt;
    if (!value) {
        runner.suspect = race;
        runner.suspect_value = contested_value(race);
    } else if (std::memcmp(reinterpret_cast<const char*>(&*value) +
                               (race.contested.begin - access.bytes.begin),
                           reinterpret_cast<const void*>(race.contested.begin),
                           race.contested.size()) != 0) {
        report_race(race);
    }
}

/// An access is announced before it is made, so the rival's value may not be in memory yet. Returns
/// false if that stays in doubt.
bool RaceWatch::has_been_written(const Runner& runner, const Runner::Race& race) {
    const Runner& other = *runners_[(race.rival.moment >> time_bits) / Runner::track_count];
    const auto is_in_doubt = [&] {
        const uintptr_t end = other.write_end;
        const Span bytes{other.write_begin, end};
        return bytes.overlaps(race.access.bytes) &&
               (bytes.size() > sizeof(uint64_t) || first_word_of(bytes) == other.word_before_write);
    };
    if (&other == &runner || !is_in_doubt()) {
        return true;
    }
    const auto deadline = std::chrono::steady_clock::now() + longest_wait_for_write;
    while (waits_left_ > 0 && std::chrono::steady_clock::now() < deadline) {
        sched_yield();
        if (!is_in_doubt()) {
            return true;
        }
    }
    waits_left_ -= waits_left_ > 0 ? 1 : 0;
    return false;
}

void RaceWatch::settle(Runner& runner) {
    runner.write_end.store(0, std::memory_order_release);
    if (runner.suspect) {
        const Runner::Race race = *std::exchange(runner.suspect, std::nullopt);
        if (contested_value(race) != runner.suspect_value) {
            report_race(race);
        }
    }
}

uintptr_t RaceWatch::pc_of(const Stamp& stamp) const {
    return image_ + (stamp.site * site_step) + 1;
}

bool RaceWatch::count_repeat(const Runner::Race& race) {
    const std::scoped_lock lock(lock_);
    const auto known = tallies_.find({race.access.pc, pc_of(race.rival)});
    if (known != tallies_.end()) {
        ++*known->second;
    }
    return known != tallies_.end();
}

void RaceWatch::report_race(const Runner::Race& race) try {
    const page_watch::KeptErrno error;
    const Access& access = race.access;
    Finding finding{
        .kind = FindingKind::data_race,
        .advice = "Make the variable private or a reduction, use `#pragma omp atomic`, or order "
                  "the two with a barrier, a dependence or the same lock.",
        .kernel = region_.name,
        .launch = region_.number,
        .locations = {access_location(region_, access.pc, access.writes, access.is_atomic),
                      access_location(region_, pc_of(race.rival), race.rival.writes,
                                      race.rival.is_atomic)},
        .annotation = current_annotation()};
    const ThreadPosition position = own_position();
    finding.locations[0].work_item = {position.thread, position.team, 0};
    std::string what = "a variable of the region's";
    if (const Mapping* mapping = mapping_at(race.contested.begin)) {
        const uint64_t offset = race.contested.begin - mapping->device_address;
        what = byte_of(*mapping, offset);
        finding.buffer = BufferFacts{without_section(mapping->title()), mapping->size(),
                                     static_cast<int64_t>(offset)};
    }
    const std::string& other = finding.locations[1].role;
    finding.message = "thread " + std::to_string(position.thread) + " of team " +
                      std::to_string(position.team) + (access.writes ? " wrote " : " read ") +
                      what + ", and nothing orders that with " +
                      (race.relation == Relation::other_iteration
                           ? "another iteration's " + other + ". A GPU may run the two at once"
                           : "another thread's or task's " + other);
    uint64_t& tally = report(std::move(finding));
    const std::scoped_lock lock(lock_);
    tallies_[{access.pc, pc_of(race.rival)}] = &tally;
} catch (const std::exception& error) {
    note_incomplete(std::string("a race could not be reported: ") + error.what());
}

void RaceWatch::forget_stack(Runner& runner, uintptr_t frame) {
    runner.stack_top = std::max<uintptr_t>(runner.stack_top, frame);
    if (const uintptr_t lowest = runner.lowest_stamped; lowest < frame) {
        runner.lowest_stamped = frame;
        stamps_.forget({lowest, frame});
    }
}

void RaceWatch::add_block(Span bytes) {
    stamps_.forget(bytes);
    const std::scoped_lock lock(lock_);
    blocks_[bytes.begin] = bytes.end;
    has_blocks_ = true;
}

void RaceWatch::remove_block(uintptr_t begin) {
    const std::scoped_lock lock(lock_);
    blocks_.erase(begin);
}

bool RaceWatch::is_in_block(uintptr_t address) {
    if (!has_blocks_) {
        return false;
    }
    const std::scoped_lock lock(lock_);
    const auto after = blocks_.upper_bound(address);
    return after != blocks_.begin() && address < std::prev(after)->second;
}

void RaceWatch::add_touches(Footprint& footprint) {
    std::vector<Touch>& touches = footprint.touches;
    for (const MappingPointer& mapping : mappings_) {
        if (mapping->origin == Mapping::Origin::temporary) {
            continue;
        }
        footprint.mappings.push_back(mapping);
        stamps_.visit(mapping->on_device(), [&](uintptr_t word, const WordStamps& stamps) {
            for (unsigned byte = 0; byte < word_bytes; ++byte) {
                const Stamp stamp = strongest(stamps, byte);
                if (stamp.bytes == 0 || !mapping->on_device().holds(word + byte)) {
                    continue;
                }
                const Span bytes = name_of_bytes(*mapping, {word + byte, word + byte + 1});
                if (!touches.empty() && touches.back().bytes.end == bytes.begin &&
                    touches.back().pc == pc_of(stamp) && touches.back().writes == stamp.writes &&
                    touches.back().mapping == mapping.get()) {
                    ++touches.back().bytes.end;
                } else {
                    touches.push_back({bytes, pc_of(stamp), stamp.writes != 0, stamp.is_atomic != 0,
                                       mapping.get()});
                }
            }
        });
    }
    std::ranges::sort(touches, {}, [](const Touch& touch) { return touch.bytes.begin; });
}

} // namespace offload::agent::openmp::races
