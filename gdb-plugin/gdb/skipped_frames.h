// Takes frames out of gdb's view of a stack.
//
// A frame filter would only keep them out of `bt`, and leave gaps in its numbers. Here an unwinder
// makes a frame's caller the next frame that is wanted. So `bt`, `frame`, `up`, `down`, MI and DAP
// all see the same frames with the same numbers.
#pragma once

#include "gdb-plugin/gdb/gdb.h"

namespace offload::gdb {

/// Takes the frames that `is_unwanted` chooses out of the selected thread's stack, until the
/// program is resumed. The selected frame stays selected. Some frames have to stay: the innermost,
/// those that share a function call with an inlined frame that is wanted, and those that no wanted
/// frame follows.
void skip_frames(const std::function<bool(const Frame&)>& is_unwanted);
/// Puts all threads' frames back. The selected frame stays selected.
void restore_frames();
/// The frames that are now left out of the selected thread's stack.
std::vector<Frame> skipped_frames();
/// Whether a frame that was left out in this process returns to `address`. If gdb has set a
/// breakpoint there, it waits for the return of the frame before the skipped ones.
bool follows_skipped_frames(uint64_t address);

} // namespace offload::gdb
