#pragma once

#include "server/capture/file.h"

namespace offload::fuzz {

/// A small capture that has a part of every kind. The first block has 4 KiB.
capture::Capture sample_capture();
/// Writes the sample with its result, in which only the first byte has changed, from 0 to 99.
void write_sample_capture(const Path& path);
/// Reads all of the file, with no look at its hash, which a fuzzer could never get right.
void read_whole_capture(const Path& path);

// The fuzzer's parsers. One takes a whole file, and the other the description in a good one.
void capture_files(const std::string& input, const Path& scratch);
void capture_descriptions(const std::string& input, const Path& scratch);
std::string seed_for_captures(bool is_description, const Path& scratch);

} // namespace offload::fuzz
