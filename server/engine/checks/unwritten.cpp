#include "server/engine/checks/unwritten.h"

#include "server/engine/checks/wording.h"

#include <algorithm>
#include <cstring>

namespace offload::engine {

namespace {

// When the table of codes is full, these two stand in. They say only whether the value was used.
constexpr uint8_t vague_copy = shadow::excused - 2;
constexpr uint8_t vague_use = shadow::excused - 1;
constexpr uint64_t block = 4096;

bool is_unwritten(uint8_t code) {
    return code != shadow::written && code != shadow::excused;
}

uint8_t* codes_at(const Area& area, uint64_t offset) {
    return reinterpret_cast<uint8_t*>(area.shadow + offset);
}

/// Whether a small value that seems unwritten may be one that the host wrote, and that equals the
/// pattern by chance. That is ruled out if the 16 bytes around it are all unwritten.
bool may_be_written_by_host(const Area& area, uint64_t offset, uint64_t size) {
    const uint64_t first = offset / 16 * 16;
    return area.storage->had_pattern && size < 4 &&
           !std::all_of(codes_at(area, first), codes_at(area, std::min(first + 16, area.size)),
                        is_unwritten);
}

const char* outcome_of(ValueUse purpose) {
    constexpr std::array outcomes{"result stored", "result used in an address",
                                  "result decides a branch", "result printed"};
    return outcomes.at(static_cast<size_t>(purpose));
}

} // namespace

Unwritten::Meaning Unwritten::meaning_of(uint8_t code) const {
    if (code < shadow::first_dynamic) {
        return {.variable_code = code};
    }
    if (code >= vague_copy) {
        return {.used_at = code == vague_use ? std::optional(callers_site) : std::nullopt};
    }
    const size_t index = code - shadow::first_dynamic;
    return index < meanings_.size() ? meanings_[index] : Meaning{};
}

uint8_t Unwritten::add(const Meaning& meaning) {
    if (shadow::first_dynamic + meanings_.size() == vague_copy) {
        return meaning.used_at ? vague_use : vague_copy;
    }
    meanings_.push_back(meaning);
    return static_cast<uint8_t>(shadow::first_dynamic + meanings_.size() - 1);
}

uint8_t Unwritten::code_for(UnwrittenPixel& pixel) {
    return pixel.code = pixel.code != 0 ? pixel.code : add({.pixel = &pixel});
}

uint8_t Unwritten::code_for(MissingLane& lane) {
    // The codes that stand in when the table is full would blame an unwritten value.
    if (lane.code == 0 && shadow::first_dynamic + meanings_.size() + 2 <= vague_copy) {
        lane.code = add({.lane = &lane});
        lane.used_code = add({.used_at = lane.site, .lane = &lane});
    }
    return lane.code;
}

uint8_t Unwritten::store_pixel(uint8_t code, uint32_t site) {
    const Meaning meaning = is_unwritten(code) ? meaning_of(code) : Meaning{};
    if (meaning.used_at) {
        consume(code, site, ValueUse::stored);
    }
    return meaning.pixel != nullptr && !meaning.used_at ? shadow::copied : shadow::written;
}

void Unwritten::detect_host_writes(Area& area, Span span) {
    Storage& storage = *area.storage;
    area.scanned_blocks.resize((storage.size / block) + 1);
    for (uint64_t index = span.begin / block; index * block < span.end; ++index) {
        if (!area.scanned_blocks[index]) {
            area.scanned_blocks[index] = true;
            storage.shadow.detect_host_writes(
                {index * block, std::min(storage.size, (index + 1) * block)},
                storage.host_view + (index * block));
        }
    }
}

void Unwritten::load(Area& area, uint64_t offset, std::span<uint8_t> codes, uint32_t site) {
    const std::span kept(codes_at(area, offset), codes.size());
    if (area.storage && std::ranges::any_of(kept, is_unwritten) &&
        area.storage->host_view != nullptr) {
        detect_host_writes(
            area, {area.storage_offset + offset, area.storage_offset + offset + codes.size()});
    }
    std::ranges::copy(kept, codes.begin());
    const auto first = std::ranges::find_if(codes, is_unwritten);
    if (!area.storage || first == codes.end()) {
        return;
    }
    const Meaning meaning{&area, offset + (first - codes.begin()), site, *first == shadow::copied};
    area.code = area.code != 0 ? area.code : add(meaning);
    if (area.code < vague_copy) {
        meanings_[area.code - shadow::first_dynamic] = meaning;
    }
    std::ranges::replace_if(codes, is_unwritten,
                            may_be_written_by_host(area, offset, codes.size()) ? shadow::written
                                                                               : area.code);
}

void Unwritten::store(Area& area, uint64_t offset, std::span<const uint8_t> codes, uint32_t site) {
    const std::span kept(codes_at(area, offset), codes.size());
    std::ranges::copy(codes, kept.begin());
    uint8_t seen = shadow::written;
    uint8_t stored = shadow::written;
    for (uint8_t& code : area.storage ? kept : std::span<uint8_t>()) {
        if (!is_unwritten(code)) {
            continue;
        }
        if (const MissingLane* lane = meaning_of(code).lane) {
            const bool is_computed = code == lane->used_code;
            if (std::exchange(seen, code) != code &&
                (lane->is_past_edge ? is_computed && area.buffer : is_computed || area.buffer)) {
                report_lane(*lane, site, ValueUse::stored);
            }
            stored = shadow::written;
        } else if (code != std::exchange(seen, code)) {
            if (area.buffer) {
                findings_.abandon_if_parallel();
            }
            const Meaning meaning = meaning_of(code);
            const bool faulty =
                meaning.area != nullptr && findings_.is_faulty(meaning.area->storage.get());
            stored = meaning.used_at || faulty ? shadow::excused : shadow::copied;
            if (meaning.used_at) {
                consume(code, site, ValueUse::stored);
            } else if (std::exchange(area.last_copied, code) != code) {
                Finding scratch{.locations = {findings_.here(site, "copied while unwritten")}};
                describe_origin(scratch, meaning, site);
                scratch.locations.resize(std::min<size_t>(scratch.locations.size(), 4));
                area.storage->copied_from = std::move(scratch.locations);
            }
        }
        code = stored;
    }
}

uint8_t Unwritten::use(uint8_t code, uint32_t site) {
    Meaning meaning = meaning_of(code);
    if (!is_unwritten(code) || meaning.used_at) {
        return code;
    }
    if (meaning.lane != nullptr) {
        return meaning.lane->used_code;
    }
    meaning.used_at = site;
    const auto [entry, fresh] = uses_.try_emplace({code, site});
    if (fresh) {
        entry->second = add(meaning);
    } else if (entry->second < vague_copy) {
        meanings_[entry->second - shadow::first_dynamic] = meaning;
    }
    return entry->second;
}

/// Several variables may share a code, so this picks the nearest one that is declared before the
/// use.
const Variable* Unwritten::variable_for(uint8_t code, uint32_t site) const {
    const Place& use = findings_.site(site).place;
    const auto distance = [&](const Variable& variable) {
        return std::tuple(variable.unset_code != code, variable.place.file != use.file,
                          use.line - variable.place.line);
    };
    const auto found = std::ranges::min_element(launch_.manifest->variables, {}, distance);
    return code != 0 && found != launch_.manifest->variables.end() && found->unset_code == code
               ? &*found
               : nullptr;
}

std::string Unwritten::describe_origin(Finding& finding, const Meaning& meaning,
                                       uint32_t site) const {
    if (meaning.area != nullptr) {
        const std::vector<Location>& copies = meaning.area->storage->copied_from;
        const std::string name = findings_.element(
            finding, *meaning.area, static_cast<int64_t>(meaning.offset), meaning.read_at);
        if (!meaning.copied) {
            return name + ", which was never written";
        }
        finding.locations.insert(finding.locations.end(), copies.begin(), copies.end());
        return name + ", a copy of something that was never written";
    }
    if (const UnwrittenPixel* pixel = meaning.pixel) {
        finding.buffer = BufferFacts{pixel->image, pixel->buffer->size};
        std::ranges::move(life_of(*pixel->buffer, pixel->image, findings_.reporter()),
                          std::back_inserter(finding.locations));
        return name_of_pixel(pixel->position, pixel->image) + ", which was never written";
    }
    if (const Variable* variable = variable_for(meaning.variable_code, site)) {
        finding.locations.push_back({variable->place, variable->name + " declared"});
        finding.buffer = BufferFacts{variable->name, variable->size};
        return (variable->size > 8 ? "a part of " + variable->name + " that"
                                   : variable->name + ", which") +
               " was never written";
    }
    return "a value that was never written";
}

void Unwritten::report_lane(const MissingLane& lane, uint32_t site, ValueUse purpose) {
    if (findings_.is_control_flow_broken()) {
        return;
    }
    findings_.add(FindingKind::invalid_collective, lane.site, [&](Finding& finding) {
        const bool exists = lane.lane >= 0 && static_cast<uint64_t>(lane.lane) < lane.lanes;
        finding.locations = {
            findings_.here(lane.site, "lane " + std::to_string(lane.lane) + " read"),
            findings_.here(site, outcome_of(purpose))};
        finding.locations[0].work_item = lane.reader;
        finding.message =
            Findings::who() + " used a value that was read from a lane that " +
            (exists ? "did not make the call"
                    : "does not exist; its group has " + count_of(lane.lanes, "lane"));
        finding.advice = "Use the result only where that lane exists and takes part. The last "
                         "sub-group of a work-group may be shorter than the others.";
    });
}

void Unwritten::consume(uint8_t code, uint32_t site, ValueUse purpose) {
    if (!is_unwritten(code)) {
        return;
    }
    const Meaning meaning = meaning_of(code);
    if (meaning.lane != nullptr) {
        if (!meaning.lane->is_past_edge || purpose != ValueUse::decision) {
            report_lane(*meaning.lane, site, purpose);
        }
        return;
    }
    const uint32_t used_at =
        meaning.used_at.value_or(callers_site) != callers_site ? *meaning.used_at : site;
    findings_.add(
        FindingKind::uninitialized_read, used_at,
        [&](Finding& finding) {
            finding.locations = {findings_.here(used_at, "used")};
            if (findings_.site(site).place.line != findings_.site(used_at).place.line) {
                finding.locations.push_back(findings_.here(site, outcome_of(purpose)));
            }
            finding.message =
                Findings::who() + " used " + describe_origin(finding, meaning, used_at);
            finding.advice = "Write it before this line, on every path.";
            if (meaning.pixel != nullptr) {
                finding.advice = "Write or fill the whole image first, with its border.";
            } else if (meaning.area != nullptr) {
                finding.advice = meaning.area->kind == Area::Kind::local
                                     ? "Local memory starts undefined in every work-group. Write "
                                       "it first, then call a barrier."
                                     : "Fill or upload that part before the launch. Sizes in "
                                       "transfers count bytes, not elements.";
            }
        },
        0, meaning.area != nullptr ? meaning.area->storage.get() : nullptr);
}

} // namespace offload::engine
