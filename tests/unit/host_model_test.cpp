// The host model, driven with made-up handles as an adapter would drive it.
#include "server/agent/host_model/allocations.h"
#include "server/agent/host_model/model.h"
#include "server/agent/host_model/quarantine.h"
#include "server/agent/host_model/transfers.h"
#include "server/contracts/check_interface.h"
#include "tests/unit/checked_process.h"

namespace offload::agent {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Role = Submission::Role;

constexpr uint64_t size = 64;

class HostModelTest : public CheckedProcess {
protected:
    // The held-back releases refer to this object.
    void TearDown() override { empty_quarantine(); }

    static Handle make_buffer(const BufferOrigin& origin = {}, uint64_t bytes = size) {
        const Handle handle = new_handle();
        add_buffer(handle, new_buffer(Buffer::Kind::buffer, nullptr, bytes), origin);
        return handle;
    }

    static Operand whole(Handle handle) {
        const BufferPointer buffer = find_buffer(handle);
        return {buffer, {{0, buffer->size}}};
    }

    /// Submits a command that fills the buffer, if there is one, and returns the command's event.
    static Handle submit(Handle queue, bool in_order, Handle buffer,
                         const std::vector<Handle>& after = {}, Role role = Role::work) {
        const Submission submission(queue, in_order, after, role);
        submission.apply([command = submission.command(),
                          to = buffer != nullptr ? whole(buffer) : Operand{}](HostModel& model) {
            apply_transfer(model, command, to, {});
        });
        const Handle event = new_handle();
        submission.name_event(event);
        return event;
    }

    static bool is_written(Handle handle, uint64_t offset) {
        const BufferPointer buffer = find_buffer(handle);
        return buffer->storage->shadow.codes()[buffer->offset + offset] == shadow::written;
    }

    bool release(Handle buffer) {
        return release_buffer(buffer, [this] { ++real_releases_; });
    }

    char* allocate_shared() {
        return static_cast<char*>(allocate(new_buffer(Buffer::Kind::shared, nullptr, size), false,
                                           0, [this](size_t) { return memory_.data(); }));
    }

