#include "server/results/process_log.h"

#include "server/base/error.h"
#include "server/base/rank.h"
#include "server/contracts/json.h"

#include <bit>
#include <chrono>
#include <climits>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

namespace offload {

namespace {

constexpr const char* prefix = "process-";
constexpr const char* extension = ".jsonl";

const char* stored_name(NoteKind kind) {
    return std::array{"remark", "incomplete", "cause", "likely_cause"}.at(
        static_cast<size_t>(kind));
}

Path counters_path(Path log) {
    return log.replace_extension(".counters");
}

Path measures_path(Path log) {
    return log.replace_extension(".measures");
}

struct StoredMeasures {
    Measures measures;
    uint64_t checksum = 0;

    /// FNV-1a, applied to 64-bit words instead of bytes.
    [[nodiscard]] uint64_t computed_checksum() const {
        uint64_t sum = 0xcbf29ce484222325;
        for (const uint64_t word :
             std::bit_cast<std::array<uint64_t, sizeof measures / sizeof(uint64_t)>>(measures)) {
            sum = (sum ^ word) * 0x100000001b3;
        }
        return sum;
    }
};

Measures measures_at(std::string_view file, size_t slot) {
    StoredMeasures stored;
    if (slot < file.size() / sizeof stored) {
        file.copy(reinterpret_cast<char*>(&stored), sizeof stored, slot * sizeof stored);
    }
    return stored.checksum == stored.computed_checksum() ? stored.measures
                                                         : throw Error("damaged measures");
}

/// The names sort by time, and are unique even among machines that share the directory.
std::string new_log_name() {
    std::array<char, HOST_NAME_MAX + 1> host{};
    gethostname(host.data(), host.size() - 1);
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    return prefix + std::to_string(now.count()) + "-" + replace_all(host.data(), "/", "_") + "-" +
           std::to_string(getpid()) + extension;
}

Descriptor create(const Path& path, int flags) {
    Descriptor file(open(path.c_str(), flags | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!file) {
        throw_errno("cannot create " + path.string());
    }
    return file;
}

/// A write that starts at or beyond this offset would end the program with SIGXFSZ.
uint64_t file_size_limit() {
    static const uint64_t bytes = [] {
        rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
        getrlimit(RLIMIT_FSIZE, &limit);
        return limit.rlim_cur;
    }();
    return bytes;
}

void read_record(const Json& record, bool has_counters, std::string_view measures,
                 ProcessLog& log) {
    const auto tally = [&] {
        const size_t index = record.at("tally");
        const bool kept = has_counters && index < Counters::max_tallies;
        return kept ? std::max<uint64_t>(log.counters.tallies.at(index), 1) : 1;
    };
    if (record.contains("finding")) {
        Finding finding = record.at("finding");
        finding.count = tally();
        log.findings.push_back(std::move(finding));
    } else if (record.contains("skipped")) {
        log.skipped.push_back({record.at("skipped"), record.at("reason"), tally()});
    } else if (record.contains("on_device")) {
        log.placements.push_back(
            {record.at("on_device"), record.at("kernel"), record.at("reason"), tally()});
    } else if (record.contains("pattern")) {
        Pattern pattern = pattern_from(record.at("pattern"));
        pattern.measures = measures_at(measures, record.at("slot"));
        log.patterns.push_back(std::move(pattern));
    } else if (record.contains("note")) {
        // Older logs have no kind.
        const std::string kind = record.value("kind", "");
        (record.value("incomplete", false) ? log.damage : log.notes).push_back(record.at("note"));
        if (kind == stored_name(NoteKind::cause)) {
            log.causes.push_back(record.at("note"));
        } else if (kind == stored_name(NoteKind::likely_cause)) {
            log.likely_causes.push_back(record.at("note"));
        }
    } else {
        log.program = record.at("program");
        log.analysed = record.at("analysed");
        if (record.contains("rank")) {
            log.rank = record.at("rank").get<uint32_t>();
        }
    }
}

} // namespace

ProcessLogWriter::ProcessLogWriter(const Path& directory, const std::string& program,
                                   bool analysed) {
    Descriptor counters;
    if (!directory.empty()) {
        path_ = directory / new_log_name();
        file_ = create(path_, O_WRONLY | O_APPEND);
        counters = create(counters_path(path_), O_RDWR);
        // The file gets its disk space now. Otherwise a full disk would raise SIGBUS when we first
        // write to the mapping.
        if (!write_all(counters.get(), std::string(sizeof(Counters), '\0'))) {
            throw_errno("cannot write to " + directory.string());
        }
    }
    void* memory = mmap(nullptr, sizeof(Counters), PROT_READ | PROT_WRITE,
                        counters ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS, counters.get(), 0);
    if (memory == MAP_FAILED) {
        throw_errno("cannot map a file in " + directory.string());
    }
    counters_ = new (memory) Counters;
    Json header{{"schema", result_format}, {"program", program}, {"analysed", analysed}};
    if (const std::optional<Rank> rank = own_rank()) {
        header["rank"] = rank->number;
    }
    append(json_text(header));
}

ProcessLogWriter::~ProcessLogWriter() {
    munmap(counters_, sizeof(Counters));
}

void ProcessLogWriter::append(const std::string& line) {
    // A failed write may leave half a line, so the next record starts on a new line.
    torn_ = file_ && !write_all(file_.get(), torn_ ? "\n" + line : line);
    counters_->lost += torn_ ? 1 : 0;
}

uint64_t& ProcessLogWriter::append_tallied(const std::string& line) {
    uint64_t& tally = tallies_ < Counters::max_tallies ? counters_->tallies[tallies_] : untallied_;
    ++tallies_;
    tally = 1;
    append(line);
    return tally;
}

uint64_t& ProcessLogWriter::add(const Finding& finding) {
    return append_tallied(json_text({{"finding", finding}, {"tally", tallies_}}));
}

uint64_t& ProcessLogWriter::add(const Skipped& skipped) {
    return append_tallied(
        json_text({{"skipped", skipped.kernel}, {"reason", skipped.reason}, {"tally", tallies_}}));
}

uint64_t& ProcessLogWriter::add(const Placement& placement) {
    return append_tallied(json_text({{"on_device", placement.on_device},
                                     {"kernel", placement.kernel},
                                     {"reason", placement.reason},
                                     {"tally", tallies_}}));
}

void ProcessLogWriter::add_note(const std::string& text, NoteKind kind) {
    // Older releases read only "incomplete".
    append(json_text({{"note", text},
                      {"kind", stored_name(kind)},
                      {"incomplete", kind == NoteKind::incomplete}}));
}

size_t ProcessLogWriter::add(const Pattern& pattern) {
    if (file_ && !measures_) {
        measures_ =
            Descriptor(open(measures_path(path_).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
    }
    update(patterns_, pattern.measures);
    append(json_text({{"pattern", description_of(pattern)}, {"slot", patterns_}}));
    return patterns_++;
}

void ProcessLogWriter::update(size_t slot, const Measures& measures) {
    StoredMeasures stored{measures};
    stored.checksum = stored.computed_checksum();
    const size_t offset = slot * sizeof stored;
    if (file_ &&
        (offset >= file_size_limit() || pwrite(measures_.get(), &stored, sizeof stored,
                                               static_cast<off_t>(offset)) != sizeof stored)) {
        ++counters_->lost;
    }
}

std::vector<Path> find_process_logs(const Path& directory) {
    std::vector<Path> logs = list_directory(directory);
    std::erase_if(logs, [](const Path& file) {
        return !file.filename().string().starts_with(prefix) || file.extension() != extension;
    });
    return logs;
}

std::optional<Counters> read_counters(const Path& log) {
    const std::string bytes = try_read_file(counters_path(log)).value_or("");
    Counters counters;
    if (bytes.size() != sizeof counters) {
        return std::nullopt;
    }
    bytes.copy(reinterpret_cast<char*>(&counters), sizeof counters);
    return counters.format == result_format ? std::optional(counters) : std::nullopt;
}

ProcessLog read_process_log(const Path& path) {
    ProcessLog log;
    const std::optional<Counters> counters = read_counters(path);
    log.counters = counters.value_or(Counters{});
    if (!counters) {
        log.damage.push_back(counters_path(path).string() +
                             " is missing or damaged, so its counts are lost");
    }
    const Strings lines = split(try_read_file(path).value_or(""), "\n");
    const std::string measures = try_read_file(measures_path(path)).value_or("");
    uint64_t unreadable = 0;
    for (const std::string& line : lines) {
        const Json record = parse_record(line);
        if (record.contains("schema") && record.at("schema").is_number() &&
            record.at("schema") > result_format) {
            throw Error(path.string() +
                        " was written by a newer gdb-offload; read it with that one");
        }
        try {
            read_record(record, counters.has_value(), measures, log);
        } catch (const std::exception&) {
            ++unreadable;
        }
    }
    if (unreadable > 0 || lines.empty()) {
        log.damage.push_back(path.string() +
                             (lines.empty() ? " is empty or unreadable"
                                            : " has " + count_of(unreadable, "damaged line")));
    }
    return log;
}

} // namespace offload
