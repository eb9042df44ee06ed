#include "server/agent/capturing/capturing.h"

#include "server/agent/capturing/inventory.h"
#include "server/agent/capturing/kept_for_gdb.h"
#include "server/agent/session/analysis.h"
#include "server/agent/session/debugger.h"
#include "server/agent/session/log.h"
#include "server/agent/session/program.h"
#include "server/contracts/locations.h"

#include <fcntl.h>
#include <random>

namespace offload::agent {

namespace {

using capture::Capture;

/// Until a finding shows that it is wanted, so much of a launch's input is kept in memory. A larger
/// input goes to a file with no name.
constexpr uint64_t most_kept_in_memory = uint64_t{128} << 20;

/// Only the first of a job's processes to get here makes the capture.
bool claim_the_capture() {
    const Path claim = debugger::run_directory() / run_file::capture_claim;
    return static_cast<bool>(
        Descriptor(open(claim.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)));
}

capture::Source copy_of(uint64_t size, const capture::Source& source) {
    const auto copy = std::make_shared<std::vector<std::byte>>(size);
    source(0, *copy);
    return [copy](uint64_t offset, std::span<std::byte> into) {
        capture::source_at(copy->data())(offset, into);
    };
}

/// Saves one launch. The file is whole before the kernel goes on, since that may crash or hang.
class Recorder {
public:
    Recorder(const Inventory& inventory, Path file, Capture::Maker maker)
        : inventory_(inventory), file_(std::move(file)), maker_(maker) {}

    void save_now() {
        attempt([&] {
            input_ = inventory_.input();
            publish();
            write_file(debugger::run_directory() / run_file::captured, "");
        });
    }

    /// Keeps all that the launch may change, for `save_for`.
    void keep_input() {
        attempt([&] {
            input_ = inventory_.input();
            std::vector<std::pair<uint64_t, capture::Source*>> changing;
            uint64_t total = 0;
            for (size_t index = 0; index < input_.size(); ++index) {
                const capture::CapturedBlock& captured = inventory_.outline().blocks[index];
                if (captured.has_contents() && captured.block.writable) {
                    total += changing.emplace_back(captured.block.size, &input_[index].bytes).first;
                }
                if (input_[index].unwritten) {
                    total +=
                        changing.emplace_back(captured.block.size, &input_[index].unwritten).first;
                }
            }
            if (total > most_kept_in_memory) {
                return write_input();
            }
            for (const auto& [size, source] : changing) {
                *source = size != 0 ? copy_of(size, *source) : *source;
            }
        });
    }

    void save_for(const Finding& finding) {
        const Path note = capture::capture_note_of(analysis().result_directory, finding);
        // Another process of the job may have saved the same fault.
        if (!file_exists(note)) {
            is_wanted_ = true;
            attempt([&] {
                publish();
                write_file(note, file_.filename().native());
            });
        }
    }

    void finish(const engine::RunOutcome& outcome) {
        if (is_published_) {
            attempt([&] { writer_->add_result(inventory_.contents()); });
        }
        if (is_wanted_ && !problem_.empty()) {
            note(inventory_.outline().title() + " was not captured: " + problem_ + ".");
        } else if (is_wanted_ && std::ranges::any_of(outcome.reached, [&](const auto& buffer) {
                       // A program-scope variable passes for an allocation, but has no address.
                       return buffer->is_allocation() && buffer->address != 0 &&
                              !inventory_.has_allocation(*buffer);
                   })) {
            note_incomplete(inventory_.outline().title() +
                            " used an allocation to which no argument or stored pointer leads. Its "
                            "capture lacks that memory, so a replay will go wrong there.");
        }
    }

private:
    void write_input() { writer_.emplace(file_, inventory_.describe(maker_), input_); }

    void publish() {
        if (!writer_) {
            write_input();
        }
        if (!is_published_) {
            writer_->publish();
            is_published_ = true;
        }
    }

    void attempt(const std::function<void()>& work) try {
        if (problem_.empty()) {
            work();
        }
    } catch (const std::exception& error) {
        problem_ = error.what();
        writer_.reset();
    }

    const Inventory& inventory_;
    Path file_;
    Capture::Maker maker_;
    std::vector<capture::BlockInput> input_;
    std::optional<capture::Writer> writer_;
    bool is_wanted_ = maker_ == Capture::Maker::capture;
    bool is_published_ = false;
    std::string problem_;
};

/// A checked write fills in its shadow, which would double the memory of a large launch. A run that
/// only guards the kernel has no use for shadows, so this frees them as it goes.
class ShadowSweeper final : public engine::Observer {
public:
    explicit ShadowSweeper(const Inventory& inventory) : inventory_(inventory) {}

    void begin(const engine::Run& /*run*/, const void* const* /*arguments*/) override { sweep(); }
    void end_group() override {
        if (std::chrono::steady_clock::now() > next_) {
            sweep();
        }
    }

private:
    void sweep() {
        const auto start = std::chrono::steady_clock::now();
        inventory_.forget_shadows();
        const auto end = std::chrono::steady_clock::now();
        next_ = end + std::chrono::milliseconds(50) + 10 * (end - start);
    }

    const Inventory& inventory_;
    std::chrono::steady_clock::time_point next_;
};

class FindingListener {
public:
    explicit FindingListener(std::function<void(const Finding&)> action)
        : action_(std::move(action)) {
        listen_for_findings(&action_);
    }
    FindingListener(const FindingListener&) = delete;
    FindingListener& operator=(const FindingListener&) = delete;
    ~FindingListener() { listen_for_findings(nullptr); }

private:
    std::function<void(const Finding&)> action_;
};

} // namespace

engine::RunOutcome run_and_capture(const Launch& launch, engine::Contents contents,
                                   const engine::RunContext& context,
                                   const engine::TrackedLaunch* tracked) {
    if (context.debugger != nullptr) {
        const KeptForGdb kept(launch, contents, tracked);
        return process_engine().run(launch, contents, context, tracked);
    }
    const Capturing& asked = analysis().capturing;
    if (tracked == nullptr || !(asked.saves_any() || asked.only_guards)) {
        return process_engine().run(launch, contents, context, tracked);
    }
    std::optional<Inventory> taken;
    with_allocations([&](const auto& all) { taken.emplace(launch, contents, tracked, all); });
    const Inventory& inventory = *taken;
    std::optional<Recorder> recorder;
    std::optional<FindingListener> listener;
    if (asked.saves_findings) {
        std::random_device random;
        const std::string name = std::to_string(random()) + "-" + std::to_string(random());
        recorder.emplace(inventory,
                         Path(analysis().result_directory) / (capture_prefix + name + ".launch"),
                         Capture::Maker::check);
        recorder->keep_input();
        listener.emplace([&](const Finding& finding) { recorder->save_for(finding); });
    } else if (!asked.file.empty() && claim_the_capture()) {
        recorder.emplace(inventory, asked.file, Capture::Maker::capture).save_now();
    }
    engine::RunContext observed = context;
    ShadowSweeper sweeper(inventory);
    if (asked.only_guards) {
        observed.observers.push_back(&sweeper);
    }
    engine::RunOutcome outcome = process_engine().run(launch, contents, observed, tracked);
    if (recorder) {
        recorder->finish(outcome);
    }
    return outcome;
}

} // namespace offload::agent
