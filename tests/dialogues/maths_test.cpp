// Holds every maths built-in, as the executor runs it, to the specification's bounds and special
// values. GDB_OFFLOAD_TEST_SEED=N chooses other random inputs, and tries every width as well.
#include "tests/dialogues/maths_reference.h"
#include "tests/support/checker.h"

#include <fmt/core.h>

#include <bit>
#include <climits>
#include <cmath>
#include <cstring>
#include <random>

namespace offload::test {
namespace {

std::vector<Real> special_values(const Format& format) {
    std::vector<Real> values;
    for (const Real value :
         std::initializer_list<Real>{0, format.ulp(0), 3 * format.least_normal() / 16,
                                     format.least_normal(), 0.5, 1 - format.ulp(0.5), 1, 1.5, 2, 3,
                                     (1 / format.ulp(1)) + 1, format.greatest(), INFINITY, NAN}) {
        values.insert(values.end(), {value, -value});
    }
    return values;
}

class RandomInputs {
public:
    RandomInputs(const Format& format, uint64_t seed) : format_(format), random_(seed) {}

    /// Every pair of special values, and then random ones.
    std::vector<Inputs> make(size_t count) {
        std::vector<Inputs> all;
        const std::vector<Real> specials = special_values(format_);
        const std::vector<int> powers{0,  1,    -1,    2,    -2,      3,      -3,
                                      20, -140, -1060, 2000, INT_MAX, INT_MIN};
        for (const Real x : specials) {
            for (size_t index = 0; index < specials.size(); ++index) {
                all.push_back({x, specials[index], specials[random_() % specials.size()],
                               powers[index % powers.size()], static_cast<double>(x)});
            }
        }
        while (all.size() < count) {
            all.push_back(related_inputs());
        }
        return all;
    }

private:
    int between(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }

    Real with_exponent(int low, int high) {
        const Real mantissa = std::ldexp(static_cast<Real>(random_() | (uint64_t{1} << 63)), -63);
        return std::ldexp(between(0, 2) == 0 ? -mantissa : mantissa, between(low, high));
    }

    Real number() {
        const int top = format_.max_exponent;
        switch (between(0, 6)) {
        case 0:
            return format_.nearest(with_exponent(-top - format_.digits, top));
        case 1:
            return format_.nearest(with_exponent(-top - format_.digits, 2 - top));
        case 2: {
            // Poles, zeroes and ties lie at multiples of a quarter.
            const Real quarters = between(-160, 160) / Real{4};
            return format_.nearest(quarters + (between(-1, 1) * format_.ulp(quarters)));
        }
        case 3:
            // The exponential functions overflow here, or give denormals.
            return format_.nearest(with_exponent(-2, 0) * top * (between(0, 1) == 0 ? 1 : -0.7));
        default:
            return format_.nearest(with_exponent(-4, 3));
        }
    }

    Inputs related_inputs() {
        Inputs inputs{number(), number(), number()};
        const int reach = between(0, 1) == 0 ? 8 : 2 * format_.max_exponent;
        inputs.k = between(0, 7) == 0 ? static_cast<int>(random_()) : between(-reach, reach);
        inputs.wide = static_cast<double>(inputs.x + (between(-4, 4) * format_.ulp(inputs.x) / 8));
        if (between(0, 3) == 0) {
            inputs.y = format_.nearest(inputs.x * with_exponent(-9, 0));
        }
        if (between(0, 3) == 0) {
            inputs.z = format_.nearest(-inputs.x * inputs.y);
        } else if (between(0, 3) == 0) {
            // The product is a tie between two numbers, which only the tiny addend breaks.
            inputs.x = 3;
            inputs.y = std::rint(1 / format_.ulp(1) * 2 / 3) + between(1, 64);
            inputs.z = std::copysign(format_.least_normal(), number());
        }
        return inputs;
    }

    const Format& format_;
    std::mt19937_64 random_;
};

/// One way to compile and run the calls.
struct Route {
    size_t width = 1;
    std::string space; ///< The address space of the variables that built-ins store to.
    bool spirv = false;
    bool debugged = false;

    /// A vector of three takes the room of four.
    [[nodiscard]] size_t stride() const { return std::bit_ceil(width); }
};

class Maths : public Checker {
protected:
    void test(const Format& format, std::vector<Route> routes) {
        const auto seed = parse_number(environment_value("GDB_OFFLOAD_TEST_SEED").value_or(""));
        for (const size_t width : {1, 2, 3, 4, 8, 16}) {
            if (seed) {
                routes.push_back({width, "__local", routes.back().spirv, width == 4});
            }
        }
        // 48 is a multiple of every width, so the inputs always fill whole vectors.
        inputs_ = RandomInputs(format, seed.value_or(1)).make(size_t{48} * (seed ? 400 : 32));
        for (const Route& route : routes) {
            SCOPED_TRACE(fmt::format("{} x {}", format.name, route.width));
            const std::vector<Builtin> builtins = maths_builtins(format, route.width);
            const std::vector<double> results = run(format, route, builtins);
            const size_t row = inputs_.size() / route.width * route.stride();
            ASSERT_EQ(results.size(), builtins.size() * row);
            for (size_t index = 0; index < builtins.size(); ++index) {
                judge(format, route, builtins, index, std::span(results).subspan(index * row, row));
            }
        }
    }

private:
    [[nodiscard]] std::vector<double> input_rows(const Route& route) const {
        std::vector<double> rows;
        for (size_t row = 0; row < 5; ++row) {
            for (size_t index = 0; index < inputs_.size(); ++index) {
                const Inputs& in = inputs_[index];
                rows.push_back(static_cast<double>(
                    std::array<Real, 5>{in.x, in.y, in.z, static_cast<Real>(in.k), in.wide}[row]));
                if (route.width == 3 && index % 3 == 2) {
                    rows.push_back(0);
                }
            }
        }
        return rows;
    }

