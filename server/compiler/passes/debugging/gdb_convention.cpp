#include "server/compiler/passes/debugging/gdb_convention.h"

#include "server/compiler/ir/builder.h"

#include <llvm/IR/DebugInfoMetadata.h>

namespace offload::compiler {

namespace {

using llvm::Type;
using llvm::Value;

constexpr uint64_t register_bytes = 8;

/// How one argument or result is passed.
struct Passing {
    Type* type = nullptr;    ///< The struct or vector; null if the value needs no change.
    bool was_memory = false; ///< The old signature passes it by pointer.
    llvm::SmallVector<Type*, 2> registers; ///< Empty if it is passed in memory.
};

/// Changes each of `registers` that holds an integer or a pointer from a floating-point register to
/// a general one.
void mark_integers(Type* type, uint64_t offset, const llvm::DataLayout& layout,
                   llvm::SmallVector<Type*, 2>& registers) {
    if (auto* record = llvm::dyn_cast<llvm::StructType>(type)) {
        // SYCL's bfloat16 holds an integer, but gdb is told that it is a floating-point number.
        if (record->hasName() && record->getName().starts_with("class.sycl::") &&
            record->getName().split("::bfloat16").first.ends_with("::oneapi")) {
            return;
        }
        for (unsigned field = 0; field < record->getNumElements(); ++field) {
            mark_integers(record->getElementType(field),
                          offset + layout.getStructLayout(record)->getElementOffset(field), layout,
                          registers);
        }
    } else if (type->isArrayTy() || type->isVectorTy()) {
        Type* element = type->getContainedType(0);
        const uint64_t step = layout.getTypeAllocSize(element);
        for (uint64_t at = 0; at < layout.getTypeAllocSize(type); at += step) {
            mark_integers(element, offset + at, layout, registers);
        }
    } else if (type->isPointerTy() && offset % register_bytes == 0) {
        // The checks would lose track of a pointer's area if it were passed as an integer.
        registers[offset / register_bytes] = type;
    } else if (!type->isFloatingPointTy()) {
        registers[offset / register_bytes] = Type::getInt64Ty(type->getContext());
    }
}

Passing classify(Type* declared, Type* in_memory, const llvm::DataLayout& layout) {
    Passing passing{in_memory != nullptr ? in_memory : declared, in_memory != nullptr, {}};
    const uint64_t size =
        passing.type->isSized() ? layout.getTypeAllocSize(passing.type) : uint64_t{0};
    if (size == 0 || !(passing.type->isStructTy() || passing.type->isVectorTy())) {
        return {};
    }
    if (size <= 2 * register_bytes) {
        passing.registers.assign(llvm::divideCeil(size, register_bytes),
                                 Type::getDoubleTy(declared->getContext()));
        mark_integers(passing.type, 0, layout, passing.registers);
    }
    return passing;
}

bool returns_nontrivial_class(const llvm::Function& function) {
    const llvm::DITypeRefArray types = function.getSubprogram()->getType()->getTypeArray();
    const llvm::DIType* type = types.size() > 0 ? types[0] : nullptr;
    while (const auto* alias = llvm::dyn_cast_or_null<llvm::DIDerivedType>(type)) {
        type = alias->getBaseType();
    }
    return type != nullptr && type->isTypePassByReference();
}

/// Rewrites one function and its calls.
class Rewrite {
public:
    explicit Rewrite(llvm::Function& function) : old_(function) {
        const llvm::DataLayout& layout = function.getDataLayout();
        if (!returns_nontrivial_class(function)) {
            result_ = classify(function.getReturnType(), function.getParamStructRetType(0), layout);
        }
        leave_if_in_memory(result_);
        first_ = result_.was_memory ? 1 : 0;

        int integers = result_.type != nullptr && result_.registers.empty() ? 5 : 6;
        int floats = 8;
        for (const llvm::Argument& argument : llvm::drop_begin(function.args(), first_)) {
            Passing passing = classify(argument.getType(), argument.getParamByValType(), layout);
            const auto wanted = static_cast<int>(
                llvm::count_if(passing.registers, [](Type* type) { return type->isIntOrPtrTy(); }));
            const int wanted_floats = static_cast<int>(passing.registers.size()) - wanted;
            if (passing.type == nullptr) {
                --(argument.getType()->isFloatingPointTy() ? floats : integers);
            } else if (wanted > std::max(integers, 0) || wanted_floats > std::max(floats, 0)) {
                passing.registers.clear();
            } else {
                integers -= wanted;
                floats -= wanted_floats;
            }
            leave_if_in_memory(passing);
            parameters_.push_back(passing);
        }
    }

