// Replaces the C library's functions that start a program, so that each passes the follower on to
// the child.
#include "client/follower/follower.h"
#include "server/contracts/escapes.h"

#include <alloca.h>
#include <cstdarg>
#include <cstdlib>
#include <elf.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>

namespace offload::follower {

namespace {

using PathText = std::array<char, PATH_MAX>;
using List = char* const*;

enum class Target : uint8_t {
    ordinary,        ///< The system's dynamic loader starts it, or it does not exist.
    ignores_preload, ///< The program is static or set-user-ID, so it never loads the follower.
    /// The program is 32-bit or uses musl, so its loader would complain about the follower.
    foreign,
};

Target kind_of_elf(int file, const Elf64_Ehdr& header) {
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_X86_64) {
        return Target::foreign;
    }
    for (size_t index = 0; index < header.e_phnum; ++index) {
        Elf64_Phdr segment{};
        std::array<char, 256> loader{};
        if (pread(file, &segment, sizeof segment,
                  static_cast<off_t>(header.e_phoff + (index * sizeof segment))) > 0 &&
            segment.p_type == PT_INTERP &&
            pread(file, loader.data(), loader.size() - 1, static_cast<off_t>(segment.p_offset)) >
                0) {
            return std::strstr(loader.data(), "ld-linux") != nullptr ? Target::ordinary
                                                                     : Target::foreign;
        }
    }
    return Target::ignores_preload;
}

Target kind_of(const char* path, int directory = AT_FDCWD, bool may_be_script = true) {
    struct stat status{};
    if (fstatat(directory, path, &status, 0) != 0 || !S_ISREG(status.st_mode)) {
        return Target::ordinary;
    }
    if ((status.st_mode & (S_ISUID | S_ISGID)) != 0) {
        return Target::ignores_preload;
    }
    const int file = openat(directory, path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return Target::ordinary;
    }
    Target target = Target::ordinary;
    std::array<char, 256> start{};
    const ssize_t size = read(file, start.data(), start.size() - 1);
    if (size > 0 && std::memcmp(start.data(), ELFMAG, SELFMAG) == 0) {
        Elf64_Ehdr header{};
        std::memcpy(&header, start.data(), sizeof header);
        target = kind_of_elf(file, header);
    } else if (may_be_script && std::memcmp(start.data(), "#!", 2) == 0) {
        char* interpreter = &start[2] + std::strspn(&start[2], " \t");
        interpreter[std::strcspn(interpreter, " \t\n")] = '\0';
        target = kind_of(interpreter, AT_FDCWD, false);
    }
    close(file);
    return target;
}

/// Looks the name up as `execvp` will.
Target kind_on_path(const char* name) {
    const char* folders = find_value(environ, "PATH");
    folders = folders != nullptr ? folders : "/bin:/usr/bin";
    while (std::strchr(name, '/') == nullptr && *folders != '\0') {
        const auto length = static_cast<int>(std::strcspn(folders, ":"));
        PathText path;
        if (std::snprintf(path.data(), path.size(), "%.*s%s%s", length, folders,
                          length > 0 ? "/" : "", name) < PATH_MAX &&
            access(path.data(), X_OK) == 0) {
            return kind_of(path.data());
        }
        folders += length + (folders[length] == ':' ? 1 : 0);
    }
    return kind_of(name);
}

Target kind_of_descriptor(int descriptor) {
    std::array<char, 32> path{};
    std::snprintf(path.data(), path.size(), "/proc/self/fd/%d", descriptor);
    return kind_of(path.data());
}

bool carries_follower(List environment) {
    return value_has(environment, "LD_PRELOAD", own_path()) &&
           value_has(environment, "ASAN_OPTIONS", sanitizer_option) &&
           (find_value(environment, escapes::run_variable) != nullptr ||
            find_value(environment, added_variable) != nullptr);
}

/// The follower's file may be unreachable, for example after a `chroot`.
bool can_follow() {
    return *run_folder() != '\0' && access(own_path(), R_OK) == 0;
}

/// Writes "NAME=OLD:ADDITION" at `text`, and returns where the next setting can go.
char* extend(char* text, List environment, const char* name, const char* addition) {
    text = stpcpy(stpcpy(text, name), "=");
    if (const char* old = find_value(environment, name)) {
        text = stpcpy(stpcpy(text, old), ":");
    }
    return stpcpy(text, addition) + 1;
}

/// Cuts the follower out of a setting of LD_PRELOAD.
void cut_follower(char* setting) {
    if (char* own = std::strstr(setting, own_path())) {
        const char* rest = own + std::strlen(own_path());
        std::memmove(own[-1] == ':' ? own - 1 : own, rest, std::strlen(rest) + 1);
    }
}

/// Calls `start` with a copy of the environment. The follower is added if the target can load it,
/// and removed if the target would complain about it.
template <typename Start> int with_follower(Target target, List environment, Start start) {
    const bool fits = target != Target::foreign && can_follow();
    const bool adds = fits && target == Target::ordinary && !carries_follower(environment);
    const bool cuts =
        !fits && *own_path() != '\0' && value_has(environment, "LD_PRELOAD", own_path());
    if (!adds && !cuts) {
        return start(environment);
    }
    const auto is_replaced = [&](char* setting) {
        return value_in(setting, "LD_PRELOAD") != nullptr ||
               (adds && value_in(setting, "ASAN_OPTIONS") != nullptr);
    };
    size_t count = 0;
    size_t bytes = std::strlen(own_path()) + std::strlen(run_folder()) + 128;
    for (; environment != nullptr && environment[count] != nullptr; ++count) {
        bytes += is_replaced(environment[count]) ? std::strlen(environment[count]) : 0;
    }
    auto** changed = static_cast<char**>(alloca((count + 4) * sizeof(char*)));
    auto* text = static_cast<char*>(alloca(bytes));
    char** end = changed;
    for (size_t index = 0; index < count; ++index) {
        if (!is_replaced(environment[index])) {
            *end++ = environment[index];
        }
    }
    if (adds) {
        text = extend(*end++ = text, environment, "LD_PRELOAD", own_path());
        text = extend(*end++ = text, environment, "ASAN_OPTIONS", sanitizer_option);
        extend(*end++ = text, nullptr, added_variable, run_folder());
    } else {
        stpcpy(stpcpy(text, "LD_PRELOAD="), find_value(environment, "LD_PRELOAD"));
        cut_follower(*end++ = text);
    }
    *end = nullptr;
    return start(changed);
}

/// Writes a word in single quotes, and returns its end.
char* quote(char* text, const char* word) {
    *text++ = '\'';
    for (; *word != '\0'; ++word) {
        if (*word == '\'') {
            text = stpcpy(text, "'\\'");
        }
        *text++ = *word;
    }
    return stpcpy(text, "'");
}

/// `system` and `popen` take no environment. If the program has removed the follower from its own,
/// we wrap the command in one that sets the variables again.
template <typename Start> auto in_followed_shell(const char* command, Start start) {
    if (command == nullptr || carries_follower(environ) || !can_follow()) {
        return start(command);
    }
    decltype(start(command)) result{};
    with_follower(Target::ordinary, environ, [&](List changed) {
        size_t bytes = std::strlen(command) + 64;
        List end = changed;
        while (*end != nullptr) {
            ++end;
        }
        const List added = end - 3;
        for (List setting = added; setting != end; ++setting) {
            bytes += std::strlen(*setting);
        }
        // Quoting makes a text at most four times as long.
        auto* whole = static_cast<char*>(std::malloc(4 * bytes));
        if (char* text = whole) {
            text = stpcpy(text, "export");
            for (List setting = added; setting != end; ++setting) {
                text = quote(stpcpy(text, " "), *setting);
            }
            stpcpy(quote(stpcpy(text, "; exec /bin/sh -c "), command), " sh");
        }
        result = start(whole != nullptr ? whole : command);
        std::free(whole);
        return 0;
    });
    return result;
}

/// Collects the variadic arguments of the `execl` functions in an array, and leaves `rest` pointing
/// after them.
template <typename Start> int with_arguments(const char* first, va_list& rest, Start start) {
    va_list counting;
    va_copy(counting, rest);
    size_t count = 1;
    for (const char* word = first; word != nullptr; word = va_arg(counting, const char*)) {
        ++count;
    }
    va_end(counting);
    auto** words = static_cast<char**>(alloca(count * sizeof(char*)));
    words[0] = const_cast<char*>(first);
    for (size_t index = 1; index < count; ++index) {
        words[index] = va_arg(rest, char*);
    }
    const int result = start(words);
    va_end(rest);
    return result;
}

/// The C library's own functions. They are looked up at start-up, because `dlsym` takes a lock that
/// a forked child may never get.
struct NextFunctions {
    decltype(::execve)* execve = next_function<decltype(::execve)>("execve");
    decltype(::execvpe)* execvpe = next_function<decltype(::execvpe)>("execvpe");
    decltype(::fexecve)* fexecve = next_function<decltype(::fexecve)>("fexecve");
    decltype(::execveat)* execveat = next_function<decltype(::execveat)>("execveat");
    decltype(::posix_spawn)* spawn = next_function<decltype(::posix_spawn)>("posix_spawn");
    decltype(::posix_spawnp)* spawnp = next_function<decltype(::posix_spawnp)>("posix_spawnp");
};
const NextFunctions found_at_start;

/// Another library's constructor may start a program before the follower's has run.
NextFunctions next() {
    return found_at_start.execve != nullptr ? found_at_start : NextFunctions();
}

int execute(const char* path, List words, List environment) {
    return with_follower(kind_of(path), environment,
                         [&](List changed) { return next().execve(path, words, changed); });
}

int execute_on_path(const char* name, List words, List environment) {
    return with_follower(kind_on_path(name), environment,
                         [&](List changed) { return next().execvpe(name, words, changed); });
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved.
#pragma GCC visibility push(default)
extern "C" {

int execve(const char* path, List words, List environment) noexcept {
    return execute(path, words, environment);
}

int execv(const char* path, List words) noexcept {
    return execute(path, words, environ);
}

int execvpe(const char* name, List words, List environment) noexcept {
    return execute_on_path(name, words, environment);
}

int execvp(const char* name, List words) noexcept {
    return execute_on_path(name, words, environ);
}

int execl(const char* path, const char* first, ...) noexcept {
    va_list rest;
    va_start(rest, first);
    return with_arguments(first, rest, [&](List words) { return execute(path, words, environ); });
}

int execle(const char* path, const char* first, ...) noexcept {
    va_list rest;
    va_start(rest, first);
    return with_arguments(first, rest,
                          [&](List words) { return execute(path, words, va_arg(rest, List)); });
}

int execlp(const char* name, const char* first, ...) noexcept {
    va_list rest;
    va_start(rest, first);
    return with_arguments(first, rest,
                          [&](List words) { return execute_on_path(name, words, environ); });
}

int fexecve(int file, List words, List environment) noexcept {
    return with_follower(kind_of_descriptor(file), environment,
                         [&](List changed) { return next().fexecve(file, words, changed); });
}

int execveat(int directory, const char* path, List words, List environment, int flags) noexcept {
    return with_follower(
        *path == '\0' ? kind_of_descriptor(directory) : kind_of(path, directory), environment,
        [&](List changed) { return next().execveat(directory, path, words, changed, flags); });
}

int posix_spawn(pid_t* child, const char* path, const posix_spawn_file_actions_t* actions,
                const posix_spawnattr_t* attributes, List words, List environment) {
    return with_follower(kind_of(path), environment, [&](List changed) {
        return next().spawn(child, path, actions, attributes, words, changed);
    });
}

int posix_spawnp(pid_t* child, const char* name, const posix_spawn_file_actions_t* actions,
                 const posix_spawnattr_t* attributes, List words, List environment) {
    return with_follower(kind_on_path(name), environment, [&](List changed) {
        return next().spawnp(child, name, actions, attributes, words, changed);
    });
}

int system(const char* command) {
    return in_followed_shell(command, next_function<int(const char*)>("system"));
}

FILE* popen(const char* command, const char* mode) {
    return in_followed_shell(command, [&](const char* changed) {
        return next_function<FILE*(const char*, const char*)>("popen")(changed, mode);
    });
}

} // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

} // namespace offload::follower
