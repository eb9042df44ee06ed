#pragma once

#include "server/base/files.h"
#include "server/base/text.h"

namespace offload::client {

/// gdb mistakes a byte order mark for a command. This copies each command file that has one to
/// `directory` without it, and returns options that name the copies. Throws Error for a file in
/// UTF-16.
Strings with_plain_command_files(Strings gdb_options, const Path& directory);

} // namespace offload::client
