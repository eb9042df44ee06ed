#include "server/compiler/builtins/async_copies.h"

#include "server/base/text.h"
#include "server/compiler/ir/builder.h"
#include "server/compiler/ir/builtin_name.h"
#include "server/contracts/check_interface.h"

namespace offload::compiler {

using namespace llvm;

namespace {

/// A type as large as what the first parameter points to; null if its name is not understood.
Type* element_of(const BuiltinName& name, LLVMContext& context) {
    StringRef rest = name.parameters;
    unsigned lanes = 1;
    if (!(rest.consume_front("PU3AS1") || rest.consume_front("PU3AS3")) ||
        (rest.consume_front("Dv") &&
         (rest.consumeInteger(10, lanes) || !rest.consume_front("_")))) {
        return nullptr;
    }
    for (const auto& [codes, bits] :
         {std::pair("a c h", 8U), {"s t Dh", 16U}, {"i j f", 32U}, {"l m d", 64U}}) {
        if (any_of(split(codes), [&](const std::string& code) { return rest.starts_with(code); })) {
            Type* lane = Type::getIntNTy(context, bits);
            return lanes == 1 ? lane : FixedVectorType::get(lane, lanes == 3 ? 4 : lanes);
        }
    }
    return nullptr;
}

void define_copy_loop(Function& function, Type* element, bool is_strided) {
    Builder build(function);
    Value* first = build.getInt64(0);
    Value* items = build.getInt64(1);
    for (uint32_t axis = 3; axis-- > 0;) {
        const auto ask = [&](const char* name) {
            return build.call_named(name, build.getInt64Ty(), {build.getInt32(axis)});
        };
        Value* size = ask("_Z14get_local_sizej");
        first = build.CreateMul(first, size);
        first = build.CreateAdd(first, ask("_Z12get_local_idj"));
        items = build.CreateMul(items, size);
    }
    BasicBlock* entry = build.GetInsertBlock();
    BasicBlock* head = BasicBlock::Create(build.getContext(), "", &function);
    BasicBlock* body = BasicBlock::Create(build.getContext(), "", &function);
    BasicBlock* end = BasicBlock::Create(build.getContext(), "", &function);
    build.CreateBr(head);
    build.SetInsertPoint(head);
    PHINode* at = build.CreatePHI(build.getInt64Ty(), 2);
    at->addIncoming(first, entry);
    build.CreateCondBr(build.CreateICmpULT(at, function.getArg(2)), body, end);

    build.SetInsertPoint(body);
    const auto address = [&](Value* side) {
        const bool strides = is_strided && side->getType()->getPointerAddressSpace() != local_space;
        return build.CreateGEP(element, side,
                               strides ? build.CreateMul(at, function.getArg(3)) : at);
    };
    Value* value = build.CreateLoad(element, address(function.getArg(1)));
    build.CreateStore(value, address(function.getArg(0)));
    at->addIncoming(build.CreateAdd(at, items), body);
    build.CreateBr(head);
    build.SetInsertPoint(end);
    build.CreateRet(function.getArg(function.arg_size() - 1));
}

} // namespace

void define_async_copies(Module& module) {
    for (Function& function : module) {
        const BuiltinName name(function.getName());
        if (!function.isDeclaration()) {
            continue;
        }
        const bool is_strided = name.base == "async_work_group_strided_copy";
        Type* element = element_of(name, module.getContext());
        if (element != nullptr && (is_strided || name.base == "async_work_group_copy")) {
            define_copy_loop(function, element, is_strided);
        } else if (name.base == "wait_group_events") {
            Builder build(function);
            build.call_named("_Z7barrierj", build.getVoidTy(),
                             {build.getInt32(fence::local | fence::global)});
            build.CreateRetVoid();
        } else {
            continue;
        }
        function.setLinkage(Function::InternalLinkage);
    }
}

} // namespace offload::compiler
