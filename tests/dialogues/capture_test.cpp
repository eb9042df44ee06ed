// Captures launches, takes the sources and the driver away, and replays them.
#include "tests/support/workspace.h"

#include <cstring>

namespace offload::test {
namespace {

using testing::AllOf;

const std::string kernel_file = "captured.cl";
const std::string same = "The result is the same as the captured one.";

class Captures : public Workspace {
protected:
    Captures() {
        write("src/captured.cl", read_file(source(kernel_file)));
        write("headers/weights.clh", read_file(source("weights.clh")));
    }

    void move_to_another_machine() {
        for (const Path& folder : {path("src"), path("headers"), cache()}) {
            std::filesystem::remove_all(folder);
        }
        environment_["OCL_ICD_VENDORS"] = path("no-drivers");
    }

    [[nodiscard]] Transcript debug_replay(const std::string& file, const Strings& commands,
                                          Strings words = {}) const {
        std::ranges::copy(batch_options(commands), std::back_inserter(words));
        words.insert(words.end(), {"--gdb", gdb_under_test(), "--replay", file});
        return offload(words);
    }

    /// The numbers in a NumPy file, whose header must have `fields`.
    template <typename Number>
    [[nodiscard]] std::vector<Number> numbers_in(const std::string& file,
                                                 const std::string& fields) const {
        const std::string bytes = read_file(path(file));
        const size_t start = bytes.find('\n') + 1;
        EXPECT_THAT(bytes.substr(0, start), HasSubstr(fields));
        EXPECT_EQ(start % 64, 0);
        std::vector<Number> numbers((bytes.size() - start) / sizeof(Number));
        std::memcpy(numbers.data(), bytes.data() + start, bytes.size() - start);
        return numbers;
    }

