// A capture carries its program's files, so that it can be built on a machine that lacks them.
#pragma once

#include "server/daemon/cache.h"

namespace offload::server {

/// Leaves the job's recipe, with the files that the build has read, for a capture to pick up. They
/// are read now, because a program may change or delete them once it is built. It does nothing in a
/// run that makes no captures.
void keep_for_capture(const Path& run_directory, const CompileJob& job, const CompileReply& reply);

/// Saves a copy of each carried file that is not on this machine as it was, and tells the job
/// where.
void unpack_carried_files(CompileJob& job, CompileReply& reply, const Cache& cache);

} // namespace offload::server
