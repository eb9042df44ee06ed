#include "server/capture/edit.h"
#include "server/capture/pointers.h"
#include "server/contracts/check_interface.h"
#include "server/contracts/messages.h"
#include "server/engine/memory/shadow.h"
#include "tests/fuzz/captures.h"

#include <gmock/gmock.h>

#include <csignal>
#include <sys/resource.h>

namespace offload::capture {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

class CaptureFile : public testing::Test {
protected:
    CaptureFile() { fuzz::write_sample_capture(path_); }

    /// What the command would say about a file with these bytes; empty if it takes it.
    [[nodiscard]] std::string refusal_of(const std::string& bytes) const try {
        write_file(path_, bytes);
        Reader(path_).verify();
        return {};
    } catch (const Error& error) {
        return error.what();
    }

    [[nodiscard]] std::string refusal_of_edit(const std::string& from, const std::string& to) const
        try {
        const std::string description = fuzz::seed_for_captures(true, folder_.path());
        EXPECT_THAT(description, HasSubstr(from));
        fuzz::capture_descriptions(replace_all(description, from, to), folder_.path());
        return {};
    } catch (const Error& error) {
        return error.what();
    }

    /// Replaces the sample with a capture of one large block.
    [[nodiscard]] Writer start_large(const Source& source) const {
        Capture large = fuzz::sample_capture();
        large.blocks = {{.block = {large_bytes}}};
        large.arguments.clear();
        return {path_, large, {{source}}};
    }

    static void noise(uint64_t offset, std::span<std::byte> into) {
        for (std::byte& byte : into) {
            const uint64_t mixed = ++offset * 0x9e3779b97f4a7c15;
            byte = static_cast<std::byte>(((mixed ^ (mixed >> 29)) * 0xbf58476d1ce4e5b9) >> 56);
        }
    }

