// Values, methods, built-ins and buffers read as they do in the source.
#include "tests/support/workspace.h"

namespace offload::test {
namespace {

class Values : public Workspace {
protected:
    /// Adds a command that prints the expression, and notes what it must show.
    void expect_print(const std::string& expression, const std::string& value) {
        commands_.push_back("echo " + expression + " is\\040");
        commands_.push_back("output " + expression);
        commands_.emplace_back("echo \\n");
        expected_.push_back(expression + " is " + value + "\n");
    }

    void expect_prints(const std::vector<std::pair<std::string, std::string>>& cases) {
        for (const auto& [expression, value] : cases) {
            expect_print(expression, value);
        }
    }

    void expect_output(const std::string& command, const std::string& text) {
        commands_.push_back(command);
        expected_.push_back(text);
    }

    void then(const Strings& commands) {
        commands_.insert(commands_.end(), commands.begin(), commands.end());
    }

    /// Runs the commands, and looks for the expected texts in their order.
    Transcript session(const Strings& program) const {
        Transcript run = debug(commands_, program);
        size_t position = 0;
        for (const std::string& text : expected_) {
            const size_t found = run.text.find(text, position);
            EXPECT_NE(found, std::string::npos) << text;
            position = found != std::string::npos ? found + text.size() : position;
        }
        EXPECT_THAT(run.text, Not(HasSubstr("internal error")));
        EXPECT_FALSE(HasFailure()) << run.text;
        return run;
    }

