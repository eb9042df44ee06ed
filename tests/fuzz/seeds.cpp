#include "client/results/directory.h"
#include "server/results/process_log.h"
#include "tests/fuzz/captures.h"
#include "tests/fuzz/parsers.h"

namespace offload::fuzz {

namespace {

const Location location{.place = {"/src/k.cl", 2, "sum"},
                        .role = "write",
                        .kernel = "sum",
                        .work_item = {{1, 0, 0}},
                        .callers = {{"/src/main.c", 7, "main"}},
                        .context = {"int i = 0;", "x[i] = 1;"},
                        .context_line = 1};
const Finding finding{.kind = FindingKind::data_race,
                      .kernel = "sum",
                      .locations = {location, location},
                      .buffer = BufferFacts{"x", 64, 4, 1}};

Strings message_seeds() {
    const Recipe recipe{.units = {{.text = "text", .headers = {{"a.h", "text"}}}}};
    Manifest manifest;
    manifest.kernels.emplace_back().parameters.emplace_back();
    manifest.sites.emplace_back();
    manifest.variables.emplace_back();
    manifest.accesses.emplace_back();
    return {'\0' + encode(Request(CompileRequest{recipe})),
            '\0' + encode(Request(LocateRequest{{{"app", 1}}})),
            '\1' + encode(Notice(FindingMade{finding})),
            '\1' + encode(Notice(ProgramBuilt{})),
            '\2' + encode(Analysis{.stop_at = {finding}}),
            '\3' + encode(CompileReply{.manifest = manifest}),
            '\4' + encode(CompileJob{recipe}),
            '\5' + encode(CachedModule{manifest}),
            '\6' + encode(LocateReply{{{location.place, "app"}}})};
}

/// An entry point, two constants with their ids, and a function that is not to be optimised.
std::string spirv_module() {
    const std::vector<uint32_t> words{
        0x07230203, 0x10000, 0, 100, 0, 0x2000f, 6, 0x40047, 10,      1, 2, 0x40047, 11, 1,
        1,          0x40032, 2, 10,  5, 0x30031, 3, 11,      0x50036, 1, 2, 0x10006, 3,  0x10038};
    return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t)};
}

std::string run(bool traces, const Path& scratch) {
    const TemporaryDirectory folder(scratch, "seed-");
    client::write_run(folder.path(), {.command = {"app", "\xff"}, .traces = traces}, {});
    client::write_ending(folder.path(), std::nullopt, {true, "failed", false, {"a note"}});
    ProcessLogWriter writer(folder.path(), "app", true);
    writer.counters().checked = 1;
    writer.add(finding);
    writer.add(Skipped{"other", "a reason"});
    writer.add_note("a note");
    writer.add(Pattern{.location = location,
                       .bytes = 4,
                       .buffer = "x",
                       .measures = {.fetched = 128,
                                    .used = 8,
                                    .wasted = 120,
                                    .across_items = {{0, 0, 1, 0}, {{{64, 1}}}},
                                    .sample = {2, 120, {0, 64}}}});
    Path log = find_process_logs(folder.path()).at(0);
    Strings parts;
    for (const Path name : result_files) {
        const bool of_process = name.stem() == "process-1";
        parts.push_back(
            read_file(of_process ? log.replace_extension(name.extension()) : folder.path() / name));
    }
    parts.back().erase(parts.back().find_last_not_of('\0') + 1);
    return join(parts, divider);
}

} // namespace

Strings make_seeds(const std::string& parser, const Path& scratch) {
    if (parser == "results") {
        return {run(false, scratch), run(true, scratch)};
    }
    if (parser.starts_with("capture")) {
        return {seed_for_captures(parser != "captures", scratch)};
    }
    if (parser == "spirv") {
        return {spirv_module()};
    }
    return parser == "messages" ? message_seeds() : Strings();
}

} // namespace offload::fuzz
