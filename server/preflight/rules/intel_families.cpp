// PCI device ids, and whether Intel's compute runtime can debug each family.
#include "server/preflight/rules/rules.h"

#include <array>

namespace offload::preflight {

namespace {

struct Entry {
    const char* name;
    bool debuggable;
    const char* ids; ///< Hexadecimal ids and ranges.
    bool is_max_series = false;
};

constexpr auto families = std::to_array<Entry>({
    {"DG1", true, "4905-4909"},
    {"DG2 (Arc A, Flex)", true, "4F80-4F88 5690-5697 56A0-56A6 56AF 56B0-56B3 56BA-56BF 56C0-56C2"},
    {"Ponte Vecchio (Max)", true, "0BD0 0BD4-0BDB 0B69 0B6E", true},
    {"Meteor Lake", true, "7D40 7D45 7D55 7DD5"},
    {"Arrow Lake", true, "7D41 7D51 7D67 7DD1"},
    {"Lunar Lake", true, "6420 64A0 64B0"},
    {"Battlemage (Arc B)", true, "E202 E209 E20B-E20D E210-E212 E215 E216 E220-E223"},
    {"Panther Lake", true, "B080-B087 B08F B090 B0A0 B0B0 FD80 FD81"},
    {"Nova Lake", true, "D740-D745 D74A D74B D750-D757 D75F"},
    {"Crescent Island", true, "674C-6750"},
    {"Tiger Lake", false, "9A00-9AFF"},
    {"Rocket Lake", false, "4C00-4CFF"},
    {"Alder Lake", false, "4600-46FF"},
    {"Raptor Lake", false, "A700-A7FF"},
    {"Gen8", false, "1600-16FF 22B0-22B3"},
    {"Gen9", false, "1900-19FF 5900-59FF 3E00-3EFF 9B00-9BFF 3184-3185 5A84-5A85 87C0-87CA"},
    {"Gen11", false, "8A00-8AFF 4500-45FF 4E00-4EFF"},
});

} // namespace

Family family_of(uint32_t device_id) {
    for (const Entry& family : families) {
        for (const std::string& range : split(family.ids)) {
            const Strings ends = split(range, "-");
            if (parse_number(ends.front(), 16) <= device_id &&
                device_id <= parse_number(ends.back(), 16)) {
                return {family.name, family.debuggable, family.is_max_series};
            }
        }
    }
    return {};
}

} // namespace offload::preflight