    void apply() {
        if (result_.type == nullptr &&
            llvm::none_of(parameters_, [](const Passing& passing) { return passing.type; })) {
            return;
        }
        llvm::Function& function = declare();
        move_body(function);
        for (llvm::User* user : llvm::make_early_inc_range(old_.users())) {
            redirect(*llvm::cast<llvm::CallInst>(user), function);
        }
        old_.eraseFromParent();
    }

private:
    /// A value that was passed in memory, and still will be, needs no change.
    static void leave_if_in_memory(Passing& passing) {
        if (passing.was_memory && passing.registers.empty()) {
            passing = {};
        }
    }

    [[nodiscard]] bool adds_result_pointer() const {
        return result_.type != nullptr && result_.registers.empty();
    }

    static Type* register_pair(const Passing& passing) {
        return llvm::StructType::get(passing.type->getContext(), passing.registers);
    }

    /// Room for the value, and for the whole registers that carry it.
    static Value* room(Builder& build, const Passing& passing) {
        llvm::AllocaInst* slot =
            build.slot(passing.registers.empty() ? passing.type : register_pair(passing));
        slot->setAlignment(std::max(slot->getAlign(), llvm::Align(2 * register_bytes)));
        return slot;
    }

    llvm::Function& declare() {
        llvm::LLVMContext& context = old_.getContext();
        const llvm::AttributeList attributes = old_.getAttributes();
        llvm::SmallVector<Type*> types;
        llvm::SmallVector<llvm::AttributeSet> marks;
        const auto add_pointer = [&](llvm::Attribute::AttrKind kind, Type* pointee) {
            types.push_back(llvm::PointerType::get(context, 0));
            llvm::AttrBuilder mark(context);
            mark.addTypeAttr(kind, pointee).addAlignmentAttr(register_bytes);
            marks.push_back(llvm::AttributeSet::get(context, mark));
        };
        Type* result = old_.getReturnType();
        if (adds_result_pointer()) {
            result = Type::getVoidTy(context);
            add_pointer(llvm::Attribute::StructRet, result_.type);
        } else if (result_.type != nullptr) {
            result = register_pair(result_);
        }
        for (const auto& [index, passing] : llvm::enumerate(parameters_)) {
            if (passing.type == nullptr) {
                types.push_back(old_.getArg(first_ + index)->getType());
                marks.push_back(attributes.getParamAttrs(first_ + index));
            } else if (passing.registers.empty()) {
                add_pointer(llvm::Attribute::ByVal, passing.type);
            } else {
                types.append(passing.registers);
                marks.resize(types.size());
            }
        }
        auto* function = llvm::Function::Create(llvm::FunctionType::get(result, types, false),
                                                old_.getLinkage(), "", old_.getParent());
        function->takeName(&old_);
        function->setAttributes(llvm::AttributeList::get(
            context, attributes.getFnAttrs(),
            result_.type == nullptr ? attributes.getRetAttrs() : llvm::AttributeSet(), marks));
        function->removeFnAttr(llvm::Attribute::Memory);
        function->setSubprogram(old_.getSubprogram());
        return *function;
    }