    [[nodiscard]] Strings names_in(const std::string& folder) const {
        Strings names;
        for (const Path& file : list_directory(path(folder))) {
            names.push_back(file.filename());
        }
        return names;
    }
};

TEST_F(Captures, EveryKindOfArgumentIsReplayedDebuggedAndEditedElsewhere) {
    const Transcript captured = offload(
        {"capture", "--launch-skip", "1", "--output", "mix.launch", "--", built("captured")});
    EXPECT_THAT(captured.text, AllOf(HasSubstr("whole: 2454 2449\nsum: 70\n"),
                                     HasSubstr("captured launch 2 of kernel mix_all")));
    ASSERT_EQ(captured.status, 0);
    move_to_another_machine();

    const Transcript replayed = offload({"replay", "mix.launch", "--save", "arrays"});
    EXPECT_THAT(replayed.text, HasSubstr(same));
    EXPECT_EQ(replayed.status, 0);
    EXPECT_THAT(names_in("arrays"),
                ElementsAre("again.npy", "out.npy", "picture.npy", "upper.npy", "whole.npy"));
    EXPECT_THAT(
        numbers_in<int32_t>("arrays/upper.npy", "'<i4', 'fortran_order': False, 'shape': (8,)"),
        ElementsAre(456, 457, 458, 459, 460, 461, 462, 463));
    const auto out =
        numbers_in<float>("arrays/out.npy", "'<f4', 'fortran_order': False, 'shape': (8, 2)");
    EXPECT_THAT(std::vector(out.begin(), out.begin() + 4), ElementsAre(5, 2454, 5.5, 2449));
    EXPECT_EQ(numbers_in<float>("arrays/picture.npy", "(2, 4, 4)").at(28), 13);

    const Transcript debugged = debug_replay(
        "mix.launch", {"tbreak " + at("weights.clh", "weigh"), "run", "print value",
                       "break src/" + at(kernel_file, "out") + " if id == 6", "continue",
                       "print shade", "print step", "print upper == again + 256", "reverse-next",
                       "print $_workitem_global_id[0]", "delete", "continue"});
    EXPECT_THAT(debugged.values(), ElementsAre("456", "13", "{by = 100, gain = 0.5}", "1", "6"));
    EXPECT_THAT(debugged.stops(), testing::Contains(stop(kernel_file, "shade", 6)));
    EXPECT_THAT(debugged.text, AllOf(HasSubstr("return value * SCALE;"), HasSubstr(same)));
    EXPECT_THAT(offload({"access", "--replay", "mix.launch"}).text,
                HasSubstr("1 launch was analysed"));

    ASSERT_EQ(offload({"replay", "mix.launch", "--extract", "edit"}).status, 0);
    EXPECT_THAT(names_in("edit"), ElementsAre("captured.cl", "weights.clh"));
    const std::string text = read_file(path("edit/captured.cl"));
    write("fixed.cl", "\xef\xbb\xbf" + replace_all(replace_all(text, "shade * step.gain",
                                                               "id < 6 ? shade / 2 : id"),
                                                   "\n", "\r\n"));
    const Transcript edited = offload({"replay", "mix.launch", "--source", "fixed.cl"});
    EXPECT_THAT(edited.text, AllOf(HasSubstr("whole: the same"),
                                   HasSubstr("out: differs in 2 of 8 elements\n"
                                             "    first:   out[6][0] = 6, captured 6.5\n")));
    EXPECT_EQ(edited.status, 8);
    write("edit/weights.clh", "int weigh(int value) { return 0; }");
    EXPECT_THAT(offload({"replay", "mix.launch", "--source", "edit/weights.clh"}).text,
                HasSubstr("whole[0] = 1077, captured 2454"));
    write("fixed.cl", replace_all(text, "global Pair* out", "local Pair* out"));
    const Transcript unfit = offload({"replay", "mix.launch", "--source", "fixed.cl"});
    EXPECT_THAT(unfit.text, HasSubstr("parameter 5 (out) of kernel mix_all cannot take"));
    EXPECT_EQ(unfit.status, 1);
}

TEST_F(Captures, AChecksFindingsAreFoundAgainInItsCaptures) {
    const Transcript checked =
        offload({"check", "--capture", "bugs", "--", built("captured"), "faults"});
    EXPECT_EQ(checked.status, 8);
    ASSERT_THAT(names_in("bugs"), ElementsAre("P1.launch", "P2.launch", "P3.launch"));
    ASSERT_EQ(offload({"capture", "--kernel", "count_odd", "--output", "odd.launch", "--",
                       built("captured"), "faults"})
                  .status,
              0);
    move_to_another_machine();

    const Transcript freed = offload({"check", "--replay", "bugs/P1.launch"});
    EXPECT_THAT(freed.text,
                AllOf(HasSubstr("P1 use-after-free"), HasSubstr("kernel walk, launch 3"),
                      HasSubstr(at("captured.c", "free")), HasSubstr("2 findings.")));
    EXPECT_EQ(freed.status, 8);
    for (const char* file : {"bugs/P3.launch", "odd.launch"}) {
        const Transcript unwritten = offload({"check", "--replay", file});
        EXPECT_THAT(unwritten.text,
                    AllOf(HasSubstr("work-item (5,0,0) used values[5], which was never written"),
                          HasSubstr("if (values[get_global_id(0)] % 2 != 0)"),
                          HasSubstr(at("captured.c", "values"))));
        EXPECT_EQ(unwritten.status, 8);
    }
    Strings words = batch_options({});
    words.insert(words.end(), {"--finding", "P1"});
    EXPECT_THAT(offload(words).stops(), ElementsAre(stop(kernel_file, "odd", 5)));
}

TEST_F(Captures, GdbSavesTheLaunchAsItBeganWithItsStoredPointers) {
    const Transcript stopped =
        debug({"offload capture early.launch", "break " + at(kernel_file, "sum"), "run",
               "set var head->next->value = 0", "offload capture walk.launch", "continue"},
              {"captured"});
    EXPECT_THAT(
        stopped.text,
        AllOf(HasSubstr("The program is not stopped in"),
              HasSubstr("Captured launch 3 of kernel walk as it began in walk.launch: 56 bytes")));
    move_to_another_machine();

    const Transcript debugged =
        debug_replay("walk.launch", {"break " + at(kernel_file, "sum"), "run", "print found",
                                     "print head->next->next->value"});
    EXPECT_THAT(debugged.values(), ElementsAre("70", "41"));
    // Without random addresses, the replay may find its own memory where the program's was.
    const Transcript crowded = debug_replay("walk.launch", {"set disable-randomization on", "run"});
    EXPECT_THAT(crowded.text, HasSubstr("sum[0] = 70, was 0"));

    EXPECT_THAT(offload({"check", "--replay", "walk.launch"}).text,
                HasSubstr("all of its buffers count as written"));

    write("fixed.cl", replace_all(read_file(source(kernel_file)), "*sum = found", "*sum = -found"));
    const Transcript edited = offload({"replay", "walk.launch", "--source", "fixed.cl"});
    EXPECT_THAT(edited.text,
                AllOf(HasSubstr("sum[0] = -70, captured 70"), HasSubstr("allocation-2: the same")));
    EXPECT_EQ(edited.status, 8);
}

TEST_F(Captures, ACaptureThatIsNotMadeLeavesTheOldFileAndSaysWhy) {
    write("out/old.launch", "old");
    const Transcript missed = offload(
        {"capture", "--kernel", "none", "--output", "out/old.launch", "--", built("captured")});
    EXPECT_THAT(missed.text, HasSubstr("no launch matched"));
    EXPECT_EQ(missed.status, 16);
    EXPECT_EQ(read_file(path("out/old.launch")), "old");
    const Transcript device =
        offload({"capture", "--output", "/dev/null", "--", built("captured")});
    EXPECT_THAT(device.text, AllOf(HasSubstr("not an ordinary file"), Not(HasSubstr("whole:"))));
    for (const char* command : {"replay", "--replay"}) {
        const Transcript refused = offload({command, "out/old.launch"});
        EXPECT_THAT(refused.text, HasSubstr("is not a capture"));
        EXPECT_EQ(refused.status, 1);
    }
}

TEST_F(Captures, TheFirstFormatIsStillReplayed) {
    move_to_another_machine();
    const Path samples = Path(OFFLOAD_SOURCE_DIR) / "tests/formats/capture-1";
    const Transcript replayed = offload({"replay", samples / "mix.launch", "--save", "arrays"});
    EXPECT_THAT(replayed.text, HasSubstr(same));
    EXPECT_EQ(numbers_in<int32_t>("arrays/whole.npy", "(512,)").at(0), 2454);
    EXPECT_THAT(offload({"check", "--replay", samples / "freed.launch"}).text,
                HasSubstr("P1 use-after-free"));
    EXPECT_THAT(offload({"check", "--replay", samples / "unwritten.launch"}).text,
                HasSubstr("used values[5], which was never written"));
}

TEST_F(Captures, ASyclKernelIsDebuggedWithNoSyclRuntime) {
    REQUIRE_SYCL();
    ASSERT_EQ(offload({"capture", "--output", "sycl.launch", "--", built("transform")}).status, 0);
    move_to_another_machine();
    const Transcript debugged =
        debug_replay("sycl.launch", {"break " + at("transform.cpp", "store") + " if index == 5",
                                     "run", "print in[index]", "print index", "continue"});
    EXPECT_THAT(debugged.values(), ElementsAre("105", "sycl::id = 5"));
    EXPECT_THAT(debugged.text, HasSubstr(same));
    ASSERT_EQ(offload({"replay", "sycl.launch", "--extract", "edit"}).status, 0);
    EXPECT_EQ(read_file(path("edit/transform.cpp")), read_file(source("transform.cpp")));
    EXPECT_THAT(offload({"replay", "sycl.launch", "--source", "edit/transform.cpp"}).text,
                HasSubstr("this kernel was built from SPIR-V"));
}

TEST_F(Captures, ProgramScopeVariablesKeepTheirValues) {
    REQUIRE_SYCL();
    use_intel_runtime();
    write("variables.cl", read_file(source("variables.cl")));
    ASSERT_EQ(offload({"capture", "--kernel", "issue", "--output", "issue.launch", "--",
                       built("launches"), "advance", "issue"})
                  .status,
              0);
    move_to_another_machine();
    const Transcript debugged =
        debug_replay("issue.launch",
                     {"tbreak " + at("variables.cl", "issue"), "run", "print tickets", "continue"});
    EXPECT_THAT(debugged.values(), ElementsAre("120"));
    EXPECT_THAT(debugged.text, AllOf(HasSubstr("tickets: the same"), HasSubstr(same)));
}

TEST_F(Captures, AnImagesUnwrittenPixelsStayUnwritten) {
    write("pixels.cl", read_file(source("pixels.cl")));
    ASSERT_EQ(
        offload({"check", "--capture", "bugs", "--", built("pixels"), "pixels.cl", "bug"}).status,
        8);
    EXPECT_THAT(offload({"check", "--replay", "bugs/P1.launch"}).text,
                HasSubstr("pixel (3,1) of in, which was never written"));
}

TEST_F(Captures, ALevelZeroLaunchIsReplayed) {
    if (!file_exists(built("ocl-100/ze_kernels.spv"))) {
        GTEST_SKIP() << "no llvm-spirv-19; scripts/setup installs it";
    }
    std::filesystem::copy(built("ocl-100"), path(), std::filesystem::copy_options::recursive);
    ASSERT_EQ(offload({"capture", "--launch-skip", "1", "--output", "ze.launch", "--",
                       built("ze_scenarios"), "recorded"})
                  .status,
              0);
    move_to_another_machine();
    const Transcript debugged =
        debug_replay("ze.launch", {"break " + at("ze_kernels.cl", "result") + " if id == 5", "run",
                                   "print mine", "continue"});
    EXPECT_THAT(debugged.values(), ElementsAre("600"));
    EXPECT_THAT(debugged.text, HasSubstr(same));
}

} // namespace
} // namespace offload::test
