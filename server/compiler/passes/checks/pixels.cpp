// Lets the engine check each read and write of an image, and gives a pixel that is read its shadow.
#include "server/compiler/passes/checks/markers.h"
#include "server/contracts/check_interface.h"

namespace offload::compiler {

using namespace llvm;

namespace {

uint32_t channels_for(const CallInst& call, const std::string& name) {
    if (!name.ends_with("i")) {
        return pixel_use::floats;
    }
    if (call.getModule()->getNamedMetadata("spirv.MemoryModel") != nullptr) {
        return pixel_use::signed_integers | pixel_use::unsigned_integers;
    }
    return name.ends_with("ui") ? pixel_use::unsigned_integers : pixel_use::signed_integers;
}

} // namespace

bool check_pixel(CallInst& call, const BuiltinName& name, const Instrumentation& with) {
    const bool writes = name.base.starts_with("write_image");
    const bool sampled = contains(name.parameters, "ocl_sampler");
    // Overloads with more parameters are for mipmaps and multisampled images.
    if ((!writes && !name.base.starts_with("read_image")) ||
        !contains(name.parameters, "ocl_image") || call.arg_size() != (writes || sampled ? 3 : 2)) {
        return false;
    }
    Builder build(&call);
    Value* coordinate = call.getArgOperand(sampled ? 2 : 1);
    Value* slot = build.scratch(ArrayType::get(build.getInt32Ty(), 4), 0);
    build.CreateMemSet(slot, build.getInt8(0), 4 * sizeof(int32_t), {});
    build.CreateStore(coordinate, slot);
    const uint32_t use =
        channels_for(call, name.base) | (writes ? pixel_use::writes : 0) |
        (sampled ? pixel_use::sampled : 0) |
        (coordinate->getType()->isFPOrFPVectorTy() ? pixel_use::float_coordinates : 0);
    // Programs leave the channels unwritten that the image lacks, so only the first one counts.
    Value* colour = writes ? with.shadows.of(call.getArgOperand(2)) : build.getInt32(0);
    if (colour->getType()->isVectorTy()) {
        colour = build.CreateExtractElement(colour, uint64_t{0});
    }
    Value* code = build.call<Service::use_pixel>(
        {build.plain_pointer(call.getArgOperand(0)),
         sampled ? build.CreatePtrToInt(call.getArgOperand(1), build.getInt32Ty())
                 : build.getInt32(0),
         slot, build.getInt32(use), build.getInt32(with.tables.site(call)),
         with.doubt(build, coordinate), Shadows::code(build, colour)});
    if (!writes) {
        // A pixel at unwritten coordinates is unwritten too.
        with.shadows.propagate(call);
        Builder last(&call);
        code = last.CreateBinaryIntrinsic(Intrinsic::umax, code, with.doubt(last, &call));
        with.shadows.set(&call, with.shadows.filled(last, last.CreateTrunc(code, last.getInt8Ty()),
                                                    call.getType()));
    }
    return true;
}

} // namespace offload::compiler
