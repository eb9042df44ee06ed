#include "server/compiler/passes/checks/accesses.h"

#include "server/compiler/ir/marks.h"
#include "server/contracts/check_interface.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Support/KnownBits.h>

namespace offload::compiler {

using namespace llvm;

namespace {

constexpr uint64_t max_inline_bytes = 64;

bool tolerates_atomics(const Instruction& access) {
    return isa<LoadInst>(access) && (access.isVolatile() || mark::get(&access, mark::guess));
}

Value* is_set(Builder& build, Value* shadow) {
    Type* type = shadow->getType();
    return build.CreateIsNotNull(
        type->isAggregateType()
            ? Shadows::code(build, shadow)
            : build.CreateBitCast(shadow, build.getIntNTy(type->getPrimitiveSizeInBits())));
}

uint32_t alignment_of(const Instruction& access) {
    if (const auto* update = dyn_cast<AtomicRMWInst>(&access)) {
        return update->getAlign().value();
    }
    const auto* swap = dyn_cast<AtomicCmpXchgInst>(&access);
    return (swap != nullptr ? swap->getAlign()
                            : getLoadStoreAlignment(const_cast<Instruction*>(&access)))
        .value();
}

} // namespace

uint32_t Accesses::site_of(const Instruction& access, const Value* pointer, uint64_t size) {
    // The last index that is not constant gives the size of the elements that a report counts in.
    for (const GEPOperator* step = nullptr;
         (step = dyn_cast<GEPOperator>(pointer->stripPointerCasts())) != nullptr;
         pointer = step->getPointerOperand()) {
        if (!step->hasAllConstantIndices()) {
            size = access.getDataLayout().getTypeAllocSize(step->getResultElementType());
            break;
        }
    }
    return tables_.site(access, static_cast<uint32_t>(size));
}

void Accesses::check_alignment(Instruction& access, Value* pointer, uint32_t alignment,
                               bool writes) {
    // Asking for a private variable's area would keep it out of registers.
    const Provenance::Private* place = provenance_.private_place(pointer);
    if (alignment == 1 || is_trusted(pointer) || unset_code(pointer) ||
        (place != nullptr &&
         computeKnownBits(place->offset, access.getDataLayout()).countMinTrailingZeros() >=
             Log2_32(alignment))) {
        return;
    }
    Value* area = provenance_.area(pointer);
    Builder build(&access);
    Value* excess =
        build.CreateAnd(build.CreatePtrToInt(pointer, build.getInt64Ty()), alignment - 1);
    if_rarely(build,
              build.CreateAnd(build.CreateIsNotNull(excess),
                              build.CreateNot(is_set(build, shadows_.of(pointer)))),
              [&](Builder& rare) {
                  rare.call<Service::misalign>({area, rare.plain_pointer(pointer),
                                                rare.getInt32(alignment),
                                                rare.getInt32(site_of(access, pointer, alignment)),
                                                rare.getInt32(writes ? 1 : 0)});
              });
}

Accesses::Addresses Accesses::check_private(Instruction& access, Value* pointer, uint64_t size) {
    check_alignment(access, pointer, alignment_of(access), isa<StoreInst>(access));
    const Provenance::Private place = *provenance_.private_place(pointer);
    Builder build(&access);
    Addresses inside{pointer, build.CreatePtrAdd(place.shadow, place.offset)};
    Value* doubt = shadows_.of(pointer);
    if (place.has_room(size) && is_zero(doubt)) {
        return inside;
    }
    Value* outside = size > place.size
                         ? build.getTrue()
                         : build.CreateICmpUGT(place.offset, build.getInt64(place.size - size));
    Addresses spare{};
    const auto merge =
        if_rarely(build, build.CreateOr(outside, is_set(build, doubt)), [&](Builder& rare) {
            Value* memory = rare.call<Service::stray>(
                {rare.getInt32(tables_.variable(*place.variable)), place.offset,
                 rare.getInt64(size), rare.getInt32(site_of(access, pointer, size)),
                 Shadows::code(rare, doubt), rare.getInt32(isa<StoreInst>(access) ? 1 : 0)});
            spare = {rare.CreatePointerBitCastOrAddrSpaceCast(memory, pointer->getType()),
                     rare.CreatePtrAdd(memory, rare.getInt64(size))};
        });
    return {merge(spare.data, inside.data), merge(spare.shadow, inside.shadow)};
}

Value* Accesses::try_inline(Instruction& access, Value* pointer, uint64_t size, Value* doubt,
                            function_ref<Value*(Builder&)> slow_path) {
    Builder build(&access);
    const auto call_engine = [&](Builder& at) {
        return at.CreatePointerBitCastOrAddrSpaceCast(slow_path(at), pointer->getType());
    };
    merge_ = nullptr;
    if (!tables_.variant().fast || size > max_inline_bytes || (size > 2 && size % 4 != 0)) {
        return call_engine(build);
    }
    const uint32_t site = site_of(access, pointer, size);
    Value* tag = build.getInt64((site <= max_stamped_site ? site << stamp_site_shift : 0) |
                                (tolerates_atomics(access) ? stamp_qualified : 0));
    if (mark::get(&access, mark::copies)) {
        Value* copier =
            build.CreateLoad(build.getInt32Ty(), build.state_field(offsetof(CheckState, copier)));
        tag = build.CreateOr(
            tag, build.CreateShl(build.CreateZExt(copier, build.getInt64Ty()), stamp_item_shift));
    }
    Value* area = provenance_.area(pointer);
    // If anything is unwritten, use an address that lies in no area, so that the inline check
    // fails.
    Value* address = build.CreateSelect(doubt, build.getInt64(uint64_t{1} << 63),
                                        build.CreatePtrToInt(pointer, build.getInt64Ty()));
    Value* done = build.call_named(
        isa<LoadInst>(access) ? helper::try_read : helper::try_write, build.getInt1Ty(),
        {area, address, build.getInt64(size), build.getInt64(alignment_of(access)), tag,
         build.getInt1(includes(tables_.variant().checks, Checks::races))});
    Value* redirected = nullptr;
    merge_ = if_rarely(build, build.CreateNot(done),
                       [&](Builder& rare) { redirected = call_engine(rare); });
    return merge_(redirected, pointer);
}

void Accesses::check(LoadInst& load) {
    Value* pointer = load.getPointerOperand();
    Builder build(&load);
    Type* type = shadows_.type_for(load.getType());
    const uint64_t size = load.getDataLayout().getTypeStoreSize(load.getType());
    if (const auto code = unset_code(pointer)) {
        // Other code still refers to the load, so it stays, and reads zeroes from a stack slot.
        shadows_.set(&load, shadows_.filled(build, build.getInt8(*code), load.getType()));
        load.setOperand(
            0, build.CreatePointerBitCastOrAddrSpaceCast(
                   build.spill(Constant::getNullValue(load.getType())), pointer->getType()));
        load.setAlignment(Align(1));
        return;
    }
    if (has_pointers(load.getType())) {
        provenance_.recall(load);
    }
    if (is_trusted(pointer)) {
        return;
    }
    Value* shadow = nullptr;
    if (provenance_.private_place(pointer) != nullptr) {
        const Addresses at = check_private(load, pointer, size);
        shadow = Builder(&load).CreateAlignedLoad(type, at.shadow, Align(1));
        load.setOperand(0, at.data);
    } else {
        Value* area = provenance_.area(pointer);
        Value* doubt = shadows_.of(pointer);
        load.setOperand(0, try_inline(load, pointer, size, is_set(build, doubt), [&](Builder& at) {
                            Value* slot = at.scratch(type, 0);
                            Value* data = at.call<Service::load>(
                                {area, at.plain_pointer(pointer), at.getInt64(size),
                                 at.getInt32(site_of(load, pointer, size)),
                                 Shadows::code(at, doubt), slot,
                                 at.getInt32(tolerates_atomics(load) ? 1 : 0),
                                 at.getInt32(alignment_of(load))});
                            shadow = at.CreateLoad(type, slot);
                            return data;
                        }));
        shadow = merge_ ? merge_(shadow, Constant::getNullValue(type)) : shadow;
    }
    shadows_.set(&load, shadow);
}

void Accesses::check(StoreInst& store) {
    Value* pointer = store.getPointerOperand();
    Value* value = store.getValueOperand();
    if (is_trusted(pointer)) {
        return;
    }
    if (has_pointers(value->getType())) {
        provenance_.remember(store);
    }
    const uint64_t size = store.getDataLayout().getTypeStoreSize(value->getType());
    Value* shadow = shadows_.of(value);
    if (provenance_.private_place(pointer) != nullptr) {
        const Addresses at = check_private(store, pointer, size);
        Builder(&store).CreateAlignedStore(shadow, at.shadow, Align(1));
        store.setOperand(1, at.data);
        return;
    }
    Value* area = provenance_.area(pointer);
    Value* doubt = shadows_.of(pointer);
    Builder build(&store);
    store.setOperand(
        1,
        try_inline(store, pointer, size,
                   build.CreateOr(is_set(build, doubt), is_set(build, shadow)), [&](Builder& at) {
                       const std::array slots{at.scratch(value->getType(), 1),
                                              at.scratch(shadow->getType(), 0)};
                       if (value->getType()->isAggregateType()) {
                           at.CreateMemSet(slots[1], at.getInt8(shadow::written), size, {});
                       }
                       at.CreateStore(value, slots[0]);
                       at.CreateStore(shadow, slots[1]);
                       return at.call<Service::store>(
                           {area, at.plain_pointer(pointer), at.getInt64(size),
                            at.getInt32(site_of(store, pointer, size)), Shadows::code(at, doubt),
                            slots[0], slots[1], at.getInt32(alignment_of(store))});
                   }));
}

/// If a copy or fill is known to stay inside private variables, updates their shadows without
/// calling the engine. Returns whether it did.
bool Accesses::copy_privately(MemIntrinsic& bulk) {
    const auto* length = dyn_cast<ConstantInt>(bulk.getLength());
    const Provenance::Private* to = provenance_.private_place(bulk.getRawDest());
    if (length == nullptr || to == nullptr || !to->has_room(length->getZExtValue())) {
        return false;
    }
    Builder build(&bulk);
    const auto shadow_at = [&](const Provenance::Private* place) {
        return build.CreatePtrAdd(place->shadow, place->offset);
    };
    const auto* copy = dyn_cast<MemTransferInst>(&bulk);
    Value* source = copy != nullptr ? copy->getRawSource() : nullptr;
    if (const auto code = source != nullptr ? unset_code(source) : std::nullopt) {
        build.CreateMemSet(shadow_at(to), build.getInt8(*code), bulk.getLength(), {});
        build.CreateMemSet(bulk.getRawDest(), build.getInt8(0), bulk.getLength(), {});
        bulk.eraseFromParent();
        return true;
    }
    if (source == nullptr || is_trusted(source)) {
        build.CreateMemSet(shadow_at(to), build.getInt8(shadow::written), bulk.getLength(), {});
        return true;
    }
    const Provenance::Private* from = provenance_.private_place(source);
    if (from == nullptr || !from->has_room(length->getZExtValue()) || from->holds_pointers) {
        return false;
    }
    build.CreateMemMove(shadow_at(to), {}, shadow_at(from), {}, bulk.getLength());
    return true;
}

void Accesses::check(MemIntrinsic& bulk) {
    // A copy of a length that varies may copy nothing, and then its addresses do not matter.
    if (isa<ConstantInt>(bulk.getLength())) {
        check_alignment(bulk, bulk.getRawDest(), bulk.getDestAlign().valueOrOne().value(), true);
        if (const auto* copy = dyn_cast<MemTransferInst>(&bulk)) {
            check_alignment(bulk, copy->getRawSource(), copy->getSourceAlign().valueOrOne().value(),
                            false);
        }
    }
    if (copy_privately(bulk)) {
        return;
    }
    Builder build(&bulk);
    Value* to = bulk.getRawDest();
    Value* length = build.CreateZExt(bulk.getLength(), build.getInt64Ty());
    const auto* known = dyn_cast<ConstantInt>(length);
    Value* area = provenance_.area(to);
    Value* address = build.plain_pointer(to);
    Value* site = build.getInt32(site_of(bulk, to, known != nullptr ? known->getZExtValue() : 1));
    Value* doubt = Shadows::code(build, shadows_.of(to));
    Value* allowed = nullptr;
    if (auto* copy = dyn_cast<MemTransferInst>(&bulk)) {
        Value* from = copy->getRawSource();
        if (const auto code = unset_code(from)) {
            // LLVM has turned a copy of an unwritten struct into a copy from its unset global.
            // Store zeroes with that global's code.
            Type* bytes =
                ArrayType::get(build.getInt8Ty(), cast<ConstantInt>(length)->getZExtValue());
            const std::array slots{build.scratch(bytes, 1), build.scratch(bytes, 0)};
            build.CreateMemSet(slots[0], build.getInt8(0), length, {});
            build.CreateMemSet(slots[1], build.getInt8(*code), length, {});
            build.CreateMemSet(build.call<Service::store>({area, address, length, site, doubt,
                                                           slots[0], slots[1], build.getInt32(1)}),
                               build.getInt8(0), length, {});
            bulk.eraseFromParent();
            return;
        }
        allowed = build.call<Service::copy>({area, address, length, site, doubt,
                                             provenance_.area(from), build.plain_pointer(from),
                                             Shadows::code(build, shadows_.of(from))});
    } else {
        Value* byte = build.CreateZExt(cast<MemSetInst>(bulk).getValue(), build.getInt32Ty());
        allowed = build.call<Service::fill>({area, address, length, site, doubt, byte});
    }
    bulk.setLength(build.CreateTrunc(allowed, bulk.getLength()->getType()));
}

void Accesses::check_atomic(Instruction& access, ArrayRef<Value*> ordering) {
    const unsigned position = isa<StoreInst>(access) ? 1 : 0;
    Value* pointer = access.getOperand(position);
    Type* type =
        isa<LoadInst>(access) ? access.getType() : access.getOperand(1 - position)->getType();
    const uint64_t size = access.getDataLayout().getTypeStoreSize(type);
    check_alignment(access, pointer, alignment_of(access), !isa<LoadInst>(access));
    Value* area = provenance_.area(pointer);
    Builder build(&access);
    const ServiceArguments<Service::atomic> arguments{
        area,
        build.plain_pointer(pointer),
        build.getInt64(size),
        build.getInt32(site_of(access, pointer, size)),
        Shadows::code(build, shadows_.of(pointer)),
        ordering[0],
        ordering[1],
        ordering[2]};
    const auto* update = dyn_cast<AtomicRMWInst>(&access);
    const bool counts = update != nullptr && type->isIntegerTy(32) &&
                        (update->getOperation() == AtomicRMWInst::Add ||
                         update->getOperation() == AtomicRMWInst::Sub);
    Value* address =
        counts ? build.call<Service::count>(arguments) : build.call<Service::atomic>(arguments);
    access.setOperand(position,
                      build.CreatePointerBitCastOrAddrSpaceCast(address, pointer->getType()));
}

} // namespace offload::compiler
