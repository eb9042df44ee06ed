// What a user gets from `cmake --install` and from the .deb. scripts/test-install adds a fresh
// clone.
#include "tests/support/workspace.h"

#include <future>
#include <regex>
#include <set>
#include <unistd.h>

namespace offload::test::install_test {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::IsSupersetOf;

const Path checkout = OFFLOAD_SOURCE_DIR;
const Path build = OFFLOAD_BUILD_DIR;

std::set<std::string> matches(const std::string& text, const char* pattern) {
    const std::regex expression(pattern);
    return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1), {}};
}

std::set<std::string> options_in(const std::string& text) {
    return matches(text, R"((?:^|[\s,'*){])(--?[a-z][a-z-]*))");
}

std::set<std::string> names_in(const Path& directory) {
    std::set<std::string> names;
    for (const Path& file : list_directory(directory)) {
        names.insert(file.filename());
    }
    return names;
}

std::set<std::string> shipped_helpers() {
    std::set<std::string> helpers = names_in(build / "lib/gdb-offload");
    helpers.erase("llvm-spirv-19");
    helpers.erase("unit_tests");
    return helpers;
}

class Install : public Workspace {
protected:
    Install() { start_without_cache(); }

    /// A path outside the working directory, whose files are all given to the unprivileged user.
    [[nodiscard]] Path outside(const std::string& name) const {
        return cache().parent_path() / name;
    }

    [[nodiscard]] Transcript as_user(Strings words) const {
        if (geteuid() == 0) {
            words.insert(words.begin(),
                         {"setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"});
        }
        return execute(words);
    }

    void expect_complete(const Path& prefix) const {
        for (const char* file :
             {"include/gdb-offload.h", "share/man/man1/gdb-offload.1",
              "share/bash-completion/completions/gdb-offload", "share/doc/gdb-offload/README.md",
              "share/doc/gdb-offload/docs/debugging.md"}) {
            EXPECT_TRUE(file_exists(prefix / file)) << file;
        }
        for (const fs::directory_entry& entry : fs::recursive_directory_iterator(prefix)) {
            EXPECT_FALSE(entry.is_symlink()) << entry;
            if (entry.is_regular_file() && read_file(entry).starts_with("\177ELF")) {
                const std::string dynamic = run(command({"readelf", "-d", entry.path()})).output;
                EXPECT_THAT(dynamic, HasSubstr("Dynamic section"));
                EXPECT_THAT(dynamic, Not(HasSubstr(build.string()))) << entry;
                EXPECT_THAT(matches(dynamic, R"((\[:|::|:\]))"), IsEmpty()) << entry;
            }
        }
    }

    void expect_works_for_a_user(const Path& prefix) {
        fs::copy(built("reduce"), path());
        fs::copy(built("run_kernel"), path());
        fs::create_directory(cache());
        for (const Path& parent : {outside(""), path("..")}) {
            fs::permissions(parent, fs::perms::others_exec, fs::perm_options::add);
        }
        if (geteuid() == 0) {
            ASSERT_EQ(execute({"chown", "-R", "nobody", path(), cache(), temporary()}).status, 0);
        }
        environment_["HOME"] = path();
        environment_["XDG_CACHE_HOME"] = std::nullopt;
        const Path tool = prefix / "bin/gdb-offload";
        EXPECT_THAT(as_user({tool, "--version"}).text,
                    testing::MatchesRegex("gdb-offload [0-9]+\\.[0-9]+\\.[0-9]+\n"));

        Strings words = batch_options(
            {"break " + at("reduce.cl", "keep") + " if id == 5", "run", "print mine"});
        words.insert(words.begin(), tool);
        words.emplace_back("./reduce");
        EXPECT_THAT(as_user(words).values(), ElementsAre("315"));

        EXPECT_EQ(as_user({tool, "check", "--format", "html", "--output", "report.html", "--",
                           "./run_kernel", "-g", "128", "wild", "crashes.cl"})
                      .status,
                  8);
        EXPECT_THAT(read_file(path("report.html")), HasSubstr("work-item (77,0,0)"));
    }

