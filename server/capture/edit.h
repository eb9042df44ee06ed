// Gives out a capture's OpenCL C for editing, and puts the edited files back.
#pragma once

#include "server/capture/capture.h"

namespace offload::capture {

struct EditableFile {
    std::string name; ///< It is harmless, and has no folder.
    std::string text;
};

/// The files that the kernels were built from. For SPIR-V, these are only there to be read.
std::vector<EditableFile> editable_files(const Recipe& recipe);

/// Puts `file` in the place of the captured file that has its name, or else of the one that defines
/// `kernel`. Returns the path of the file that it replaced. Throws Error if there is none.
std::string apply_edit(Recipe& recipe, const std::string& kernel, const Path& file);

} // namespace offload::capture
