#include "server/compiler/passes/kernels/kernels.h"

#include "server/compiler/builtins/left_out.h"
#include "server/compiler/ir/builder.h"
#include "server/compiler/ir/debug_info.h"
#include "server/compiler/ir/linkage.h"
#include "server/compiler/ir/marks.h"
#include "server/compiler/ir/memory.h"
#include "server/compiler/ir/reach.h"
#include "server/compiler/passes/kernels/sycl_names.h"
#include "server/contracts/kernel_interface.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>

namespace offload::compiler {

namespace {

using llvm::Function;

std::string argument_note(const Function& function, const char* kind, unsigned index) {
    const llvm::MDNode* notes = function.getMetadata(kind);
    if (notes == nullptr || index >= notes->getNumOperands()) {
        return {};
    }
    const auto* text = llvm::dyn_cast<llvm::MDString>(notes->getOperand(index));
    return text != nullptr ? text->getString().str() : "";
}

void add_debug_info(const llvm::Argument& argument, Parameter& parameter) {
    const llvm::DILocalVariable* info = parameter_info(argument);
    if (info == nullptr) {
        return;
    }
    // SYCL names a kernel's parameters after what its lambda captures.
    llvm::StringRef name = info->getName();
    name.consume_front("_arg_");
    parameter.name = name.str();
    describe_pointee(info->getType(), parameter);
}

Parameter describe_parameter(const llvm::Argument& argument, Kernel& kernel) {
    const Function& function = *argument.getParent();
    const auto note = [&](const char* kind) {
        return argument_note(function, kind, argument.getArgNo());
    };
    llvm::Type* type = argument.hasByValAttr() ? argument.getParamByValType() : argument.getType();
    Parameter parameter{.name = note("kernel_arg_name"),
                        .size = function.getDataLayout().getTypeAllocSize(type)};
    add_debug_info(argument, parameter);
    if (type->isFPOrFPVectorTy() || type->isIntOrIntVectorTy()) {
        const bool is_unsigned =
            note("kernel_arg_base_type").starts_with('u') || argument.hasZExtAttr();
        const auto integer =
            is_unsigned ? Scalar::Kind::unsigned_integer : Scalar::Kind::signed_integer;
        parameter.number = {type->isFPOrFPVectorTy() ? Scalar::Kind::floating : integer,
                            static_cast<uint8_t>((type->getScalarSizeInBits() + 7) / 8)};
    }
    if (!type->isPointerTy()) {
        return parameter;
    }
    const std::string declared = note("kernel_arg_base_type");
    const unsigned space = type->getPointerAddressSpace();
    // Images and samplers that come from SPIR-V have address spaces, as pointers do.
    const bool is_handle = !declared.ends_with('*');
    if (is_handle && declared.starts_with("image")) {
        parameter.kind = ParameterKind::image;
        parameter.writable = note("kernel_arg_access_qual") != "read_only";
    } else if (declared == "sampler_t") {
        parameter.kind = ParameterKind::sampler;
    } else if (contains(note("kernel_arg_type_qual"), "pipe")) {
        kernel.unsupported = "it takes a pipe, which only the device can use";
    } else if (space != 0) {
        parameter.kind = space == local_space ? ParameterKind::local : ParameterKind::buffer;
        parameter.writable = space != constant_space;
    } else {
        kernel.unsupported = "it takes a " + declared + ", which only the device can use";
    }
    return parameter;
}

bool has_call(const Function& function, bool (llvm::CallBase::*is_such)() const) {
    return llvm::any_of(llvm::instructions(function), [&](const llvm::Instruction& instruction) {
        const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
        return call != nullptr && (call->*is_such)();
    });
}

/// Why code that reaches `global` must be left to the vendor; empty if it need not be.
std::string obstacle(const llvm::GlobalValue& global, const std::set<std::string>& missing) {
    const auto name = [&] { return llvm::demangle(global.getName()); };
    if (const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&global)) {
        if (variable->getName().starts_with(imports::prefix)) {
            return {};
        }
        if (variable->isDeclaration()) {
            return "it reads " + name() + ", which the executor does not provide";
        }
        return variable->isConstant() || variable->getAddressSpace() == local_space
                   ? ""
                   : "it uses the program-scope variable " + name() +
                         ", in a program whose variables and constants hold each other's addresses";
    }
    const auto* function = llvm::dyn_cast<Function>(&global);
    if (function == nullptr) {
        return {};
    }
    if (missing.contains(global.getName().str())) {
        return why_left_out(global.getName())
            .value_or("it calls " + name() + ", which the executor does not provide");
    }
    if (has_call(*function, &llvm::CallBase::isInlineAsm)) {
        return "it uses inline assembly";
    }
    return has_call(*function, &llvm::CallBase::isIndirectCall) ? "it calls through a pointer" : "";
}

/// An upper bound on the function's stack frame, since unoptimised code may spill every value.
uint64_t frame_bytes(const Function& function) {
    const llvm::DataLayout& layout = function.getDataLayout();
    uint64_t bytes = 256;
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
        const auto* slot = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
        llvm::Type* type = slot != nullptr ? slot->getAllocatedType() : instruction.getType();
        bytes += type->isSized() ? 2 * layout.getTypeAllocSize(type) : uint64_t{0};
    }
    return bytes;
}