    [[nodiscard]] std::string help(const std::string& name) const {
        Strings words = split(name + " --help");
        words.insert(words.begin(), built("gdb-offload"));
        // `offload` would fail the test, because the list of exit statuses says "internal error".
        return run(command(words)).output;
    }

    [[nodiscard]] std::set<std::string> commands() const {
        return matches(help(""), "\n  gdb-offload ([a-z]+)");
    }

    /// What bash offers for the last of these words.
    [[nodiscard]] Strings completions(const Strings& words) const {
        Strings all{"bash", "-c",
                    R"(source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _gdb_offload
                       echo "${COMPREPLY[*]}")",
                    checkout / "scripts/completion/gdb-offload.bash", "gdb-offload"};
        all.insert(all.end(), words.begin(), words.end());
        return split(execute(all).text);
    }
};

TEST_F(Install, ATreeWorksAfterItIsMoved) {
    ASSERT_EQ(execute({"cmake", "--install", build, "--prefix", outside("first")}).status, 0);
    const Path prefix = outside("second place");
    fs::rename(outside("first"), prefix);

    EXPECT_EQ(names_in(prefix / "lib/gdb-offload"), shipped_helpers());
    EXPECT_TRUE(file_exists(prefix / "share/zsh/site-functions/_gdb-offload"));
    expect_complete(prefix);
    expect_works_for_a_user(prefix);
}

TEST_F(Install, ThePackageWorksAndNamesWhatItNeeds) {
    if (!find_program("dpkg-shlibdeps") || !find_program("file")) {
        ASSERT_FALSE(environment_value("CI")) << "CI needs dpkg-dev and file";
        GTEST_SKIP() << "making a .deb takes dpkg-dev and file";
    }
    ASSERT_EQ(
        execute({"cpack", "--config", build / "CPackConfig.cmake", "-B", outside("deb"), "-D",
                 "CPACK_PACKAGE_FILE_NAME=package", "-D", "CPACK_DEBIAN_FILE_NAME=package.deb"})
            .status,
        0);
    const Path package = outside("deb/package.deb");
    const std::string depends = execute({"dpkg-deb", "--field", package, "Depends"}).text;
    EXPECT_THAT(matches(depends, "(?:^|, )([^ ,\n]+)"),
                IsSupersetOf({"gdb", "clang-19", "lld-19", "ocl-icd-libopencl1", "libllvm19"}));
    // This machine has just built the package, so it must satisfy each of the dependencies.
    write("control", "Source: none\n\nPackage: none\nArchitecture: any\n");
    EXPECT_EQ(
        execute({"dpkg-checkbuilddeps", "-I", "-d", std::string(trim(depends)), "control"}).status,
        0);

    ASSERT_EQ(execute({"dpkg-deb", "--extract", package, outside("root")}).status, 0);
    const Path prefix = outside("root/usr");
    EXPECT_EQ(names_in(prefix / "lib/gdb-offload"), shipped_helpers());
    EXPECT_THAT(names_in(prefix / "share/zsh"), ElementsAre("vendor-completions"));
    expect_complete(prefix);
    expect_works_for_a_user(prefix);
}

/// An installed tree that has no module for the Python of the gdb under test.
class FirstUse : public Install {
protected:
    void SetUp() override {
        ASSERT_EQ(execute({"cmake", "--install", build, "--prefix", prefix_}).status, 0);
        for (const Path& file : list_directory(prefix_ / "lib/gdb-offload")) {
            if (file.filename().string().starts_with("gdb_offload.")) {
                fs::remove(file);
            }
        }
    }

    [[nodiscard]] Transcript preflight() const {
        return execute({prefix_ / "bin/gdb-offload", "preflight", "--gdb", gdb_});
    }

    const Path prefix_ = outside("a tree");
    const Path gdb_ = find_program(gdb_under_test()).value_or("");
};

