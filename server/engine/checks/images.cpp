#include "server/engine/checks/images.h"

#include "server/engine/checks/wording.h"
#include "server/engine/executor/work_group.h"

#include <cmath>
#include <cstring>

namespace offload::engine {

namespace {

/// The built-in that suits a type of channel.
struct ChannelKind {
    uint32_t bit;
    const char* suffix;
    const char* noun;
};

ChannelKind channel_kind_of(const PixelFormat& format) {
    if (!format.holds_integers()) {
        return {pixel_use::floats, "f", "floats or normalised integers"};
    }
    return format.is_signed()
               ? ChannelKind{pixel_use::signed_integers, "i", "unnormalised signed integers"}
               : ChannelKind{pixel_use::unsigned_integers, "ui", "unnormalised unsigned integers"};
}

/// Says how a sampler does not suit the read, and how to mend it. Both are null if it does.
std::pair<const char*, const char*> judge_sampler(const PixelAttempt& read) {
    const bool linear = (read.sampler & sampler::linear) != 0;
    const bool normalised = (read.sampler & sampler::normalised) != 0;
    const uint32_t addressing = read.sampler & sampler::addressing;
    if (linear && !read.has(pixel_use::floats)) {
        return {"as integers through a linear filter", "Use CLK_FILTER_NEAREST for integers."};
    }
    if (!read.has(pixel_use::float_coordinates) && (linear || normalised)) {
        return {linear ? "at integer coordinates through a linear filter"
                       : "at integer coordinates through a sampler for normalised ones",
                "Give the coordinates as floats, or use a sampler with CLK_FILTER_NEAREST and "
                "CLK_NORMALIZED_COORDS_FALSE."};
    }
    if (!normalised && (addressing == sampler::repeat || addressing == sampler::mirrored_repeat)) {
        return {"through a sampler that repeats, but whose coordinates are not normalised",
                "Use CLK_NORMALIZED_COORDS_TRUE, or a sampler that clamps."};
    }
    return {};
}

/// The pixel that has the most weight in the access. It is outside the image unless the sampler
/// brings it in.
Image::Position nearest_pixel(const Image& image, const PixelAttempt& attempt) {
    Image::Position position{};
    std::memcpy(position.data(), attempt.coordinate, sizeof position);
    const auto point = std::bit_cast<Image::Point>(position);
    const bool is_float = attempt.has(pixel_use::float_coordinates);
    const uint32_t addressing = attempt.sampler & sampler::addressing;
    const auto to_index = [](float number) {
        return std::isnan(number) ? 0 : static_cast<int32_t>(std::clamp(number, -1e9F, 1e9F));
    };
    for (size_t axis = 0; axis < image.dimensions; ++axis) {
        const auto size = static_cast<int32_t>(image.size[axis]);
        if (is_float) {
            float along = point[axis];
            if (addressing == sampler::repeat) {
                along -= std::floor(along);
            } else if (addressing == sampler::mirrored_repeat) {
                along = std::fabs(std::remainder(along, 2.0F));
            }
            along *= (attempt.sampler & sampler::normalised) != 0 ? static_cast<float>(size) : 1;
            position[axis] = to_index(std::floor(along));
        }
        if (addressing != 0 && addressing != sampler::clamp) {
            position[axis] = std::clamp(position[axis], 0, size - 1);
        }
    }
    int32_t& layer = position[image.dimensions];
    layer =
        std::clamp<int32_t>(is_float ? to_index(std::nearbyint(point[image.dimensions])) : layer, 0,
                            std::max<int64_t>(image.layers, 1) - 1);
    return position;
}

std::optional<uint64_t> index_of_pixel(const Image& image, const Image::Position& position) {
    int64_t index = position[image.dimensions];
    for (size_t axis = image.dimensions; axis-- > 0;) {
        if (position[axis] < 0 || position[axis] >= image.size[axis]) {
            return std::nullopt;
        }
        index = (index * image.size[axis]) + position[axis];
    }
    return index;
}

void stop_following(const BufferPointer& image) {
    if (image) {
        image->pixels = nullptr;
    }
}

} // namespace

Images::Images(const Run& run, const void* const* arguments, const Bindings& bindings,
               Findings& findings, Unwritten& unwritten)
    : findings_(findings), unwritten_(unwritten) {
    const std::vector<Parameter>& parameters = run.kernel.kernel->parameters;
    for (size_t index = 0; index < parameters.size(); ++index) {
        const Parameter& parameter = parameters[index];
        if (parameter.kind != ParameterKind::image) {
            continue;
        }
        Given& given = given_.emplace_back(*static_cast<const Image* const*>(arguments[index]),
                                           parameter.writable);
        given.origin.image =
            parameter.name.empty() ? "argument " + std::to_string(index) : parameter.name;
        if (const auto found = bindings.images.find(index); found != bindings.images.end()) {
            given.origin.buffer = found->second;
        }
        for (Given& other : given_) {
            if (other.image->data == given.image->data && other.writable != given.writable) {
                other.overlap = given.overlap = &overlaps_[run.launch.arguments[index].block];
                given.overlap->uses.resize(given.image->bytes() / given.image->format.bytes());
            }
        }
    }
}

template <typename Word>
void Images::report(FindingKind kind, const Given& given, const PixelAttempt& attempt, Word word) {
    findings_.add(kind, attempt.site, [&](Finding& finding) {
        const bool writes = attempt.has(pixel_use::writes);
        finding.locations = {findings_.access_at(attempt.site, writes)};
        finding.buffer = BufferFacts{given.origin.image, given.image->bytes()};
        finding.message = Findings::who() + " " + verb(writes) + " ";
        word(finding);
        if (const BufferPointer& buffer = given.origin.buffer) {
            std::ranges::move(life_of(*buffer, given.origin.image, findings_.reporter()),
                              std::back_inserter(finding.locations));
        }
    });
}

/// Returns whether the call's result is defined.
bool Images::check_call(const Given& given, const PixelAttempt& attempt) {
    const bool writes = attempt.has(pixel_use::writes);
    const std::string& name = given.origin.image;
    if (const BufferPointer& buffer = given.origin.buffer;
        buffer && !(writes ? buffer->writable : buffer->readable)) {
        report(FindingKind::access_mode, given, attempt, [&](Finding& finding) {
            finding.message +=
                name + ", which was created " + (writes ? "CL_MEM_READ_ONLY" : "CL_MEM_WRITE_ONLY");
            finding.advice = "Create it with CL_MEM_READ_WRITE.";
        });
    }
    if (const ChannelKind held = channel_kind_of(given.image->format); !attempt.has(held.bit)) {
        report(FindingKind::invalid_image_access, given, attempt, [&](Finding& finding) {
            const char* integers =
                held.bit == pixel_use::floats ? "integers" : "integers of the other sign";
            finding.message += name + " as " +
                               (attempt.has(pixel_use::floats) ? "floats" : integers) +
                               ", but its channels hold " + held.noun;
            finding.advice = std::string("The result is undefined. Use ") +
                             (writes ? "write_image" : "read_image") + held.suffix +
                             ", or create the image with another channel type.";
        });
        return false;
    }
    const std::pair<const char*, const char*> fault = judge_sampler(attempt);
    if (fault.first != nullptr) {
        report(FindingKind::invalid_image_access, given, attempt, [&](Finding& finding) {
            finding.message += name + " " + fault.first;
            finding.advice = std::string("The result is undefined. ") + fault.second;
        });
    }
    return fault.first == nullptr;
}

void Images::check_overlap(const Given& given, const PixelAttempt& attempt,
                           std::span<const int32_t> position, uint64_t index) {
    const bool writes = attempt.has(pixel_use::writes);
    if (given.overlap == nullptr || writes != given.writable) {
        return;
    }
    Overlap& overlap = *given.overlap;
    overlap.sites.at(writes ? 1 : 0) = attempt.site;
    overlap.uses[index] |= writes ? 2 : 1;
    if (overlap.uses[index] != 3) {
        return;
    }
    // The fault is in the arguments, so one finding stands for all lines that it hits.
    overlap.first_fault = overlap.first_fault.value_or(attempt.site);
    PixelAttempt first = attempt;
    first.site = *overlap.first_fault;
    report(FindingKind::invalid_image_access, given, first, [&](Finding& finding) {
        const Given& other = *std::ranges::find_if(given_, [&](const Given& each) {
            return each.overlap == &overlap && each.writable != writes;
        });
        finding.locations.push_back({findings_.site(overlap.sites.at(writes ? 0 : 1)).place,
                                     other.origin.image + (writes ? " read" : " written")});
        finding.message += name_of_pixel(position, given.origin.image) + ", which the launch " +
                           verb(!writes) + " through " + other.origin.image +
                           "; the two arguments are one image";
        finding.advice = "A device caches a read-only image, so the result is undefined. Write "
                         "to a second image, or pass one as read_write.";
    });
}

uint8_t Images::use(const PixelAttempt& attempt, uint8_t doubt, uint8_t code) {
    const auto given = std::ranges::find(given_, attempt.image, &Given::image);
    if (given == given_.end()) {
        return shadow::written;
    }
    const bool writes = attempt.has(pixel_use::writes);
    if (writes) {
        findings_.abandon_if_parallel();
    }
    // Intel's block writes move raw bytes, so from then on the whole image counts as written.
    if (attempt.coordinate == nullptr) {
        stop_following(given->origin.buffer);
        return shadow::written;
    }
    const bool is_defined = check_call(*given, attempt);
    const Image& image = *given->image;
    const Image::Position nearest = nearest_pixel(image, attempt);
    const auto position = std::span(nearest).first(image.dimensions + (image.layers > 0 ? 1 : 0));
    const std::optional<uint64_t> index = index_of_pixel(image, nearest);
    Pixels* pixels = given->origin.buffer ? given->origin.buffer->pixels.get() : nullptr;
    if (!index && (attempt.sampler & sampler::addressing) == sampler::clamp) {
        return shadow::written;
    }
    if (!index) {
        // The executor reports integer coordinates that are outside.
        if (attempt.has(pixel_use::float_coordinates) && is_defined && doubt == shadow::written) {
            WorkGroup::running().tell(&Observer::leave_image, false,
                                      position.first(image.dimensions),
                                      std::span(image.size).first(image.dimensions));
        }
        // The pixel that such a write has missed must not cause a finding of its own.
        if (writes) {
            stop_following(given->origin.buffer);
        }
        return shadow::excused;
    }
    check_overlap(*given, attempt, position, *index);
    if (writes) {
        const uint8_t stored = unwritten_.store_pixel(code, attempt.site);
        if (pixels != nullptr) {
            pixels->shadow.codes()[*index] = stored;
        }
    } else if (is_defined && pixels != nullptr &&
               pixels->shadow.codes()[*index] != shadow::written) {
        given->origin.position.assign(position.begin(), position.end());
        return unwritten_.code_for(given->origin);
    }
    return is_defined ? shadow::written : shadow::excused;
}

} // namespace offload::engine
