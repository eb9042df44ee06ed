// The parameters that a device copy takes after the kernel's own. contracts/device_report.h lists
// them. Passes find out only gradually which are needed, so until the end each is a marker.
#pragma once

#include "server/compiler/ir/builder.h"

namespace offload::compiler {

llvm::Value* report_parameter(Builder& build);
/// One of the 64-bit numbers that follow the report.
llvm::Value* number_parameter(Builder& build, uint32_t index);
/// Replaces the kernel by one that takes the report and `numbers` numbers, and returns that. All
/// markers must have been inlined into the kernel.
llvm::Function& add_extra_parameters(llvm::Function& kernel, uint32_t numbers);

} // namespace offload::compiler
