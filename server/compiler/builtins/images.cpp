#include "server/base/text.h"
#include "server/compiler/builtins/generated.h"
#include "server/compiler/ir/builder.h"
#include "server/contracts/kernel_interface.h"

#include <map>

namespace offload::compiler {

namespace {

using llvm::Value;

constexpr unsigned channel_count = 4;

llvm::Type* four_lanes_like(Builder& build, const llvm::Type* type) {
    return llvm::FixedVectorType::get(
        type->isFPOrFPVectorTy() ? build.getFloatTy() : build.getInt32Ty(), channel_count);
}

/// Stores a coordinate or a colour as four floats or four ints.
Value* widen_to_channels(Builder& build, Value* value) {
    llvm::Type* wide = four_lanes_like(build, value->getType());
    Value* result = llvm::Constant::getNullValue(wide);
    const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(value->getType());
    for (unsigned lane = 0; lane < (vector != nullptr ? vector->getNumElements() : 1); ++lane) {
        Value* element = vector != nullptr ? build.CreateExtractElement(value, lane) : value;
        if (element->getType()->isHalfTy()) {
            element = build.CreateFPExt(element, build.getFloatTy());
        }
        result = build.CreateInsertElement(result, element, lane);
    }
    return build.spill(result);
}

void define_read(llvm::Function& function, bool sampled) {
    Builder build(function);
    llvm::Type* result = function.getReturnType();
    llvm::Type* wide = four_lanes_like(build, result);
    Value* colour = build.slot(wide);
    Value* coordinate = function.getArg(sampled ? 2 : 1);
    Value* sampler =
        sampled ? build.CreatePtrToInt(function.getArg(1), build.getInt32Ty()) : build.getInt32(0);
    build.call<Service::read_image>(
        {build.plain_pointer(function.getArg(0)), sampler, widen_to_channels(build, coordinate),
         build.getInt32(coordinate->getType()->isFPOrFPVectorTy() ? 1 : 0), colour});
    Value* value = build.CreateLoad(result->isVectorTy() ? wide : wide->getScalarType(), colour);
    build.finish(value->getType() == result ? value : build.CreateFPTrunc(value, result));
}

void define_write(llvm::Function& function) {
    Builder build(function);
    build.call<Service::write_image>({build.plain_pointer(function.getArg(0)),
                                      widen_to_channels(build, function.getArg(1)),
                                      widen_to_channels(build, function.getArg(2))});
    build.CreateRetVoid();
}

Value* query(Builder& build, Value* image, ImageQuery what) {
    return build.call<Service::query_image>(
        {build.plain_pointer(image), build.getInt32(static_cast<uint32_t>(what))});
}

void define_dimensions(llvm::Function& function) {
    Builder build(function);
    auto* type = llvm::cast<llvm::FixedVectorType>(function.getReturnType());
    Value* result = llvm::Constant::getNullValue(type);
    for (unsigned lane = 0; lane < std::min(3U, type->getNumElements()); ++lane) {
        Value* size = query(build, function.getArg(0), static_cast<ImageQuery>(lane));
        result = build.CreateInsertElement(result, size, lane);
    }
    build.finish(result);
}

} // namespace

bool define_image_function(llvm::Function& function, const BuiltinName& name) {
    static const std::map<std::string_view, ImageQuery> queries{
        {"get_image_width", ImageQuery::width},
        {"get_image_height", ImageQuery::height},
        {"get_image_depth", ImageQuery::depth},
        {"get_image_array_size", ImageQuery::layers},
        {"get_image_channel_data_type", ImageQuery::channel_type},
        {"get_image_channel_order", ImageQuery::channel_order}};

    if (name.base == "__translate_sampler_initializer") {
        Builder build(function);
        build.finish(build.CreateIntToPtr(function.getArg(0), function.getReturnType()));
        return true;
    }
    if (!contains(name.parameters, "ocl_image") || contains(name.parameters, "msaa")) {
        return false;
    }
    // Overloads with more parameters are for mipmaps.
    const bool sampled = contains(name.parameters, "ocl_sampler");
    if (name.base.starts_with("read_image") && function.arg_size() == (sampled ? 3 : 2)) {
        define_read(function, sampled);
    } else if (name.base.starts_with("write_image") && function.arg_size() == 3) {
        define_write(function);
    } else if (name.base == "get_image_dim") {
        define_dimensions(function);
    } else if (const auto found = queries.find(name.base); found != queries.end()) {
        Builder build(function);
        build.finish(build.CreateZExt(query(build, function.getArg(0), found->second),
                                      function.getReturnType()));
    }
    return !function.isDeclaration();
}

} // namespace offload::compiler