    void move_body(llvm::Function& function) {
        function.splice(function.begin(), &old_);
        Builder build(&function.getEntryBlock().front());
        build.SetCurrentDebugLocation({});
        llvm::Argument* incoming = function.arg_begin();
        Value* result = nullptr;
        if (result_.type != nullptr) {
            result = adds_result_pointer() ? incoming++ : room(build, result_);
        }
        if (result_.was_memory) {
            replace_pointer(build, *old_.getArg(0), result);
        }
        for (const auto& [index, passing] : llvm::enumerate(parameters_)) {
            llvm::Argument& argument = *old_.getArg(first_ + index);
            if (passing.type == nullptr) {
                argument.replaceAllUsesWith(incoming++);
                continue;
            }
            Value* place = passing.registers.empty() ? incoming++ : room(build, passing);
            for (unsigned part = 0; part < passing.registers.size(); ++part) {
                build.CreateStore(incoming++,
                                  build.CreateConstGEP1_32(build.getInt64Ty(), place, part));
            }
            if (passing.was_memory) {
                replace_pointer(build, argument, place);
            } else {
                argument.replaceAllUsesWith(build.CreateLoad(passing.type, place));
            }
        }
        if (result != nullptr) {
            rewrite_returns(function, result);
        }
    }

    static void replace_pointer(Builder& build, llvm::Argument& argument, Value* place) {
        argument.replaceAllUsesWith(
            build.CreatePointerBitCastOrAddrSpaceCast(place, argument.getType()));
    }

    void rewrite_returns(llvm::Function& function, Value* result) const {
        for (llvm::BasicBlock& block : function) {
            if (auto* exit = llvm::dyn_cast<llvm::ReturnInst>(block.getTerminator())) {
                Builder build(exit);
                if (!result_.was_memory) {
                    build.CreateStore(exit->getReturnValue(), result);
                }
                build.finish(adds_result_pointer()
                                 ? nullptr
                                 : build.CreateLoad(register_pair(result_), result));
                exit->eraseFromParent();
            }
        }
    }

    void redirect(llvm::CallInst& call, llvm::Function& function) const {
        Builder build(&call);
        llvm::SmallVector<Value*> arguments;
        Value* result = result_.type != nullptr ? room(build, result_) : nullptr;
        if (adds_result_pointer()) {
            arguments.push_back(result);
        }
        for (const auto& [index, passing] : llvm::enumerate(parameters_)) {
            Value* argument = call.getArgOperand(first_ + index);
            if (passing.type == nullptr) {
                arguments.push_back(argument);
                continue;
            }
            Value* place = room(build, passing);
            if (passing.was_memory) {
                build.CreateMemCpy(place, {}, argument, {}, build.size_of(passing.type));
            } else {
                build.CreateStore(argument, place);
            }
            if (passing.registers.empty()) {
                arguments.push_back(place);
            }
            for (const auto& [part, type] : llvm::enumerate(passing.registers)) {
                arguments.push_back(build.CreateLoad(
                    type, build.CreateConstGEP1_64(build.getInt64Ty(), place, part)));
            }
        }
        llvm::CallInst* redirected = build.CreateCall(&function, arguments);
        redirected->setAttributes(function.getAttributes().removeFnAttributes(call.getContext()));
        if (!result_.registers.empty()) {
            build.CreateStore(redirected, result);
        }
        if (result_.was_memory) {
            build.CreateMemCpy(call.getArgOperand(0), {}, result, {}, build.size_of(result_.type));
        } else if (result != nullptr) {
            call.replaceAllUsesWith(build.CreateLoad(result_.type, result));
        } else {
            call.replaceAllUsesWith(redirected);
        }
        call.eraseFromParent();
    }

    llvm::Function& old_;
    Passing result_;
    unsigned first_ = 0; ///< The first old parameter that is not the result's address.
    std::vector<Passing> parameters_;
};

} // namespace

void use_gdb_calling_convention(llvm::Module& module, const std::vector<llvm::Function*>& kernels) {
    std::vector<llvm::Function*> functions;
    for (llvm::Function& function : module) {
        const bool only_called = llvm::all_of(function.users(), [&](const llvm::User* user) {
            const auto* call = llvm::dyn_cast<llvm::CallInst>(user);
            return call != nullptr && call->getCalledFunction() == &function;
        });
        if (!function.isDeclaration() && function.getSubprogram() != nullptr && only_called &&
            !function.isVarArg() && !llvm::is_contained(kernels, &function)) {
            functions.push_back(&function);
        }
    }
    for (llvm::Function* function : functions) {
        Rewrite(*function).apply();
    }
}

} // namespace offload::compiler
