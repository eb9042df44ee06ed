#include "client/results/collector.h"

#include "server/base/error.h"

#include <algorithm>
#include <fcntl.h>
#include <ranges>
#include <sys/file.h>
#include <sys/stat.h>
#include <thread>

namespace offload::client {

namespace {

constexpr const char* claim_file = "reported";
/// How long to wait for ranks that are slow to start, or slow to end after one has failed.
constexpr std::chrono::seconds wait_for_other_ranks(5);

Descriptor create_new(const Path& path) {
    return Descriptor(open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
}

} // namespace

Collector::Collector(const Path& result_directory, RunRecord record,
                     const Strings& suppression_files) {
    const std::string complaint = "cannot keep results in " + shell_quote(result_directory);
    std::error_code error;
    std::filesystem::create_directories(result_directory, error);
    if (error) {
        throw Error(complaint + ": " + error.message());
    }
    record.ranks_known = !rank_ || rank_->count != Rank::uncounted;
    record.ranks = rank_ && record.ranks_known ? rank_->count : 0;
    record.job = rank_ ? rank_->job : "";
    // The folder is filled under a temporary name, so that another rank never finds it half
    // written.
    const TemporaryDirectory drafts(result_directory, ".new-");
    const Path draft = drafts.path() / "run";
    if (mkdir(draft.c_str(), 0777) != 0 || !register_in(draft)) {
        throw_errno(complaint);
    }
    write_run(draft, record, suppression_files);
    for (;;) {
        const std::vector<Path> runs = list_runs(result_directory);
        // If the job has no name, only the latest run can be assumed to belong to it.
        for (const Path& run :
             runs | std::views::reverse | std::views::take(record.job.empty() ? 1 : 100)) {
            if (join(run, record)) {
                return;
            }
        }
        run_ = std::filesystem::absolute(run_after(result_directory, runs));
        if (rename(draft.c_str(), run_.c_str()) == 0) {
            return;
        }
        if (errno != EEXIST && errno != ENOTEMPTY) {
            throw_errno(complaint);
        }
    }
}

bool Collector::register_in(const Path& run) {
    Descriptor lock = create_new(collector_file(run, rank_ ? rank_->number : 0));
    if (!lock) {
        return false;
    }
    // A failure is ignored, because some file systems have no locks. `is_live` then checks whether
    // the run has recorded its ending.
    flock(lock.get(), LOCK_EX);
    lock_ = std::move(lock);
    run_ = std::filesystem::absolute(run);
    return true;
}

bool Collector::join(const Path& run, const RunRecord& record) try {
    if (!rank_ || file_exists(run / claim_file)) {
        return false;
    }
    const RunRecord theirs = read_run(run);
    return theirs.ranks == record.ranks && theirs.ranks_known == record.ranks_known &&
           theirs.job == record.job && theirs.traces == record.traces && register_in(run);
} catch (const Error&) {
    return false;
}

void Collector::record_ending(const Ending& ending) const {
    write_ending(run_, rank_ ? std::optional(rank_->number) : std::nullopt, ending);
}

bool Collector::claim_report(bool failed) const {
    if (!rank_) {
        return true;
    }
    const auto deadline = std::chrono::steady_clock::now() + wait_for_other_ranks;
    while (!file_exists(run_ / claim_file)) {
        const bool all_ended = read_ending(run_).has_value();
        if (!all_ended && !failed) {
            return false;
        }
        if ((all_ended && collectors_of(run_).size() >= rank_->count) ||
            std::chrono::steady_clock::now() > deadline) {
            return create_new(run_ / claim_file) || errno != EEXIST;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    return false;
}

bool is_live(const Path& run) {
    return std::ranges::any_of(collectors_of(run), [&](uint32_t rank) {
        const Descriptor lock(open(collector_file(run, rank).c_str(), O_RDONLY | O_CLOEXEC));
        return flock(lock.get(), LOCK_SH | LOCK_NB) != 0 &&
               (errno == EWOULDBLOCK || !read_ending(run));
    });
}

} // namespace offload::client
