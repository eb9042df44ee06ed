// In a block read or write, the lanes of a sub-group take neighbouring elements. The next element
// of a lane's vector lies a whole sub-group further on, or in the next row of an image.
#include "server/base/text.h"
#include "server/compiler/builtins/generated.h"
#include "server/compiler/ir/builder.h"

namespace offload::compiler {

namespace {

/// Reads element `index` of the running lane's part of the block, or writes `value` there.
llvm::Value* move_element(Builder& build, llvm::Function& function, bool is_image, llvm::Type* type,
                          unsigned index, llvm::Value* value) {
    const auto id = [&](size_t offset) {
        return build.CreateLoad(build.getInt32Ty(), build.ids_field(offset));
    };
    llvm::Value* lane = id(offsetof(WorkItemIds, sub_group_local_id));
    if (!is_image) {
        llvm::Value* skipped =
            build.CreateMul(id(offsetof(WorkItemIds, max_sub_group_size)), build.getInt32(index));
        llvm::Value* place =
            build.CreateGEP(type, function.getArg(0), build.CreateAdd(skipped, lane));
        return value != nullptr ? static_cast<llvm::Value*>(build.CreateStore(value, place))
                                : build.CreateLoad(type, place);
    }
    const auto coordinate = [&](uint64_t axis, llvm::Value* further) {
        return build.CreateAdd(build.CreateExtractElement(function.getArg(1), axis), further);
    };
    llvm::Value* size = build.getInt32(build.size_of(type));
    llvm::Value* bytes = value != nullptr ? build.spill(value) : build.slot(type);
    build.call<Service::move_image_bytes>({build.plain_pointer(function.getArg(0)),
                                           coordinate(0, build.CreateMul(lane, size)),
                                           coordinate(1, build.getInt32(index)), bytes, size,
                                           build.getInt32(value != nullptr ? 1 : 0)});
    return build.CreateLoad(type, bytes);
}

} // namespace

bool define_block_access(llvm::Function& function, const BuiltinName& name) {
    std::string_view operation = name.base;
    if (!take_prefix(operation, "intel_sub_group_block_")) {
        return false;
    }
    if (operation.starts_with("prefetch")) {
        Builder(function).CreateRetVoid();
        return true;
    }
    const bool is_image = contains(name.parameters, "ocl_image");
    const bool writes = operation.starts_with("write");
    if (function.arg_size() != 1U + (is_image ? 1 : 0) + (writes ? 1 : 0)) {
        return false;
    }
    Builder build(function);
    llvm::Value* data = writes ? static_cast<llvm::Value*>(function.getArg(function.arg_size() - 1))
                               : llvm::PoisonValue::get(function.getReturnType());
    const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(data->getType());
    llvm::Type* element = data->getType()->getScalarType();
    for (unsigned index = 0; index < (vector != nullptr ? vector->getNumElements() : 1); ++index) {
        if (writes) {
            move_element(build, function, is_image, element, index,
                         vector != nullptr ? build.CreateExtractElement(data, index) : data);
        } else {
            llvm::Value* read = move_element(build, function, is_image, element, index, nullptr);
            data = vector != nullptr ? build.CreateInsertElement(data, read, index) : read;
        }
    }
    build.finish(data);
    return true;
}

} // namespace offload::compiler
