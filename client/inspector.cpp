#include "client/inspector.h"

#include "server/base/error.h"

#include <map>

namespace offload::client {

namespace {

const std::map<std::string, std::string>& counterparts() {
    static const std::map<std::string, std::string> all{{"-collect", "--checks"},
                                                        {"--collect", "--checks"},
                                                        {"-knob", "--device"},
                                                        {"--knob", "--device"},
                                                        {"-result-dir", "--result-dir"},
                                                        {"-r", "--result-dir"},
                                                        {"-suppression-file", "--suppressions"},
                                                        {"-baseline-result", "--baseline"}};
    return all;
}

std::string translate_value(const std::string& option, const std::string& value) {
    if (option == "--checks") {
        if (!contains(split("mi1 mi2 mi3 ti1 ti2 ti3"), value)) {
            throw Error("-collect takes mi1, mi2, mi3, ti1, ti2 or ti3, not " + shell_quote(value));
        }
        return value[0] == 'm' ? "memory" : "races";
    }
    if (option == "--device" && value != "offload-target=cpu" &&
        value != "offload-target=default") {
        throw Error("the only knob is offload-target=cpu; " + shell_quote(value) +
                    " has no counterpart");
    }
    if (option == "--device") {
        return value.ends_with("cpu") ? "cpu" : "auto";
    }
    return value;
}

} // namespace

bool is_inspector_option(const std::string& word) {
    return counterparts().contains(word.substr(0, word.find('=')));
}

Strings translate_inspector_options(const Strings& words) {
    Strings translated;
    auto word = words.begin();
    for (; word != words.end() && word->starts_with('-') && *word != "--"; ++word) {
        const size_t equals = word->find('=');
        const bool value_follows =
            equals == std::string::npos && word + 1 != words.end() &&
            !contains(split("--no-pose --openmp --start-paused --help -h"), *word);
        if (!is_inspector_option(*word)) {
            translated.push_back(*word);
            if (value_follows) {
                translated.push_back(*++word);
            }
            continue;
        }
        if (equals == std::string::npos && !value_follows) {
            throw Error(*word + " needs a value; see gdb-offload check --help");
        }
        const std::string option = counterparts().at(word->substr(0, equals));
        translated.insert(
            translated.end(),
            {option, translate_value(option, value_follows ? *++word : word->substr(equals + 1))});
    }
    translated.insert(translated.end(), word, words.end());
    return translated;
}

} // namespace offload::client
