#pragma once

#include "server/base/files.h"
#include "server/base/text.h"

namespace offload::client {

/// gdb takes a byte order mark for a command. Where gdb's options name a command file that has
/// one, this names a copy in `directory` without it. Throws Error for a file in UTF-16.
Strings with_plain_command_files(Strings gdb_options, const Path& directory);

} // namespace offload::client