    void make_spirv(const std::string& options) const {
        const Path translator = Path(OFFLOAD_BUILD_DIR) / "lib/gdb-offload/llvm-spirv-19";
        EXPECT_EQ(execute(split("clang-19 -x cl -cl-std=CL2.0 -target spir64 -O0 -emit-llvm -c "
                                "maths.cl -o maths.bc " +
                                options))
                      .status,
                  0);
        EXPECT_EQ(execute({translator, "maths.bc", "-o", "maths.spv"}).status, 0);
    }

    std::vector<double> run(const Format& format, const Route& route,
                            const std::vector<Builtin>& builtins) const {
        std::string calls;
        for (const Builtin& builtin : builtins) {
            calls += "CALL(" + builtin.call + ")\n";
        }
        write("calls.h", calls);
        const std::vector<double> rows = input_rows(route);
        write("inputs", {reinterpret_cast<const char*>(rows.data()), rows.size() * sizeof(double)});
        const std::string options =
            fmt::format("-I. -DT={} -DBITS={} -DN={} -DSPACE={}", format.name, format.bits_type,
                        route.width > 1 ? std::to_string(route.width) : "", route.space);
        if (route.spirv) {
            make_spirv(options);
        }
        const size_t items = inputs_.size() / route.width;
        std::vector<double> results(builtins.size() * items * route.stride());
        // The vendor's copy never runs, so it need not be optimised.
        const Strings program{"apply",
                              route.spirv ? "maths.spv" : "maths.cl",
                              options + " -cl-opt-disable",
                              std::to_string(items),
                              "inputs",
                              "results",
                              std::to_string(results.size() * sizeof(double))};
        if (route.debugged) {
            EXPECT_THAT(debug({"run", "info offload kernels"}, program, {"--all-launches"}).text,
                        HasSubstr("launched in the executor"));
        } else {
            EXPECT_THAT(check(program, {"--checks", "memory"}).text,
                        HasSubstr("No findings. 1 launch was checked"));
        }
        const std::string bytes = try_read_file(path("results")).value_or("");
        std::filesystem::remove(path("results"));
        results.resize(bytes.size() / sizeof(double));
        std::memcpy(results.data(), bytes.data(), results.size() * sizeof(double));
        return results;
    }

    void judge(const Format& format, const Route& route, const std::vector<Builtin>& builtins,
               size_t number, std::span<const double> results) {
        const Builtin& builtin = builtins[number];
        // A bare variable holds what the call before it stored.
        const std::string name = contains(builtin.call, "(")
                                     ? builtin.call
                                     : builtin.call + " after " + builtins[number - 1].call;
        std::vector<Demand>& demands = demands_[name];
        if (builtin.shape == Builtin::Shape::mixes_lanes) {
            demands.clear();
        }
        size_t wrong = 0;
        std::string examples;
        for (size_t index = 0; index < inputs_.size(); ++index) {
            const size_t lane = index % route.width;
            const Inputs& in = inputs_[index];
            if (index == demands.size()) {
                demands.push_back(builtin.demand({in, format, {&in - lane, route.width}, lane}));
            }
            const double result = results[(index / route.width * route.stride()) + lane];
            if (!builtin.accepts(result, demands[index], format) && ++wrong <= 3) {
                examples += fmt::format("\n  x {:a} y {:a} z {:a} k {} wide {:a}: {:a}, not {:a}",
                                        double(in.x), double(in.y), double(in.z), in.k, in.wide,
                                        result, double(demands[index].value));
            }
        }
        if (wrong != 0) {
            ADD_FAILURE() << name << " is wrong " << wrong << " times" << examples;
        }
    }

    std::vector<Inputs> inputs_;
    std::map<std::string, std::vector<Demand>> demands_;
};

const Format half_format{"half", "ushort", 11, 15};
const Format float_format{"float", "uint", 24, 127};
const Format double_format{"double", "ulong", 53, 1023};

TEST_F(Maths, Floats) {
    test(float_format, {{1, "__private"}, {4, "__local", false, true}});
}

TEST_F(Maths, Doubles) {
    test(double_format, {{1, "__private", false, true}, {3, "__private"}});
}

// PoCL has no halves, and takes no SPIR-V.
TEST_F(Maths, Halves) {
    REQUIRE_SYCL();
    use_intel_runtime();
    test(half_format, {{1, "__private"}, {2, "__private", true}});
}

TEST_F(Maths, FloatsInSpirv) {
    REQUIRE_SYCL();
    use_intel_runtime();
    test(float_format, {{3, "__private", true}});
}

TEST_F(Maths, DoublesInSpirv) {
    REQUIRE_SYCL();
    use_intel_runtime();
    test(double_format, {{1, "__private", true}});
}

TEST_F(Maths, AProgramMayNameItsFunctionsAsLibmDoes) {
    write("k.cl", "float expf(float x) { return exp(x); }\n"
                  "float sinf(float x) { return 7; }\n"
                  "__kernel void k(__global int* out) {\n"
                  "    out[0] = 1000 * expf(out[0] + 1) + sin((float)out[0]);\n"
                  "    out[1] = sinf(0);\n"
                  "}\n");
    EXPECT_THAT(check({"run_kernel", "-g", "1", "k", "k.cl"}).text,
                testing::AllOf(HasSubstr("out: 2718 7 0 0"), HasSubstr("1 launch was checked")));
}

} // namespace
} // namespace offload::test
