// The functions that gdb calls in the stopped program. They use a queue of their own, so that they
// neither wait for the program's commands nor start them.
#include "server/agent/opencl/inspection.h"
#include "server/agent/session/memory_list.h"
#include "server/base/shared.h"

#include <CL/cl_ext.h>

#include <chrono>
#include <dlfcn.h>
#include <thread>

namespace offload::agent::opencl {

namespace {

const cl_icd_dispatch* programs_table = nullptr;

/// Thrown with the status of an OpenCL call that failed.
struct FetchFailure {
    cl_int status;
};

void require_fetched(cl_int status) {
    if (status != CL_SUCCESS) {
        throw FetchFailure{status};
    }
}

/// One copy from a device to the host.
class Fetch {
public:
    explicit Fetch(const MemoryRequest& request)
        : context_(reinterpret_cast<cl_context>(request.memory.owner)), bytes_(request.size) {
        device_ =
            info_list<cl_device_id>(next.clGetContextInfo, context_, CL_CONTEXT_DEVICES).at(0);
        cl_int status = CL_SUCCESS;
        *queue_.address() = next.clCreateCommandQueue(context_, device_, 0, &status);
        require_fetched(status);
        if (request.memory.kind == MemoryRecord::Kind::device_allocation) {
            copy_allocation(reinterpret_cast<const void*>(request.memory.handle + request.offset));
        } else {
            copy_object(request);
        }
        next.clFlush(queue_.get());
    }

    /// Returns false if the copy is still under way when the time is up.
    [[nodiscard]] bool wait() const {
        const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(fetch_seconds);
        while (std::chrono::steady_clock::now() < end) {
            const auto status =
                info<cl_int>(next.clGetEventInfo, done_.get(), CL_EVENT_COMMAND_EXECUTION_STATUS);
            if (status <= CL_COMPLETE) {
                require_fetched(status);
                return true;
            }
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
        return false;
    }

    std::vector<char> take_bytes() { return std::move(bytes_); }

private:
    void copy_allocation(const void* from) {
        const auto copy_usm =
            reinterpret_cast<clEnqueueMemcpyINTEL_fn>(next.clGetExtensionFunctionAddressForPlatform(
                info<cl_platform_id>(next.clGetDeviceInfo, device_, CL_DEVICE_PLATFORM),
                "clEnqueueMemcpyINTEL"));
        // Intel's function takes SVM as well as USM.
        require_fetched((copy_usm != nullptr ? copy_usm : next.clEnqueueSVMMemcpy)(
            queue_.get(), CL_FALSE, bytes_.data(), from, bytes_.size(), 0, nullptr,
            done_.address()));
    }

    /// The copy goes through a buffer of ours, since the host may not be allowed to read the
    /// program's. An image is always copied whole.
    void copy_object(const MemoryRequest& request) {
        auto* const memory = reinterpret_cast<cl_mem>(request.memory.handle);
        cl_int status = CL_SUCCESS;
        staging_ = Memory(
            next.clCreateBuffer(context_, CL_MEM_READ_WRITE, bytes_.size(), nullptr, &status));
        require_fetched(status);
        if (request.memory.kind == MemoryRecord::Kind::image) {
            const ImageShape& shape = request.memory.shape;
            const std::array<size_t, 3> origin{};
            std::array<size_t, 3> region{};
            std::ranges::copy(shape.size, region.begin());
            if (shape.layers > 0) {
                region.at(shape.dimensions) = shape.layers;
            }
            require_fetched(next.clEnqueueCopyImageToBuffer(queue_.get(), memory, staging_.get(),
                                                            origin.data(), region.data(), 0, 0,
                                                            nullptr, nullptr));
        } else {
            require_fetched(next.clEnqueueCopyBuffer(queue_.get(), memory, staging_.get(),
                                                     request.offset, 0, bytes_.size(), 0, nullptr,
                                                     nullptr));
        }
        require_fetched(next.clEnqueueReadBuffer(queue_.get(), staging_.get(), CL_FALSE, 0,
                                                 bytes_.size(), bytes_.data(), 0, nullptr,
                                                 done_.address()));
    }

    cl_context context_;
    cl_device_id device_ = nullptr;
    std::vector<char> bytes_;
    Reference<cl_command_queue, &cl_icd_dispatch::clReleaseCommandQueue> queue_;
    Memory staging_;
    Event done_;
};

void fetch_memory(MemoryRequest& request) {
    static auto& latest = lasting<std::vector<char>>();
    // The device may still write to a copy that timed out, so that copy is kept for ever.
    static auto& unfinished = lasting<std::vector<std::unique_ptr<Fetch>>>();
    auto fetch = std::make_unique<Fetch>(request);
    if (!fetch->wait()) {
        request.status = MemoryRequest::Status::timed_out;
        unfinished.push_back(std::move(fetch));
        return;
    }
    latest = fetch->take_bytes();
    request.bytes = reinterpret_cast<uintptr_t>(latest.data());
    request.status = MemoryRequest::Status::done;
}

/// A std::vector that the program's C++ library has allocated, and that must free it too.
struct NativeHandles {
    cl_mem* begin = nullptr;
    cl_mem* end = nullptr;
    cl_mem* capacity = nullptr;
};

/// Asks DPC++ as `sycl::get_native` does. It gives a reference to each cl_mem that it has made for
/// the buffer. Only if there is just one is it known to have the newest contents on any device.
void find_native_buffer(MemoryRequest& request) {
    constexpr char opencl_backend = 1;
    NativeHandles handles;
    reinterpret_cast<void (*)(NativeHandles*, uint64_t, char)>(request.native_getter)(
        &handles, request.sycl_buffer, opencl_backend);
    size_t whole_buffers = 0;
    for (cl_mem handle : std::span(handles.begin, handles.end)) {
        if (about<cl_mem>(handle, CL_MEM_ASSOCIATED_MEMOBJECT) == nullptr) {
            ++whole_buffers;
            request.memory.handle = reinterpret_cast<uintptr_t>(handle);
        }
        programs_table->clReleaseMemObject(handle);
    }
    if (void* operator_delete = dlsym(RTLD_DEFAULT, "_ZdlPv")) {
        reinterpret_cast<void (*)(void*)>(operator_delete)(static_cast<void*>(handles.begin));
    }
    request.status =
        whole_buffers <= 1 ? MemoryRequest::Status::done : MemoryRequest::Status::failed;
}

template <auto Serve> void serve_request() noexcept {
    const int programs_errno = errno;
    MemoryRequest& request = inspection().request;
    try {
        Serve(request);
    } catch (const FetchFailure& failure) {
        request.error = failure.status;
    } catch (...) {
        request.error = CL_OUT_OF_HOST_MEMORY;
    }
    errno = programs_errno;
}

} // namespace

void offer_fetching(const cl_icd_dispatch& table) {
    programs_table = &table;
    inspection().fetch = reinterpret_cast<uintptr_t>(&serve_request<fetch_memory>);
    inspection().find_sycl_buffer = reinterpret_cast<uintptr_t>(&serve_request<find_native_buffer>);
}

} // namespace offload::agent::opencl