    static constexpr uint64_t large_bytes = piece_bytes + 5;
    TemporaryDirectory folder_{std::filesystem::temp_directory_path(), "capture-"};
    Path path_ = folder_.path() / "k.launch";
};

Sink append_to(std::string& text) {
    return [&text](uint64_t offset, std::span<const std::byte> bytes) {
        EXPECT_EQ(offset, text.size());
        text.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    };
}

TEST_F(CaptureFile, GivesBackTheLaunchAndItsMemory) {
    const Reader file(path_);
    const auto whole = [](const Capture& capture) {
        return encode(capture.launch_of(std::make_shared<Recipe>(capture.recipe)));
    };
    EXPECT_EQ(whole(file.capture()), whole(fuzz::sample_capture()));
    EXPECT_EQ(file.capture().executable, "app\xff");
    EXPECT_EQ(file.capture().blocks[3].allocation->defect, MemoryObject::Defect::freed);
    std::string before;
    std::string marks;
    std::string after;
    file.read_before(0, append_to(before));
    file.read_unwritten(0, append_to(marks));
    file.read_after(0, append_to(after));
    EXPECT_EQ(before.substr(0, 3), std::string("\0\1\2", 3));
    EXPECT_EQ(after, "c" + before.substr(1));
    EXPECT_EQ(marks.find_first_not_of('\0'), 5);
}

TEST_F(CaptureFile, AnyCutOrChangedByteIsRefused) {
    const std::string good = read_file(path_);
    EXPECT_EQ(refusal_of(good), "");
    for (size_t at = 1; at < good.size(); at += at < 64 ? 1 : 13) {
        EXPECT_THAT(refusal_of(good.substr(0, at)), HasSubstr("is cut short")) << at;
        std::string changed = good;
        changed[at] ^= 0x10;
        EXPECT_THAT(refusal_of(changed), HasSubstr("k.launch")) << at;
    }
    EXPECT_THAT(refusal_of(good + "x"), HasSubstr("is damaged"));
    EXPECT_THAT(refusal_of(""), HasSubstr("is not a capture"));
    EXPECT_THAT(refusal_of(good.substr(0, 28) + '\2' + good.substr(29)),
                HasSubstr("has format 2, which is newer"));
}

TEST_F(CaptureFile, AnImpossibleDescriptionIsRefused) {
    EXPECT_EQ(refusal_of_edit("\"made_by\"", "\"a_later_field\":[1],\"made_by\""), "");
    EXPECT_THAT(refusal_of_edit("\"size\":4096", "\"size\":1125899906842624"),
                HasSubstr("too large for this machine"));
    EXPECT_THAT(refusal_of_edit("\"size\":4096", "\"size\":4095"),
                HasSubstr("do not have its size"));
    EXPECT_THAT(refusal_of_edit("\"size\":4096", "\"size\":-1"), HasSubstr("impossible value"));
    EXPECT_THAT(refusal_of_edit("\"offset\":128", "\"offset\":4000"),
                HasSubstr("outside its block"));
    EXPECT_THAT(refusal_of_edit("[4,2,1]", "[4,0,1]"), HasSubstr("range is impossible"));
    EXPECT_THAT(refusal_of_edit("131072", "65540"), HasSubstr("allocations overlap"));
    EXPECT_THAT(refusal_of_edit("[\"/src/a.cl\",", "[\"/src/../../a.cl\","),
                HasSubstr("impossible name"));
    EXPECT_THAT(refusal_of_edit("[4,2,1]", std::string(100000, '[') + std::string(100000, ']')),
                HasSubstr("impossible value"));
}

TEST_F(CaptureFile, AKillLeavesTheOldFileOrAWholeOne) {
    const std::string old = read_file(path_);
    const Source fatal = [](uint64_t offset, std::span<std::byte> into) {
        offset == 0 ? noise(offset, into) : void(raise(SIGKILL));
    };
    EXPECT_EXIT(static_cast<void>(start_large(fatal)), testing::KilledBySignal(SIGKILL), "");
    EXPECT_EQ(read_file(path_), old);

    // What a kill during the result leaves after the sealed parts does no harm.
    start_large(noise).publish();
    EXPECT_EQ(refusal_of(read_file(path_) + "the start of a result"), "");
    const Reader file(path_);
    EXPECT_FALSE(file.has_result());
    std::string read;
    std::string expected(large_bytes, '\0');
    file.read_after(0, append_to(read));
    noise(0, std::as_writable_bytes(std::span(expected)));
    EXPECT_TRUE(read == expected);
}

TEST_F(CaptureFile, AFullDiskLeavesNoPartOfAFile) {
    const std::string old = read_file(path_);
    rlimit before{};
    getrlimit(RLIMIT_FSIZE, &before);
    const auto limit_to = [&](rlim_t bytes) {
        const rlimit limit{bytes, before.rlim_max};
        setrlimit(RLIMIT_FSIZE, &limit);
    };
    limit_to(large_bytes / 2);
    EXPECT_THAT([&] { static_cast<void>(start_large(noise)); },
                ThrowsMessage<Error>(HasSubstr("cannot write")));
    EXPECT_EQ(read_file(path_), old);

    limit_to(large_bytes * 3 / 2);
    std::vector<std::byte> result(large_bytes);
    noise(1, result);
    Writer writer = start_large(noise);
    writer.publish();
    EXPECT_THROW(writer.add_result(std::array{result.data()}), Error);
    limit_to(before.rlim_cur);
    EXPECT_THAT(list_directory(folder_.path()), IsEmpty());
}

TEST_F(CaptureFile, AnEditReplacesAllPiecesOfItsFileAndNoOthers) {
    Recipe recipe = fuzz::sample_capture().recipe;
    recipe.units.resize(1);
    recipe.units[0].text =
        "#line 1 \"/src/a.cl\"\nint a;\n#include <n.h>\n#line 2 \"/src/k.cl\"\nint b;\n"
        "#line 9 \"/src/k.cl\"\nkernel void k () {}\n";
    const Path edited = folder_.path() / "new.cl";
    write_file(edited, "#include <n.h>\r\nkernel void k() { int c; }");
    EXPECT_EQ(apply_edit(recipe, "k", edited), "/src/k.cl");
    EXPECT_EQ(recipe.units[0].text, "#line 1 \"/src/a.cl\"\nint a;\n#line 1 \"" + edited.string() +
                                        "\"\n#include <n.h>\nkernel void k() { int c; }\n");
    write_file(folder_.path() / "other.cl", "");
    EXPECT_THAT([&] { apply_edit(recipe, "none", folder_.path() / "other.cl"); },
                ThrowsMessage<Error>(HasSubstr("give it one of these names")));
}

TEST(CaptureNames, LeadNowhere) {
    EXPECT_EQ(harmless_name("../../.bashrc"), "_.._.._.bashrc");
    EXPECT_EQ(harmless_name(std::string("/etc/a\0\n", 8)), "_etc_a__");
    EXPECT_EQ(harmless_name(""), "_");
    EXPECT_EQ(harmless_name("größe.cl"), "größe.cl");
}

TEST(StoredPointers, AreFoundOnceWithTagsAndAtAnEnd) {
    PointerSearch search({{0x1000, 0x1010}, {0x2000, 0x2010}, {0x3000, 0x3010}, {0x4000, 0x4010}});
    const std::array<uint64_t, 4> words{0x2010, 0x1011, 0xabcd'0000'0000'4008, 0x2000};
    EXPECT_THAT(search.scan(std::as_bytes(std::span(words)), 4), ElementsAre(1, 3));
    const std::array<uint8_t, 9> packed{7, 0x04, 0x30};
    EXPECT_THAT(search.scan(std::as_bytes(std::span(packed)), 1), ElementsAre(2));
    EXPECT_FALSE(search.is_over());
}

TEST(LargeShadow, GivesTheSameCodesThoughItFillsThemInLate) {
    constexpr uint64_t size = (uint64_t{9} << 20) + 3;
    constexpr uint64_t written_end = (uint64_t{5} << 20) + 1;
    engine::Shadow large(size, false);
    large.set({7, written_end}, shadow::written);
    EXPECT_TRUE(large.is_written({7, written_end}));
    EXPECT_FALSE(large.is_written({size - 1, size}));
    std::string expected(size, shadow::unwritten);
    expected.replace(7, written_end - 7, written_end - 7, shadow::written);
    std::string read(size, 'x');
    large.read(0, std::as_writable_bytes(std::span(read)));
    EXPECT_TRUE(read == expected);
    EXPECT_TRUE(std::string_view(reinterpret_cast<char*>(large.codes()), size) == expected);
    large.forget();
    EXPECT_TRUE(large.is_written({0, size}));
}

} // namespace
} // namespace offload::capture