    Handle queue_ = new_handle();
    Handle other_queue_ = new_handle();
    std::array<int32_t, 64> memory_{};
    int real_releases_ = 0;
};

TEST_F(HostModelTest, OnlyAnInOrderQueueOrdersItsCommands) {
    const Handle buffer = make_buffer();
    submit(queue_, true, buffer);
    submit(queue_, true, buffer);
    EXPECT_THAT(new_findings(), IsEmpty());
    const Handle second = make_buffer();
    submit(other_queue_, false, second);
    submit(other_queue_, false, second);
    EXPECT_THAT(new_findings(), ElementsAre("kernel-race"));
}

TEST_F(HostModelTest, AnEventOrAWaitOrdersTwoQueues) {
    const Handle buffer = make_buffer();
    submit(other_queue_, true, buffer, {submit(queue_, true, buffer)});
    mark_complete(last_commands_of(other_queue_));
    submit(queue_, true, buffer);
    EXPECT_THAT(new_findings(), IsEmpty());
    submit(other_queue_, true, buffer);
    EXPECT_THAT(new_findings(), ElementsAre("kernel-race"));
}

TEST_F(HostModelTest, ABarrierOrdersLaterCommandsAndAMarkerOnlyThoseThatWaitForIt) {
    const Handle buffer = make_buffer();
    submit(queue_, false, buffer);
    submit(queue_, false, nullptr, {}, Role::barrier);
    submit(queue_, false, buffer);
    submit(queue_, false, buffer, {submit(queue_, false, nullptr, {}, Role::marker)});
    EXPECT_THAT(new_findings(), IsEmpty());
    submit(queue_, false, nullptr, {}, Role::marker);
    submit(queue_, false, buffer);
    EXPECT_THAT(new_findings(), ElementsAre("kernel-race"));
}

TEST_F(HostModelTest, AHostEventHoldsUpAllThatFollowsIt) {
    const Handle buffer = make_buffer();
    const Handle event = new_handle();
    add_host_event(event);
    submit(queue_, true, nullptr, {event});
    const Commands fill = commands_of({submit(queue_, true, buffer)});
    EXPECT_TRUE(is_unset_host_event(event));
    EXPECT_FALSE(can_run(*fill.at(0)));
    EXPECT_FALSE(is_written(buffer, 0));
    set_host_event(event);
    EXPECT_FALSE(is_unset_host_event(event));
    EXPECT_TRUE(is_written(buffer, 0));
}

TEST_F(HostModelTest, ASubBufferSharesItsParentsMemoryAndKeepsItAlive) {
    const Handle parent = make_buffer();
    const Handle part = make_buffer({.parent = parent, .offset = 16}, 16);
    submit(queue_, true, part);
    EXPECT_FALSE(is_written(parent, 15));
    EXPECT_TRUE(is_written(parent, 16));
    EXPECT_FALSE(is_written(parent, 32));
    EXPECT_FALSE(release(parent));
    EXPECT_FALSE(find_buffer(parent)->freed);
    EXPECT_FALSE(release(part));
    EXPECT_TRUE(find_buffer(parent)->freed);
}

TEST_F(HostModelTest, TheLastReleaseIsHeldBack) {
    const Handle buffer = make_buffer();
    retain_buffer(buffer);
    EXPECT_FALSE(release(buffer));
    EXPECT_TRUE(release(buffer));
    EXPECT_TRUE(is_held_back(buffer));
    EXPECT_EQ(real_releases_, 0);
    EXPECT_TRUE(empty_quarantine());
    EXPECT_EQ(real_releases_, 1);
    EXPECT_EQ(find_buffer(buffer), nullptr);
}

TEST_F(HostModelTest, AReleaseThatSomeoneMayBeWaitingForIsNotHeldBack) {
    const Handle with_callback = make_buffer();
    note_destruction_callback(with_callback);
    EXPECT_FALSE(release(with_callback));
    EXPECT_FALSE(release(make_buffer({}, max_held_on_gpu + 1)));
    EXPECT_TRUE(release(make_buffer({.on_cpu = true}, max_held_on_gpu + 1)));
}

TEST_F(HostModelTest, OnlyTheStartOfALiveAllocationCanBeFreed) {
    char* pointer = allocate_shared();
    EXPECT_EQ(pointer_to_free(nullptr), nullptr);
    EXPECT_EQ(pointer_to_free(pointer), memory_.data());
    EXPECT_THAT(new_findings(), IsEmpty());
    const auto expect_invalid = [&](const void* freed) {
        EXPECT_EQ(pointer_to_free(freed), nullptr);
        EXPECT_THAT(new_findings(), ElementsAre("invalid-free"));
    };
    expect_invalid(pointer + 4);
    expect_invalid(new_handle());
    free_later(pointer, false, false, [this] { ++real_releases_; });
    expect_invalid(pointer);
    EXPECT_EQ(real_releases_, 0);
    empty_quarantine();
    EXPECT_EQ(real_releases_, 1);
    EXPECT_EQ(find_allocation(pointer), nullptr);
}

TEST_F(HostModelTest, AMappingIsTheHostsUntilItEndsAndShowsWhatTheHostWrote) {
    const Handle buffer = make_buffer();
    const MappingKey key{buffer, memory_.data()};
    const Mapping made =
        apply_map(Submission(queue_, true, {}, Role::work), key, whole(buffer), true, false);
    add_mapping(key, made, true);
    memory_[1] = 7;
    EXPECT_FALSE(lock_host_model()->memory.order.is_complete(*made.host));

    const Submission unmap(queue_, true, {}, Role::work);
    unmap.apply([command = unmap.command(), mapping = remove_mapping(key)](HostModel& model) {
        apply_unmap(model, command, mapping);
    });
    EXPECT_TRUE(lock_host_model()->memory.order.is_complete(*made.host));
    EXPECT_FALSE(is_written(buffer, 0));
    EXPECT_TRUE(is_written(buffer, 4));
    // Unmapping writes the buffer, so another queue must wait for it.
    submit(other_queue_, true, buffer);
    EXPECT_THAT(new_findings(), ElementsAre("kernel-race"));
}

} // namespace
} // namespace offload::agent