    static Strings numbers(const std::string& items) {
        return {"run_kernel", "-g", items, "-l", "16", "numbers", "readable.cl"};
    }

private:
    Strings commands_;
    Strings expected_;
};

TEST_F(Values, OpenClVectorsAndBuiltInsAreRight) {
    then({"break " + at("readable.cl", "ready") + " if i >= 20 + v.x && length(v.xy) * 5 == i",
          "run"});
    expect_prints({{"pixel", "{200, 132, 65, 0}"},
                   {"pixel.wzy", "{0, 65, 132}"},
                   {"signs", "{-1, 97}"},
                   {"v", "{3, 4, 12}"},
                   {"sqrt(x)", "2.5"},
                   {"length(v)", "13"},
                   {"fmax(v, 5)", "{5, 5, 12}"},
                   {"clamp(i, 0, 9)", "9"},
                   {"isnan(x)", "0"},
                   {"isinf(v / 0.0f)", "{-1, -1, -1}"},
                   {"as_uint(1.0f)", "1065353216"},
                   {"get_local_id(0) + get_num_groups(0)", "13"},
                   {"get_work_dim()", "1"},
                   {"distance(1, 9, 2)", "4"},
                   {"i == 25 && x > 6", "1"},
                   {"i == 24 && x > 6", "0"}});
    expect_output("print sqrt(x, x)", "sqrt takes 1 argument.");
    session(numbers("64"));
}

TEST_F(Values, AConditionMayCallTheKernelsFunctions) {
    const std::string line = at("readable.cl", "ready");
    then({"break " + line + " if is_bad(x)", "run", "continue", "delete",
          "break " + line + " if i > 40 && distance(0, i, 7) == 7", "run", "delete", "continue"});
    const Transcript run = session(numbers("64"));
    EXPECT_THAT(run.stops(),
                ElementsAre(stop("readable.cl", "ready", 11), stop("readable.cl", "ready", 49)));
    EXPECT_EQ(run.count("out: 0 1 2 3"), 2U);
}

TEST_F(Values, PointersAndBuiltInsAreTestedInTheProgram) {
    const std::vector<std::pair<std::string, int>> cases{
        {"isnan(x)", 11},
        {"i > 2000 && *(mine - 1) + pixel.w == 2999", 3000},
        {"out[i % 4096] == 17 && at->key > 500000", 503825},
        {"mine[0] == -2", 600000},
        {"any(isnan(v))", 700000},
        {"isinf(at->weights[i & 1])", 800000},
        {"i > 900000 && is_bad(x)", 900001}};
    then({"break " + at("readable.cl", "ready") + " if i == 0", "run"});
    Strings stops{stop("readable.cl", "ready", 0)};
    for (const auto& [condition, item] : cases) {
        then({"condition 1 " + condition, "continue"});
        stops.push_back(stop("readable.cl", "ready", item));
    }
    then({"delete", "continue"});
    const Transcript run = session(numbers("1048576"));
    EXPECT_EQ(run.stops(), stops);
    EXPECT_EQ(run.count("Cannot access memory at address 0x10"), 1U);
    EXPECT_THAT(run.text, Not(HasSubstr("gdb has to test")));
    EXPECT_THAT(run.text, HasSubstr("out: 0 1 2 3"));
}

TEST_F(Values, ImagesAndBuffersAreShownInAKernelAndOnTheHost) {
    const std::string pixels = "2x2 image of CL_RGBA CL_UNORM_INT8, 16 bytes\n  min 1, max 255\n"
                               "  (0,0) {1, 2, 3, 4}, {5, 6, 7, 8}\n  (0,1) {9, 10, 11, 12}";
    // As a GPU, the device is asked for its SVM too.
    environment_["OPENCL_LAYERS"] = built("libgpu_layer.so");
    then({"tbreak scale", "break " + at("host_buffers.c", "mapped"), "run"});
    expect_output("offload buffer picture save picture.npy", "picture: " + pixels);
    then({"continue"});
    expect_output("offload buffer data", "data: 4 x float, 16 bytes\n  min 1, max 4");
    expect_output("offload buffer numbers[2:]", "[2] 3, 4\n");
    expect_output("offload buffer reds+1", "3 x short, 6 bytes\n  min 5, max 13");
    expect_output("offload buffer image save image.png", "image: " + pixels);
    expect_output("offload buffer unused", "unused: 16 x byte");
    expect_output("offload buffer unused as float", "[0] 0.5, 7, 1.5, 2\n");
    expect_output("offload buffer gone", "gone has not been created yet, or has been released.");
    expect_output("info offload buffers", "shared           4 x short, 8 bytes");
    expect_output("continue", "bits: 1056964608\n");
    session({"host_buffers", "gpu"});
    EXPECT_THAT(read_file(path("picture.npy")), HasSubstr("'<u1', 'fortran_order': False, "
                                                          "'shape': (2, 2, 4)"));
    EXPECT_TRUE(read_file(path("image.png")).starts_with("\x89PNG"));
}

TEST_F(Values, SyclNumbersAreRight) {
    REQUIRE_SYCL();
    const std::string line = at("values.cpp", "numbers");
    then({"break " + line + " if data[i] > 1 && 2 * i > 6 && h > 5 && is_odd(i[0])", "run"});
    expect_prints({{"v", "{1.5, 2.5, 3.5, 5.5}"},
                   {"v.x() * v.w()", "8.25"},
                   {"v[2] + wide.s7()", "10.5"},
                   {"v.hi()", "{3.5, 5.5}"},
                   {"v.swizzle<2,0>()", "{3.5, 1.5}"},
                   {"swapped", "{5.5, 1.5}"},
                   {"swapped.y()", "1.5"},
                   {"pixel", "{200, 132, 65, 0}"},
                   {"halves", "{0.5, -3}"},
                   {"brains.y()", "2.25"},
                   {"flags", "{true, false}"},
                   {"list", "{-1, 2, 3}"},
                   {"list[i - 5]", "-1"},
                   {"particle", "{position = {1, 2, 3}, mass = 0.25}"},
                   {"b", "5.5"},
                   {"(float)h + (float)b", "11"},
                   {"scale.of(h)", "16.5"},
                   {"twice(b)", "11"},
                   {"data[i + 1]", "6"},
                   {"sycl::length(swapped.lo()) + sycl::fabs(-1.0f)", "6.5"},
                   {"!std::isnan(root) && sycl::isfinite(h)", "true"}});
    then({"condition 1 sycl::isnan(root)", "continue"});
    expect_print("i", "sycl::id = 7");
    session({"values"});
}

TEST_F(Values, SyclIndicesAccessorsAndBuffersAreRight) {
    REQUIRE_SYCL();
    then({"tbreak " + at("values.cpp", "grids") + " if row > 0 && all[item.get_global_id()] == 122",
          "tbreak " + at("values.cpp", "items") + " if item[0] == 2 && all[item] == 113",
          "tbreak " + at("values.cpp", "hierarchy") + " if item.get_global_id(0) == 6",
          "break " + at("values.cpp", "host"), "break " + at("values.cpp", "result"), "run"});
    expect_prints(
        {{"item", "sycl::nd_item global {3, 4}, local {1, 1}, group {1, 1}"},
         {"item.get_global_id()", "sycl::id = {3, 4}"},
         {"item.get_local_range()", "sycl::range = {2, 3}"},
         {"item.get_global_range().size()", "24"},
         {"item.get_group().get_group_linear_id()", "3"},
         {"row == 3 && item.get_global_id()[1] == 4 && at == item.get_global_id()", "true"},
         {"group", "sycl::group {1, 1} of {2, 2}, local range {2, 3}"},
         {"group.get_local_linear_id()", "4"},
         {"lanes.get_local_id()[0] == item.get_sub_group().get_local_linear_id()", "true"},
         {"all[at - 1] + all[row][0]", "233"},
         {"part",
          "sycl::accessor read_write range {2, 3} offset {1, 2} = {{108, 109, 110}, {114, 115, "
          "116}}"},
         {"part[1][2]", "116"},
         {"part.size()", "6"},
         {"tile[item.get_local_id()]", "122"},
         {"tile", "sycl::local_accessor range {2, 3} = {{115, 116, 117}, {121, 122, 123}}"},
         {"single", "sycl::local_accessor = 7"}});
    expect_output("offload buffer part", "part: 24 x int, 96 bytes\n  min 100, max 123");
    then({"continue"});
    expect_prints({{"item", "sycl::item range {4, 6} = {2, 1}"}, {"item.get_linear_id()", "13"}});
    then({"continue"});
    expect_prints({{"item", "sycl::h_item global 6, local 2"}, {"item.get_local_id()[0]", "2"}});
    then({"continue"});
    expect_output("offload buffer data", "[0] 0, 10, 20, 30, 40, 50, 60, 70\n");
    expect_output("offload buffer cells", "cells: 24 x int, 96 bytes\n  min 1100, max 1123");
    then({"continue"});
    expect_print("result[3][5]", "1123");
    expect_output("continue", "last 1123\n");
    session({"values"});
}

} // namespace
} // namespace offload::test