llvm::LoadInst* load_constant(Builder& build, llvm::Type* type, llvm::Value* place) {
    llvm::LoadInst* load = build.CreateLoad(type, place);
    load->setMetadata(llvm::LLVMContext::MD_invariant_load,
                      llvm::MDNode::get(build.getContext(), {}));
    return load;
}

Function* add_entry(Function& kernel, size_t index) {
    llvm::LLVMContext& context = kernel.getContext();
    auto* pointer = llvm::PointerType::get(context, 0);
    auto* type = llvm::FunctionType::get(llvm::Type::getVoidTy(context), {pointer, pointer}, false);
    auto* entry = Function::Create(type, Function::ExternalLinkage,
                                   entry_prefix + std::to_string(index), kernel.getParent());
    entry->addFnAttr(mark::program_code);
    Builder build(*entry);
    llvm::SmallVector<llvm::Value*> arguments;
    for (const llvm::Argument& argument : kernel.args()) {
        llvm::Value* place = load_constant(
            build, build.getPtrTy(),
            build.CreateConstGEP1_32(build.getPtrTy(), entry->getArg(0), argument.getArgNo()));
        if (argument.hasByValAttr()) {
            arguments.push_back(
                build.CreatePointerBitCastOrAddrSpaceCast(place, argument.getType()));
            continue;
        }
        llvm::LoadInst* value = load_constant(build, argument.getType(), place);
        mark::set(*value, mark::argument, argument.getArgNo());
        arguments.push_back(value);
    }
    build.CreateCall(&kernel, arguments)
        ->setAttributes(kernel.getAttributes().removeFnAttributes(context));
    build.CreateRetVoid();
    return entry;
}

/// Replaces unsupported functions and variables with stubs, so that the rest of the module compiles
/// and loads. A kernel that reaches a stub is never run.
void stub_out_obstacles(llvm::Module& module, const std::set<std::string>& missing) {
    for (Function& function : module) {
        if (missing.contains(function.getName().str()) ||
            has_call(function, &llvm::CallBase::isInlineAsm)) {
            function.deleteBody();
            function.setName("unsupported");
            Builder(function).CreateUnreachable();
        }
    }
    for (llvm::GlobalVariable& variable : module.globals()) {
        if (variable.isDeclaration() && !variable.getName().starts_with(imports::prefix)) {
            variable.setInitializer(llvm::Constant::getNullValue(variable.getValueType()));
        }
    }
}

} // namespace

std::vector<Function*> find_kernels(llvm::Module& module) {
    std::vector<Function*> kernels;
    for (Function& function : module) {
        if (function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL && !function.empty()) {
            kernels.push_back(&function);
        }
    }
    return kernels;
}

