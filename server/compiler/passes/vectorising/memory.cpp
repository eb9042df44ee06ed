// A pack's loads and stores, and the checks and traces that come before them.
#include "server/base/error.h"
#include "server/compiler/ir/marks.h"
#include "server/compiler/passes/vectorising/pack.h"
#include "server/contracts/check_state.h"

namespace offload::compiler {

using namespace llvm;

namespace {

/// Whether the lanes' accesses lie next to each other, unless something has wrapped round.
bool is_contiguous(const Pack& pack, const Value* address, uint64_t size) {
    const Shape shape = pack.shapes.of(address);
    return shape.is_strided() && shape.stride == static_cast<int64_t>(size);
}

/// AVX2 has masked loads only for elements of these sizes.
bool has_masked_loads(const DataLayout& layout, Type* type) {
    return is_contained({32U, 64U},
                        layout.getTypeSizeInBits(type->getScalarType()).getFixedValue());
}

/// The processor's own gather instructions are slower than this on many models.
Value* gather(Pack& pack, LoadInst& load) {
    Builder& build = pack.build;
    Type* pointer = load.getPointerOperandType();
    Value* harmless =
        build.CreatePointerBitCastOrAddrSpaceCast(build.scratch(load.getType(), 0), pointer);
    Value* addresses = build.scratch(pack_type(pointer), 1);
    Value* conditions = pack.as_conditions(pack.active, pointer);
    build.CreateAlignedStore(build.CreateSelect(conditions, pack.lanes(load.getPointerOperand()),
                                                build.CreateVectorSplat(pack_lanes, harmless)),
                             addresses, Align(1));
    Value* all = PoisonValue::get(pack_type(load.getType()));
    for (unsigned lane = 0; lane < pack_lanes; ++lane) {
        // Unless this is volatile, LLVM takes each address out of a register, which costs more.
        Value* address =
            build.CreateLoad(pointer, build.CreateConstGEP1_32(pointer, addresses, lane), true);
        all = build.CreateInsertElement(
            all, build.CreateAlignedLoad(load.getType(), address, Align(1)), lane);
    }
    return all;
}

Value* load_lanes(Pack& pack, LoadInst& load, bool contiguous) {
    Builder& build = pack.build;
    Value* address = load.getPointerOperand();
    Type* type = pack_type(load.getType());
    const bool masks = has_masked_loads(load.getDataLayout(), load.getType());
    const auto conditions = [&] { return pack.as_conditions(pack.active, load.getType()); };
    if (!contiguous) {
        return load.getType()->isVectorTy() ? pack.lane_by_lane(load) : gather(pack, load);
    }
    const auto in_turn = [&] { return pack.lane_by_lane(load); };
    const auto masked = [&]() -> Value* {
        return build.CreateMaskedLoad(type, pack.first(address), Align(1), conditions());
    };
    return pack.branch(
        build.CreateAnd(pack.holds(address), pack.is_full()),
        [&] { return build.CreateAlignedLoad(type, pack.first(address), Align(1)); },
        [&] { return masks ? pack.branch(pack.holds(address), masked, in_turn) : in_turn(); });
}

void store_lanes(Pack& pack, StoreInst& store, bool contiguous) {
    Value* address = store.getPointerOperand();
    if (!contiguous) {
        pack.lane_by_lane(store);
        return;
    }
    pack.branch(
        pack.build.CreateAnd(pack.holds(address), pack.is_full()),
        [&] {
            pack.build.CreateAlignedStore(pack.lanes(store.getValueOperand()), pack.first(address),
                                          Align(1));
            return nullptr;
        },
        [&] { return pack.lane_by_lane(store); });
}

/// The arguments of helper::try_read and helper::try_write.
struct LaneCheck {
    bool writes;
    Value* area;
    Value* address;
    ConstantInt* size;
    ConstantInt* alignment;
    Value* tag;
    ConstantInt* races;
};

/// All checks of one size share a function that goes through the lanes, which keeps the code small.
Function* lanes_checker(Builder& caller, const LaneCheck& check) {
    const std::string helper = check.writes ? helper::write_lanes : helper::read_lanes;
    const std::string name = helper + "." + std::to_string(check.size->getZExtValue()) + "." +
                             std::to_string(check.alignment->getZExtValue());
    if (Function* known = caller.module().getFunction(name)) {
        return known;
    }
    auto* type = FunctionType::get(
        caller.getVoidTy(),
        {check.area->getType(), caller.getPtrTy(), caller.getInt64Ty(), caller.getInt32Ty()},
        false);
    auto* function = Function::Create(type, Function::InternalLinkage, name, caller.module());
    Builder build(*function);
    build.call_named(helper, build.getVoidTy(),
                     {function->getArg(0), function->getArg(1), check.size, check.alignment,
                      function->getArg(2), check.races, function->getArg(3)});
    build.CreateRetVoid();
    return function;
}

void check_lanes(Pack& pack, const LaneCheck& check) {
    Builder& build = pack.build;
    if (!pack.shapes.of(check.area).is_uniform() || !pack.shapes.of(check.tag).is_uniform()) {
        throw Error("its work-items choose between buffers");
    }
    Value* area = pack.first(check.area);
    Value* tag = pack.first(check.tag);
    Value* active = build.CreateZExt(pack.active, build.getInt32Ty());
    const bool is_same = !check.writes && pack.shapes.of(check.address).is_uniform();
    const auto one_by_one = [&] {
        // Two readers of a word leave the same stamps as any larger number.
        Value* chosen =
            is_same ? build.call_named(helper::outer_lanes, build.getInt32Ty(), {active}) : active;
        build.CreateCall(lanes_checker(build, check),
                         {area, pack.spill(check.address, 0), tag, chosen});
        return nullptr;
    };
    if (!is_same && !is_contiguous(pack, check.address, check.size->getZExtValue())) {
        one_by_one();
        return;
    }
    const char* helper = is_same        ? helper::read_same
                         : check.writes ? helper::write_pack
                                        : helper::read_pack;
    // The helper rejects this address, since it lies in no area.
    Value* address = build.CreateSelect(pack.holds(check.address), pack.first(check.address),
                                        build.getInt64(uint64_t{1} << 63));
    pack.branch(
        build.call_named(helper, build.getInt1Ty(),
                         {area, address, check.size, check.alignment, tag, check.races, active}),
        nullptr, one_by_one);
}

void trace_lanes(Pack& pack, CallInst& call) {
    Builder& build = pack.build;
    if (!pack.shapes.of(call.getArgOperand(0)).is_uniform()) {
        throw Error("the optimiser has merged two of its accesses");
    }
    Value* address = pack.lanes(call.getArgOperand(1));
    Value* entries = build.CreateOr(address, pack.lanes(call.getArgOperand(2)));
    build.call_named(helper::trace_pack, build.getVoidTy(),
                     {pack.first(call.getArgOperand(0)), build.CreateFreeze(entries),
                      build.CreateZExt(pack.active, build.getInt32Ty())});
}

/// The engine reports a barrier that some lanes skip, as it does one that whole packs skip.
void meet_at_barrier(Pack& pack, CallInst& call) {
    Builder& build = pack.build;
    Value* arrived = build.CreateUnaryIntrinsic(Intrinsic::ctpop, pack.active);
    build.CreateStore(build.CreateZExt(arrived, build.getInt32Ty()),
                      build.state_field(offsetof(CheckState, arrived)));
    build.call<Service::collective>(
        {call.getArgOperand(0), ConstantPointerNull::get(build.getPtrTy()), build.getInt64(0)});
}

} // namespace

void access_memory(Pack& pack, Instruction& access) {
    if (id_read_by(access)) {
        // The ids stay the same for a work-item, but not for the loop over a group's packs.
        Instruction* id = pack.once(access);
        id->dropUnknownNonDebugMetadata();
        return pack.define(access, {id});
    }
    if (pack.shapes.has_uniform_operands(access)) {
        return pack.define(access, {pack.once(access)});
    }
    Value* address = getLoadStorePointerOperand(&access);
    Type* type = getLoadStoreType(&access);
    const DataLayout& layout = access.getDataLayout();
    const bool contiguous = layout.typeSizeEqualsStoreSize(type->getScalarType()) &&
                            is_contiguous(pack, address, layout.getTypeStoreSize(type));
    if (auto* load = dyn_cast<LoadInst>(&access)) {
        pack.define(access, {.lanes = load_lanes(pack, *load, contiguous)});
    } else {
        store_lanes(pack, cast<StoreInst>(access), contiguous);
    }
}

bool call_engine(Pack& pack, CallInst& call) {
    const StringRef name = call.getCalledOperand()->getName();
    const auto constant = [&](unsigned position) {
        auto* number = dyn_cast<ConstantInt>(call.getArgOperand(position));
        return number != nullptr ? number
                                 : throw Error("the optimiser has merged two of its accesses");
    };
    if (name == helper::try_read || name == helper::try_write) {
        check_lanes(pack, {name == helper::try_write, call.getArgOperand(0), call.getArgOperand(1),
                           constant(2), constant(3), call.getArgOperand(4), constant(5)});
    } else if (name == helper::try_trace) {
        trace_lanes(pack, call);
    } else if (name == mark::expect) {
        Value* as_expected =
            pack.build.CreateICmpEQ(pack.where(call.getArgOperand(0)), pack.active);
        pack.branch(as_expected, nullptr, [&] {
            pack.build.call<Service::give_up>({})->setDoesNotReturn();
            return nullptr;
        });
    } else if (name == service_symbol(Service::collective)) {
        meet_at_barrier(pack, call);
    } else if (name == service_symbol(Service::expose) && pack.shapes.has_uniform_operands(call)) {
        pack.once(call);
    } else if (name.starts_with(imports::prefix) && call.doesNotAccessMemory() &&
               !pack.shapes.has_uniform_operands(call)) {
        throw Error("its work-items have pointers to different areas");
    } else {
        return false;
    }
    return true;
}

} // namespace offload::compiler
