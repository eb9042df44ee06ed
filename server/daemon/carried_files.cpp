#include "server/daemon/carried_files.h"

#include "server/base/error.h"
#include "server/capture/draft.h"
#include "server/contracts/locations.h"
#include "server/contracts/size_limits.h"

#include <algorithm>

namespace offload::server {

namespace {

/// A #line directive or debug info may name anything, such as /dev/stdin.
std::optional<std::string> read_source_file(const Path& file) {
    std::error_code error;
    return std::filesystem::file_size(file, error) <= max_source_bytes && !error
               ? try_read_file(file)
               : std::nullopt;
}

} // namespace

void keep_for_capture(const Path& run_directory, const CompileJob& job, const CompileReply& reply) {
    const Path kept = run_directory / run_file::programs / Path(reply.module).filename();
    if (!file_exists(kept.parent_path()) || file_exists(kept)) {
        return;
    }
    Recipe recipe = job.recipe;
    if (!recipe.carried) {
        recipe.carried = {.sources = reply.sources,
                          .generated = job.generated_files,
                          .include_directories = job.include_directories};
    }
    for (const Strings* files : {&reply.sources, &reply.manifest.includes, &reply.manifest.files}) {
        for (const std::string& file : *files) {
            const bool is_copy = std::ranges::any_of(
                job.copies, [&](const auto& copy) { return copy.second == file; });
            // Each kernel in generated text gets a further name for it, which a replay makes anew.
            const bool is_other_name =
                files == &reply.manifest.files &&
                std::ranges::any_of(job.generated_files, [&](const Path& saved) {
                    return saved.parent_path().lexically_normal() == Path(file).parent_path();
                });
            const Path path = Path(recipe.directory) / file;
            if (auto text = is_copy || is_other_name ? std::nullopt : read_source_file(path)) {
                recipe.carried->texts.try_emplace(path.lexically_normal(), std::move(*text));
            }
        }
    }
    try {
        write_file(kept, encode(recipe));
    } catch (const Error&) { // NOLINT(bugprone-empty-catch): a capture says what is missing.
    }
}

void unpack_carried_files(CompileJob& job, CompileReply& reply, const Cache& cache) {
    const CarriedFiles& carried = *job.recipe.carried;
    for (const auto& [original, text] : carried.texts) {
        // The server writes beside generated text, so that must be in this machine's cache.
        const bool is_generated =
            std::ranges::any_of(carried.generated, [&path = original](const Path& file) {
                return file.lexically_normal() == path;
            });
        if (is_generated) {
            job.copies[original] =
                cache.save_source(capture::harmless_name(Path(original).filename().native()), text);
            job.generated_files.push_back(job.copies[original]);
        } else if (read_source_file(original) != text) {
            // The copy keeps two names of its path, so that `break src/k.cl:9` finds it.
            const Path path = original;
            const Path name = Path(capture::harmless_name(path.parent_path().filename().native())) /
                              capture::harmless_name(path.filename().native());
            job.copies[original] = cache.save_source(name, text);
        }
    }
    for (const std::string& source : carried.sources) {
        const auto copy = job.copies.find(Path(source).lexically_normal());
        reply.sources.push_back(copy != job.copies.end() ? copy->second : source);
    }
    job.include_directories = carried.include_directories;
}

} // namespace offload::server