Kernel describe_kernel(const Function& function) {
    Kernel kernel{.name = function.getName().str(), .display_name = function.getName().str()};
    if (const llvm::DISubprogram* info = function.getSubprogram()) {
        kernel.file = file_of(*info);
        kernel.line = info->getLine();
    }
    for (const llvm::Argument& argument : function.args()) {
        kernel.parameters.push_back(describe_parameter(argument, kernel));
    }
    kernel.needs_uniform_groups =
        function.getFnAttribute("uniform-work-group-size").getValueAsString() == "true";
    if (const llvm::MDNode* width = function.getMetadata("intel_reqd_sub_group_size")) {
        const auto* size = llvm::mdconst::dyn_extract<llvm::ConstantInt>(width->getOperand(0));
        kernel.required_sub_group_size = size != nullptr ? size->getZExtValue() : 0;
    }
    return kernel;
}

void mark_body_ends(Function& function, const Kernel& kernel, uint32_t index) {
    const bool wrapped = is_sycl_kernel(kernel);
    for (Function* body : wrapped ? sycl_bodies(function) : std::vector{&function}) {
        for (llvm::BasicBlock& block : *body) {
            llvm::Instruction* exit = block.getTerminator();
            const auto* last = llvm::dyn_cast_or_null<llvm::CallInst>(exit->getPrevNode());
            const bool marked = last != nullptr && last->getCalledOperand()->getName() ==
                                                       service_symbol(Service::body_ends);
            if (llvm::isa<llvm::ReturnInst>(exit) && !marked) {
                Builder build(exit);
                build.call<Service::body_ends>({build.getInt32(wrapped ? any_kernel : index)});
            }
        }
    }
}

std::vector<Function*> add_entries(llvm::Module& module, const std::vector<Function*>& functions,
                                   const std::set<std::string>& missing, Manifest& manifest) {
    for (const auto& [function, kernel] : llvm::zip(functions, manifest.kernels)) {
        const Reach reach(*function);
        for (const llvm::GlobalValue* global : reach.globals()) {
            if (kernel.unsupported.empty()) {
                kernel.unsupported = obstacle(*global, missing);
            }
            kernel.uses_sub_groups |=
                llvm::isa<Function>(global) && global->getName().contains("sub_group");
            if (global->getAddressSpace() == local_space) {
                kernel.local_bytes +=
                    module.getDataLayout().getTypeAllocSize(global->getValueType());
            }
        }
    }
    stub_out_obstacles(module, missing);
    hide_symbols(module);
    std::vector<Function*> entries;
    for (const auto& [index, function] : llvm::enumerate(functions)) {
        entries.push_back(add_entry(*function, index));
    }
    return entries;
}

void describe_code(llvm::Module& module, const std::vector<Function*>& entries,
                   Manifest& manifest) {
    llvm::DenseMap<const llvm::GlobalValue*, uint32_t> numbers;
    for (const Function& function : module) {
        if (!function.isDeclaration()) {
            numbers.try_emplace(&function, numbers.size());
        }
    }
    for (const auto& [entry, kernel] : llvm::zip(entries, manifest.kernels)) {
        const Reach reach(*entry);
        for (const llvm::GlobalValue* global : reach.globals()) {
            if (numbers.contains(global)) {
                kernel.functions.push_back(numbers[global]);
                const auto& function = *llvm::cast<Function>(global);
                kernel.stack_bytes += frame_bytes(function);
                kernel.uses_atomic_or_volatile_result |=
                    llvm::any_of(llvm::instructions(function), polls);
            }
        }
    }
}

void add_function_table(llvm::Module& module, Manifest& manifest) {
    std::vector<llvm::Constant*> functions;
    for (Function& function : module) {
        if (!function.isDeclaration()) {
            functions.push_back(&function);
        }
    }
    manifest.function_count = static_cast<uint32_t>(functions.size());
    auto* pointer = llvm::PointerType::get(module.getContext(), 0);
    auto* end = llvm::cast<llvm::GlobalVariable>(module.getOrInsertGlobal("_etext", pointer));
    end->setVisibility(llvm::GlobalValue::HiddenVisibility);
    functions.push_back(end);
    auto* type = llvm::ArrayType::get(pointer, functions.size());
    llvm::cast<llvm::GlobalVariable>(module.getOrInsertGlobal(function_table, type))
        ->setInitializer(llvm::ConstantArray::get(type, functions));
}

} // namespace offload::compiler
