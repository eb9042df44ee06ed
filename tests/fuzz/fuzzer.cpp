// usage: PARSER=NAME [SEEDS=DIRECTORY] fuzzer [LIBFUZZER_OPTIONS...]
// It first writes its own seeds to SEEDS. Without PARSER, it lists the names.
#include "server/base/error.h"
#include "server/base/hash.h"
#include "server/base/process.h"
#include "tests/fuzz/parsers.h"

#include <algorithm>
#include <fmt/core.h>
#include <random>

namespace {

using namespace offload;

fuzz::Parser chosen = nullptr;

const Path& scratch() {
    static const TemporaryDirectory directory(std::filesystem::temp_directory_path(), "fuzz-");
    return directory.path();
}

/// Gives one field of a JSON text another value. Random changes to bytes seldom achieve that.
std::string with_odd_value(std::string text, std::minstd_rand& random) {
    static const Strings values = split(R"([] {} null true 0 1 2 -1 4294967295 18446744073709551615
                                           1e300 -1e300 "" "\u001b" "\u0000" [0] [[]] [""])");
    const size_t key = text.find("\":", random() % (text.size() + 1));
    if (key == std::string::npos) {
        return text;
    }
    const size_t start = key + 2;
    size_t end = start;
    for (int depth = 0; end < text.size() && (depth > 0 || !contains(",]}", {&text[end], 1}));
         ++end) {
        depth += static_cast<int>(contains("[{", {&text[end], 1})) -
                 static_cast<int>(contains("]}", {&text[end], 1}));
    }
    return text.replace(start, end - start, values[random() % values.size()]);
}

} // namespace

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);

extern "C" [[gnu::visibility("default")]] size_t
LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
    std::minstd_rand random(seed);
    const bool is_json = chosen == fuzz::parsers().at("results") ||
                         chosen == fuzz::parsers().at("capture-descriptions");
    if (!is_json || random() % 2 == 0) {
        return LLVMFuzzerMutate(data, size, room);
    }
    const std::string changed = with_odd_value({data, data + size}, random).substr(0, room);
    std::ranges::copy(changed, data);
    return changed.size();
}

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
    const std::string name = environment_value("PARSER").value_or("");
    if (!fuzz::parsers().contains(name)) {
        for (const auto& [known, parser] : fuzz::parsers()) {
            fmt::print(name.empty() ? stdout : stderr, "{}\n", known);
        }
        if (!name.empty()) {
            fmt::print(stderr, "{} is none of these parsers\n", name);
        }
        std::exit(name.empty() ? 0 : 1);
    }
    chosen = fuzz::parsers().at(name);
    if (const std::optional<Path> corpus = environment_value("SEEDS")) {
        for (const std::string& seed : fuzz::make_seeds(name, scratch())) {
            write_file(*corpus / content_hash(seed), seed);
        }
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
    chosen({data, data + size}, scratch());
    return 0;
} catch (const Error&) {
    return 0;
}