TEST_F(FirstUse, TwoRunsAtOnceBuildTheModuleAndLaterOnesNeedNoCompiler) {
    const Strings options =
        batch_options({"break " + at("reduce.cl", "keep") + " if id == 5", "run", "print mine"});
    Strings words{prefix_ / "bin/gdb-offload", "--gdb", gdb_, built("reduce")};
    words.insert(words.begin() + 1, options.begin(), options.end());
    auto other = std::async(std::launch::async, [&] { return execute(words); });
    for (const Transcript& run : {execute(words), other.get()}) {
        EXPECT_THAT(run.text, HasSubstr("building the plugin's module for Python 3."));
        EXPECT_THAT(run.values(), ElementsAre("315"));
    }
    environment_["PATH"] = path();
    const Outcome later =
        run(command({gdb_, "-nx", "-batch", "-x", prefix_ / "lib/gdb-offload/gdb-offload.py", "-ex",
                     "help offload"}));
    EXPECT_THAT(later.output, HasSubstr("Commands for offloaded kernels"));
    EXPECT_THAT(later.errors, Not(HasSubstr("gdb-offload:")));
}

TEST_F(FirstUse, PreflightSaysWhyTheModuleCannotBeBuilt) {
    write("file", "");
    environment_["GDB_OFFLOAD_CACHE"] = path("file/cache");
    const Transcript no_cache = preflight();
    EXPECT_EQ(no_cache.status, 1);
    EXPECT_THAT(no_cache.text, HasSubstr("set GDB_OFFLOAD_CACHE"));

    environment_["GDB_OFFLOAD_CACHE"] = cache();
    fs::remove(prefix_ / "lib/gdb-offload/module-source/gdb-plugin/gdb/breakpoints.cpp");
    EXPECT_THAT(preflight().text, HasSubstr("see the compiler's errors in " + cache().string()));

    fs::create_symlink("/bin/sh", path("sh"));
    environment_["PATH"] = path();
    EXPECT_THAT(preflight().text, HasSubstr("needs a C++ compiler"));
}

TEST_F(Install, TheManPageAndZshKnowEveryCommandAndOption) {
    const std::string manual = replace_all(read_file(checkout / "docs/gdb-offload.1"), "\\-", "-");
    const std::string zsh = read_file(checkout / "scripts/completion/_gdb-offload");
    std::set<std::string> options = options_in(help(""));
    ASSERT_THAT(commands(), Contains("check"));
    for (const std::string& name : commands()) {
        EXPECT_THAT(manual, HasSubstr("\n.B " + name + "\n"));
        EXPECT_THAT(zsh, HasSubstr("\n  " + name + ")\n"));
        options.merge(options_in(help(name)));
    }
    ASSERT_THAT(options, IsSupersetOf({"--baseline", "-batch"}));
    EXPECT_THAT(options_in(manual), IsSupersetOf(options));
    EXPECT_THAT(options_in(zsh), IsSupersetOf(options));
}

TEST_F(Install, BashOffersEachCommandsOptions) {
    std::set<std::string> names = commands();
    EXPECT_THAT(completions({""}), IsSupersetOf(names));
    names.insert("");
    for (const std::string& name : names) {
        const Strings offered = completions(split(name + " -"));
        for (const std::string& option : options_in(help(name))) {
            EXPECT_TRUE(option == "-h" || contains(offered, option))
                << "bash's completion of `gdb-offload " << name << "` lacks " << option;
        }
    }
}

TEST_F(Install, BashOffersValuesAndLeavesTheProgramsArgumentsAlone) {
    EXPECT_THAT(completions({"--device", "g"}), ElementsAre("gpu"));
    EXPECT_THAT(completions({"check", "--format", "=", "s"}), ElementsAre("sarif"));
    EXPECT_THAT(completions({"access", "--format", "s"}), IsEmpty());
    EXPECT_THAT(completions({"control", "--result-dir", "r", "st"}), ElementsAre("status", "stop"));
    EXPECT_THAT(completions({"check", "--select", "k.cl", ":", "9", "--ke"}),
                ElementsAre("--kernel"));
    EXPECT_THAT(completions({"check", "--", "./app", "reduce."}), ElementsAre("reduce.cl"));
    EXPECT_THAT(completions({"./app", "--dev"}), IsEmpty());
}

} // namespace
} // namespace offload::test::install_test
