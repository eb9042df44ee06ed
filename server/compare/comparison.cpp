#include "server/compare/comparison.h"

#include "server/base/error.h"
#include "server/engine/checks/wording.h"
#include "server/engine/executor/image.h"
#include "server/engine/executor/work_group.h"

#include <cmath>
#include <cstring>

namespace offload::compare {

namespace {

using engine::Contents;
using engine::RunContext;
using Clock = std::chrono::steady_clock;

/// Most maths functions may be this far off, so a smaller difference needs no second look.
constexpr uint64_t usual_ulps = 4;
/// The gain of each pair of varied runs. A difference that none explains has needed them all, so
/// only a real mismatch costs this many runs.
constexpr std::array gains{1.0, 1.0, 2.0, 4.0, 4.0, 8.0, 8.0, 8.0};

/// Passes everything on to another reporter, or to nobody, and remembers the first finding's kind.
class Listener final : public engine::Reporter {
public:
    explicit Listener(Reporter* next = nullptr) : next_(next) {}

    uint64_t& report(Finding finding) override {
        first = first.value_or(finding.kind);
        return next_ != nullptr ? next_->report(std::move(finding)) : repeats_;
    }
    void note(const std::string& text, NoteKind kind) override {
        if (next_ != nullptr) {
            next_->note(text, kind);
        }
    }
    void record(const std::vector<Pattern>& /*patterns*/, bool /*is_final*/) override {}
    Counters& counters() override { return next_ != nullptr ? next_->counters() : *counters_; }
    Location locate(const HostStack& stack, std::string role) override {
        return next_ != nullptr ? next_->locate(stack, std::move(role)) : Location{};
    }

    std::optional<FindingKind> first;

private:
    Reporter* next_;
    uint64_t repeats_ = 0;
    std::unique_ptr<Counters> counters_ = std::make_unique<Counters>();
};

/// Images have no stamps, so this finds the last write that changed one of their numbers. The
/// executor tells observers before each write to an image.
class PixelWatch final : public engine::Observer {
public:
    PixelWatch(const Output& output, Number number)
        : output_(output), number_(number), bits_(number.bits_in(output.input.data())) {}

    void before_side_effect() override {
        look();
        latest_ = {engine::running_state().site, std::to_array(engine::running_ids().global_id)};
    }
    void look() {
        if (const uint64_t now = number_.bits_in(output_.memory);
            std::exchange(bits_, now) != now) {
            writer = latest_;
        }
    }

