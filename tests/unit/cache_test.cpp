#include "server/daemon/cache.h"

#include <gtest/gtest.h>

namespace offload::server {
namespace {

namespace fs = std::filesystem;

class ModuleCache : public testing::Test {
protected:
    ModuleCache() { write_file(header_, "one"); }

    TemporaryDirectory root_{"/tmp", "offload-test-"};
    Path header_ = root_.path() / "header.h";
    Cache cache_{root_.path()};
};

TEST_F(ModuleCache, AModuleLastsUntilOneOfItsFilesChanges) {
    const Path first = cache_.add_module("key", "code", {.function_count = 3}, {header_}).path;
    EXPECT_EQ(cache_.find_module("key").value_or(Cache::Module{}).manifest.function_count, 3U);
    write_file(header_, "two");
    EXPECT_FALSE(cache_.find_module("key"));
    EXPECT_NE(cache_.add_module("key", "new code", {}, {header_}).path, first);
}

TEST_F(ModuleCache, DamageIsAMiss) {
    write_file(cache_.add_module("key", "code", {}, {}).path, "cod");
    EXPECT_FALSE(cache_.find_module("key"));
    write_file(root_.path() / "modules/key", "rubbish");
    EXPECT_FALSE(cache_.find_module("key"));
}

TEST_F(ModuleCache, NoChangedByteOfAnIndexGoesUnnoticed) {
    static_cast<void>(cache_.add_module("key", "code", {.function_count = 3}, {}));
    const Path index = root_.path() / "modules/key";
    const std::string whole = read_file(index);
    for (size_t at = 0; at < whole.size(); ++at) {
        std::string damaged = whole;
        damaged[at] ^= 1;
        write_file(index, damaged);
        EXPECT_FALSE(cache_.find_module("key")) << at;
    }
}

TEST_F(ModuleCache, RecipesOfEarlierReleasesAreRead) {
    cache_.remember("binary", {});
    write_file(list_directory(root_.path() / "binaries").at(0), encode(Recipe{.directory = "old"}));
    EXPECT_EQ(cache_.recall("binary").value_or(Cache::Remembered{}).recipe.directory, "old");
}

TEST_F(ModuleCache, WhatCannotBeWrittenGoesToTheSpare) {
    const Cache cache(header_, root_.path() / "spare");
    EXPECT_EQ(read_file(cache.add_module("key", "code", {}, {}).path), "code");
    EXPECT_TRUE(cache.find_module("key"));
    EXPECT_EQ(read_file(cache.save_source("k.cl", "text")), "text");
    cache.remember("binary", {});
    EXPECT_TRUE(cache.recall("binary"));
}

TEST_F(ModuleCache, OnlyOldModulesArePruned) {
    const Path old = cache_.add_module("old", "a", {}, {}).path;
    const Path fresh = cache_.add_module("fresh", "b", {}, {}).path;
    fs::last_write_time(old, fs::file_time_type::clock::now() - std::chrono::days(31));
    cache_.prune();
    EXPECT_FALSE(file_exists(old));
    EXPECT_TRUE(file_exists(fresh));
}

TEST_F(ModuleCache, IsPrunedOnceADay) {
    const Path old = cache_.add_module("old", "a", {}, {}).path;
    cache_.prune();
    const auto now = fs::file_time_type::clock::now();
    fs::last_write_time(old, now - std::chrono::days(31));
    cache_.prune();
    EXPECT_TRUE(file_exists(old));
    fs::last_write_time(old.parent_path() / "../pruned", now - std::chrono::hours(25));
    cache_.prune();
    EXPECT_FALSE(file_exists(old));
}

} // namespace
} // namespace offload::server
