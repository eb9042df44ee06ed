// Correct uses of OpenMP's data directives, which must draw no finding.
#include <cmath>
#include <cstdio>
#include <omp.h>
#include <vector>

#pragma omp declare target
int offset = 1;
double square(double value) {
    return value * value;
}
#pragma omp end declare target

namespace {

constexpr int n = 3000;

class Field {
public:
    explicit Field(int size) : size_(size), data_(new double[size]) {
#pragma omp target enter data map(to : this[0 : 1]) map(alloc : data_[0 : size_])
    }
    Field(const Field&) = delete;
    Field& operator=(const Field&) = delete;
    ~Field() {
#pragma omp target exit data map(delete : data_[0 : size_], this[0 : 1])
        delete[] data_;
    }

    void fill(double value) {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < size_; ++i) {
            data_[i] = value + i; // @fill
        }
    }
    double at(int index) {
#pragma omp target update from(data_[index : 1])
        return data_[index];
    }

private:
    int size_;
    double* data_;
};

double relax() {
    std::vector<double> first(n, 1);
    std::vector<double> second(n);
    double* from = first.data();
    double* to = second.data();
#pragma omp target data map(tofrom : from[0 : n]) map(alloc : to[0 : n])
    for (int sweep = 0; sweep < 20; ++sweep) {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < n; ++i) {
            to[i] = (from[i] + from[(i + 1) % n]) / 2 + 1;
        }
#pragma omp target teams distribute parallel for
        for (int i = 0; i < n; ++i) {
            from[i] = to[i];
        }
    }
    return first[n - 1];
}

double reduce() {
    offset = 2;
#pragma omp target update to(offset)
    double sum = 0;
    double largest = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) reduction(max : largest)
    for (int i = 0; i < 10; ++i) {
        sum += square(i + offset);
        largest = std::fmax(largest, i);
    }
    return sum + largest;
}

double chain() {
    std::vector<double> values(n, 1);
    double* a = values.data();
#pragma omp target enter data map(to : a[0 : n]) nowait depend(out : a[0])
    for (int step = 0; step < 2; ++step) {
#pragma omp target nowait depend(inout : a[0])
        for (int i = 0; i < n; ++i) {
            a[i] *= 3;
        }
    }
#pragma omp target exit data map(from : a[0 : n]) nowait depend(in : a[0])
#pragma omp taskwait
    return values[5];
}

/// The region's change to `scratch` is dropped on purpose, and the memory is used again.
double reuse() {
    double total = 0;
    for (int round = 0; round < 3; ++round) {
        std::vector<double> values(64, round);
        double* scratch = values.data();
#pragma omp target map(to : scratch[0 : 64]) map(tofrom : total)
        for (int i = 0; i < 64; ++i) {
            scratch[i] += 1;
            total += scratch[i];
        }
    }
    return total;
}

double copy() {
    double value = 5;
    const int host = omp_get_initial_device();
    auto* block = static_cast<double*>(omp_target_alloc(sizeof value, 1));
    omp_target_memcpy(block, &value, sizeof value, 0, 0, 1, host);
#pragma omp target is_device_ptr(block) device(1)
    *block += 1;
    omp_target_memcpy(&value, block, sizeof value, 0, 0, host, 1);
    omp_target_free(block, 1);
    return value;
}

} // namespace

int main() {
    Field field(n);
    field.fill(0.5);
    std::printf("%g %g %g %g %g %g\n", field.at(7), relax(), reduce(), chain(), reuse(), copy());
}
