#include "server/agent/level_zero/stream.h"

#include "server/base/error.h"

namespace offload::agent::level_zero {

namespace {

void check(ze_result_t result, const char* call) {
    if (result != ZE_RESULT_SUCCESS) {
        throw Error(call + (" failed with " + name_of(result)));
    }
}

} // namespace

Stream::Stream(Context its_context, Device its_device, const ze_command_queue_desc_t& description,
               List list)
    : context(its_context), device(its_device),
      is_synchronous(description.mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS),
      description_(description), list_(list) {
    description_.pNext = nullptr;
    description_.mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS;
}

Stream::~Stream() {
    if (owns_list_) {
        next.zeCommandListDestroy(list_);
    }
    if (drained_ != nullptr) {
        next.zeEventDestroy(drained_);
    }
    if (pool_ != nullptr) {
        next.zeEventPoolDestroy(pool_);
    }
}

List Stream::list() {
    if (list_ == nullptr) {
        check(next.zeCommandListCreateImmediate(context, device, &description_, &list_),
              "zeCommandListCreateImmediate");
        owns_list_ = true;
    }
    has_new_work_ = true;
    return list_;
}

ze_result_t Stream::drain(uint64_t timeout) {
    // Older drivers cannot wait for an immediate list, but all can wait for an event.
    while (is_draining_ || has_new_work_) {
        if (drained_ == nullptr) {
            const ze_event_pool_desc_t pool{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr,
                                            ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 1};
            const ze_event_desc_t event{ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr, 0,
                                        ZE_EVENT_SCOPE_FLAG_HOST, ZE_EVENT_SCOPE_FLAG_HOST};
            check(next.zeEventPoolCreate(context, &pool, 1, &device, &pool_), "zeEventPoolCreate");
            check(next.zeEventCreate(pool_, &event, &drained_), "zeEventCreate");
        }
        if (!is_draining_) {
            next.zeEventHostReset(drained_);
            check(next.zeCommandListAppendBarrier(list_, drained_, 0, nullptr),
                  "zeCommandListAppendBarrier");
            is_draining_ = std::exchange(has_new_work_, false);
        }
        if (const ze_result_t result = next.zeEventHostSynchronize(drained_, timeout);
            result != ZE_RESULT_SUCCESS) {
            return result;
        }
        is_draining_ = false;
    }
    return ZE_RESULT_SUCCESS;
}

bool Stream::is_clear() {
    if (unseen_work_ended && unseen_work_ended()) {
        unseen_work_ended = nullptr;
    }
    return !unseen_work_ended;
}

} // namespace offload::agent::level_zero