    std::optional<std::pair<uint32_t, Size3>> writer; ///< The site and the work-item.

private:
    const Output& output_;
    Number number_;
    uint64_t bits_;
    std::pair<uint32_t, Size3> latest_;
};

/// Whether rounding, which has moved the executor's value to `varied`, can account for the
/// device's.
bool is_within_reach(const Number& number, uint64_t executors, uint64_t varied, uint64_t devices) {
    const double moved = number.gap(executors, varied);
    // An integer that moves at all, or a float that loses most of its digits, hangs on a comparison
    // or a cancellation. One run then says little about how far it can go.
    const bool is_unstable = !number.is_float(executors, varied) ||
                             moved > 0x1p-5 * std::abs(number.float_value(executors));
    const double gap = number.gap(executors, devices);
    return moved > 0 &&
           (gap <= moved * (is_unstable ? 1024 : 2) || (is_unstable && std::isinf(gap)));
}

std::string name_reasons(const engine::Variation& variation) {
    const auto saw = [&](auto... operations) { return (variation.has_seen(operations) || ...); };
    Strings reasons{"rounding"};
    if (saw(Rounded::product)) {
        reasons.emplace_back("contraction");
    }
    if (saw(Rounded::native_function, Rounded::native_curve)) {
        reasons.emplace_back("native_ functions");
    }
    if (saw(Rounded::filtered_pixel)) {
        reasons.emplace_back("image filtering");
    }
    return join(reasons, ", ");
}

std::string name_pixel(const ImageShape& image, const Number& number) {
    const uint64_t pixel_bytes = engine::Image::of(image, nullptr).format.bytes();
    uint64_t rest = number.offset / pixel_bytes;
    Strings position;
    for (uint32_t axis = 0; axis < image.dimensions; ++axis) {
        position.push_back(std::to_string(rest % image.size.at(axis)));
        rest /= image.size.at(axis);
    }
    if (image.layers > 0) {
        position.push_back(std::to_string(rest));
    }
    return "channel " + std::to_string(number.offset % pixel_bytes / number.bytes) + " of pixel (" +
           join(position, ",") + ")";
}

/// Names a number, as in "out[17]", and sets the finding's buffer.
std::string name_element(const Output& output, const Number& number, Finding& finding) {
    const Output::Pointer* pointer = output.pointer_to(number.offset);
    const bool is_named = pointer != nullptr && !pointer->parameter->name.empty();
    const std::string name = is_named       ? pointer->parameter->name
                             : output.image ? "an image"
                                            : "a buffer";
    const uint64_t offset = number.offset - (pointer != nullptr ? pointer->offset : 0);
    finding.buffer = BufferFacts{name, pointer != nullptr ? pointer->size : output.input.size(),
                                 static_cast<int64_t>(offset)};
    if (output.image) {
        return name_pixel(*output.image, number) + " of " + name;
    }
    const uint32_t unit = is_named ? pointer->parameter->element_bytes : 0;
    if (unit < number.bytes) {
        return "the number at byte " + std::to_string(offset) + " of " + name;
    }
    finding.buffer->index = offset / unit;
    return (unit > number.bytes ? "the number at byte " + std::to_string(offset % unit) + " of "
                                : "") +
           name + "[" + std::to_string(offset / unit) + "]";
}

} // namespace

void Comparison::keep_inputs(Contents contents) {
    for (size_t index = 0; index < launch_.blocks.size(); ++index) {
        const Block& block = launch_.blocks[index];
        if (block.address != 0) {
            continue;
        }
        const auto address = reinterpret_cast<uintptr_t>(contents[index]);
        mapped_.push_back({address, address + block.size + 1});
        if (block.writable) {
            Output& output = outputs_.emplace_back(contents[index], block.size);
            output.block = index;
            output.image = block.image;
        }
    }
}

/// A kernel can reach any allocation through stored pointers, so those are copied only when used.
void Comparison::note_use(const engine::BufferPointer& buffer, uintptr_t address) {
    auto* memory = reinterpret_cast<std::byte*>(address);
    const auto known = std::ranges::find_if(outputs_, [&](const Output& output) {
        return memory >= output.memory && memory < output.memory + output.input.size();
    });
    if (known == outputs_.end() && !(buffer->is_allocation() && buffer->writable)) {
        return;
    }
    Output& output = known != outputs_.end() ? *known : outputs_.emplace_back(memory, buffer->size);
    if (std::ranges::count(output.views, buffer, &Output::View::buffer) == 0) {
        output.views.push_back({buffer, static_cast<uint64_t>(memory - output.memory)});
    }
}

void Comparison::describe_arguments() {
    for (Output& output : outputs_) {
        for (size_t index = 0; index < launch_.arguments.size(); ++index) {
            const Argument& argument = launch_.arguments[index];
            if (argument.kind != Argument::Kind::block) {
                continue;
            }
            // The runtime's allocation may have padding around the one that the program sees.
            const uint64_t size = output.input.size();
            const uint64_t address = launch_.blocks[argument.block].address;
            const uint64_t offset = output.block ? argument.offset
                                                 : address + argument.offset -
                                                       reinterpret_cast<uintptr_t>(output.memory);
            if (output.block ? output.block == argument.block : address != 0 && offset < size) {
                output.pointers.push_back(
                    {&command_->kernel->parameters.at(index), offset,
                     output.block && !output.image ? argument.size : size - offset});
            }
        }
    }
}

engine::RunOutcome Comparison::run_and_undo(Contents contents, RunContext context,
                                            engine::TrackedLaunch tracked) {
    command_ = tracked.command;
    keep_inputs(contents);
    Mutex mutex;
    tracked.bindings.before_use = [&](const engine::BufferPointer& buffer, uintptr_t address) {
        const std::scoped_lock lock(mutex);
        note_use(buffer, address);
    };
    Listener listener(&context.reporter);
    const auto start = Clock::now();
    engine::RunOutcome outcome = judge_.engine.run(launch_, contents,
                                                   {.settings = context.settings,
                                                    .reporter = listener,
                                                    .host = context.host,
                                                    .host_has_moved_on = context.host_has_moved_on,
                                                    .prints = false,
                                                    .annotation = context.annotation},
                                                   &tracked);
    run_time_ = Clock::now() - start;
    fault_ = listener.first;
    reached_ = outcome.reached;
    describe_arguments();
    for (Output& output : outputs_) {
        if (!output.block && output.views[0].buffer->kind == engine::Buffer::Kind::shared) {
            output.is_shared_with_host = true;
            output.add_run(output.views[0].buffer->storage, command_->first_epoch);
        }
        if (std::memcmp(output.memory, output.input.data(), output.input.size()) != 0) {
            output.executors.assign(output.memory, output.memory + output.input.size());
            output.put(output.input);
        }
    }
    return outcome;
}

/// A stored pointer into a buffer holds an address of the executor's, or of the device's.
bool Comparison::is_address(const Difference& difference) const {
    const Number word{difference.number.offset / 8 * 8, 8};
    return difference.number.kind != Number::Kind::floating &&
           word.offset + word.bytes <= difference.output->input.size() &&
           std::ranges::any_of(mapped_, [&](Span span) {
               return span.holds(word.bits_in(difference.output->expected().data()));
           });
}

Comparison::Differences Comparison::find_differences(bool host_was_still) const {
    Differences differences;
    for (const Output& output : outputs_) {
        output.for_each_change(output.expected(), [&](uint64_t offset) {
            if (output.is_unwritten(offset) && output.writer_of(offset, *command_)) {
                return offset + 1;
            }
            if (output.is_shared_with_host && !host_was_still &&
                !output.was_written_by_a_run(offset)) {
                return offset + 1;
            }
            const Number number = output.number_at(offset, *command_);
            const Difference difference{&output, number, number.bits_in(output.memory),
                                        number.bits_in(output.expected().data())};
            if (number.kind != Number::Kind::padding &&
                number.distance(difference.devices, difference.executors) != 0 &&
                !is_address(difference)) {
                differences.push_back(difference);
            }
            return number.offset + number.bytes;
        });
    }
    return differences;
}

bool Comparison::is_close(const Difference& difference) const {
    const auto& [output, number, devices, executors] = difference;
    const uint64_t ulps = judge_.ulps.value_or(usual_ulps);
    return number.is_float(devices, executors)
               ? number.distance(devices, executors) <= ulps ||
                     (ulps > 0 && number.are_subnormal(devices, executors))
               : number.is_normalised && number.distance(devices, executors) <= std::min(ulps, 1UL);
}

bool Comparison::is_atomic(const Difference& difference) const {
    const Output::View* view = difference.output->view_of(difference.number.offset);
    const uint64_t stored =
        view != nullptr ? view->buffer->offset + difference.number.offset - view->offset : 0;
    return view != nullptr &&
           view->buffer->storage->history().atomic(stored / 4) >= command_->first_epoch;
}

void Comparison::run_again(const Launch& launch, Contents contents, const RunContext& context,
                           const std::function<void()>& look) {
    // The run gets a memory state of its own, which leaves the program's stamps as they are.
    engine::MemoryState memory;
    const auto tracked = engine::TrackedLaunch::first(launch, memory);
    memory.allocations.clear();
    for (const engine::BufferPointer& buffer : reached_) {
        if (buffer->is_allocation()) {
            memory.allocations[buffer->address] = std::make_shared<engine::Buffer>(
                engine::Buffer{.kind = engine::Buffer::Kind::shared,
                               .storage = std::make_shared<engine::Storage>(buffer->size, true),
                               .size = buffer->size,
                               .writable = buffer->writable,
                               .address = buffer->address});
        }
    }
    for (Output& output : outputs_) {
        if (output.devices.empty()) {
            output.devices.assign(output.memory, output.memory + output.input.size());
        }
        output.put(output.input);
    }
    const auto put_back = [&] {
        for (Output& output : outputs_) {
            if (output.is_shared_with_host) {
                output.add_run(memory.allocations.at(output.views[0].buffer->address)->storage, 1);
            }
            output.put(output.devices);
        }
    };
    try {
        judge_.engine.run(launch, contents, context, &tracked);
        look();
    } catch (const std::exception&) {
        put_back();
        throw;
    }
    put_back();
}

std::string Comparison::explain(Differences& differences, Contents contents,
                                const engine::Settings& settings) {
    const auto atomic = [&](const Difference& difference) { return is_atomic(difference); };
    // A sum of floats depends on the order of its terms.
    bool is_order =
        std::erase_if(differences, [&](const Difference& difference) {
            return difference.number.is_float(difference.devices, difference.executors) &&
                   atomic(difference);
        }) > 0;
    // With --ulps, one varied run is still needed to see whether the kernel exchanges atomically.
    const size_t runs = !judge_.ulps                               ? 2 * gains.size()
                        : std::ranges::any_of(differences, atomic) ? 1
                                                                   : 0;
    Listener nobody;
    engine::Variation variation;
    Launch varied = launch_;
    for (; variation.run < runs && !differences.empty() && !variation.is_overdue; ++variation.run) {
        varied.program = judge_.varied_copy(launch_.program);
        // The time to compile the copy must not count against the deadline.
        judge_.engine.prepare(varied);
        variation.gain = gains.at(variation.run / 2);
        variation.deadline = Clock::now() + (100 * run_time_) + std::chrono::seconds(5);
        run_again(
            varied, contents,
            {.settings = settings, .reporter = nobody, .prints = false, .variation = &variation},
            [&] {
                std::erase_if(differences, [&](const Difference& difference) {
                    const auto& [output, number, devices, executors] = difference;
                    return !judge_.ulps && is_within_reach(number, executors,
                                                           number.bits_in(output->memory), devices);
                });
            });
        is_order |= variation.has_seen(Rounded::exchange) && std::erase_if(differences, atomic) > 0;
        // Two runs that met no rounding show that the kernel has none.
        if (variation.run > 0 && variation.seen == 0) {
            break;
        }
    }
    if (variation.is_overdue && !differences.empty()) {
        throw Error("it does not end when its rounding is varied");
    }
    return is_order ? "the order of atomics" : name_reasons(variation);
}

Location Comparison::find_writer(const Difference& difference, Contents contents,
                                 const RunContext& context) {
    const Kernel& kernel = *command_->kernel;
    const Output& output = *difference.output;
    if (const auto writer = output.writer_of(difference.number.offset, *command_)) {
        return engine::location_of(*command_, writer->access, context.reporter);
    }
    if (output.image && difference.executors != difference.number.bits_in(output.input.data())) {
        Listener nobody;
        PixelWatch watch(output, difference.number);
        run_again(launch_, contents,
                  {.settings = context.settings,
                   .reporter = nobody,
                   .observers = {&watch},
                   .prints = false},
                  [&] { watch.look(); });
        if (watch.writer) {
            return {command_->manifest->sites.at(watch.writer->first).place, "write",
                    kernel.display_name, watch.writer->second};
        }
    }
    return {{kernel.file, kernel.line, kernel.display_name},
            "left unchanged by the executor",
            kernel.display_name};
}

Finding Comparison::describe(const Differences& differences, Contents contents,
                             const RunContext& context) {
    const auto& [output, number, devices, executors] = differences.front();
    Finding finding{.kind = FindingKind::device_mismatch,
                    .kernel = command_->kernel->display_name,
                    .launch = command_->number,
                    .locations = {find_writer(differences.front(), contents, context)},
                    .annotation = command_->annotation};
    finding.message = name_element(*output, number, finding) + " is " + number.format(devices) +
                      " on the device and " + number.format(executors) + " in the executor";
    if (differences.size() > 1) {
        finding.message += ", and " + count_of(differences.size() - 1, "more number differs",
                                               "more numbers differ");
    }
    if (const Output::View* view = output->view_of(number.offset)) {
        finding.locations.push_back(engine::creation_of(
            *view->buffer, finding.buffer->name + " created", context.reporter));
    }
    return finding;
}

void Comparison::judge(Contents contents, const RunContext& context, bool host_was_still) {
    for (Output& output : outputs_) {
        output.memory = output.block ? contents[*output.block] : output.memory;
    }
    Differences left = find_differences(host_was_still);
    if (left.empty()) {
        return;
    }
    const auto note = [&](const Differences& shown, const std::string& verdict, NoteKind kind) {
        if (judge_.noted.emplace(command_->kernel->display_name, verdict).second) {
            const Finding finding = describe(shown, contents, context);
            const Location& at = finding.locations[0];
            context.reporter.note("in " + engine::title_of(*command_) + ", " + finding.message +
                                      (at.work_item
                                           ? " (work-item " + format_id(*at.work_item) + " at " +
                                                 offload::describe(at.place) + " wrote it)"
                                           : "") +
                                      ". " + verdict,
                                  kind);
        }
    };
    const Differences all = left;
    std::erase_if(left, [&](const Difference& difference) { return is_close(difference); });
    if (!left.empty() && fault_) {
        return note(left,
                    "The kernel's " + std::string(about(*fault_).name) +
                        " finding can explain this; fix that first.",
                    NoteKind::remark);
    }
    if (!left.empty() && command_->kernel->uses_atomic_or_volatile_result &&
        volume(launch_.range.global) > 1) {
        return note(left,
                    "The kernel uses the results of atomic or volatile accesses, so the order of "
                    "atomics can explain this, and no other cause was looked for.",
                    NoteKind::remark);
    }
    std::string reason = "rounding";
    try {
        reason = left.empty() ? reason : explain(left, contents, context.settings);
    } catch (const Error& error) {
        return note(left,
                    "Whether rounding explains this is unknown, because " +
                        std::string(error.what()) + "; set a tolerance with --ulps.",
                    NoteKind::incomplete);
    }
    if (left.empty()) {
        return note(all, "The specification allows this: " + reason + ".", NoteKind::remark);
    }
    Finding finding = describe(left, contents, context);
    finding.advice =
        std::string(judge_.ulps
                        ? "The checks find no fault in this launch, and --ulps does not allow "
                          "the difference. "
                        : "The checks find no fault in this launch, and rounding does not "
                          "explain the difference. ") +
        "Look for undefined behaviour with `check --numeric`, and try -cl-opt-disable or another "
        "driver. `gdb-offload capture` saves the launch for a bug report.";
    context.reporter.report(std::move(finding));
}

} // namespace offload::compare
