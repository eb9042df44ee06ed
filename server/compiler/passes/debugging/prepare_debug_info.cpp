#include "server/compiler/passes/debugging/prepare_debug_info.h"

#include "server/compiler/ir/debug_info.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DebugProgramInstruction.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include <set>

namespace offload::compiler {

namespace {

/// Drops "constu N, swap, xderef", which names an address space and which gdb rejects.
llvm::DIExpression* without_address_space(llvm::DIExpression* expression) {
    using namespace llvm::dwarf;
    llvm::SmallVector<llvm::DIExpression::ExprOperand> kept;
    for (const auto& operation : expression->expr_ops()) {
        if (operation.getOp() == DW_OP_xderef && kept.size() >= 2) {
            kept.pop_back_n(2);
        } else {
            kept.push_back(operation);
        }
    }
    llvm::SmallVector<uint64_t> elements;
    for (const auto& operation : kept) {
        operation.appendToVector(elements);
    }
    return llvm::DIExpression::get(expression->getContext(), elements);
}

void prepare_globals(llvm::Module& module) {
    const auto prepare = [](llvm::DIGlobalVariableExpression* variable) {
        variable->replaceOperandWith(1, without_address_space(variable->getExpression()));
    };
    for (llvm::GlobalVariable& global : module.globals()) {
        llvm::SmallVector<llvm::DIGlobalVariableExpression*> variables;
        global.getDebugInfo(variables);
        llvm::for_each(variables, prepare);
    }
}

/// SPIR-V's older form of debug info names its language as C++17, which gdb 13 does not know. gdb
/// would then not look for names in `this`, and would show a global in place of a lambda's capture.
/// So this names C++14 instead. It also drops the index of names, with which gdb 13 finds no lines
/// in a module that was linked from several units.
void adapt_units_to_gdb(llvm::Module& module) {
    constexpr auto no_index = llvm::DICompileUnit::DebugNameTableKind::None;
    llvm::ValueToValueMapTy replaced;
    for (llvm::DICompileUnit* unit : module.debug_compile_units()) {
        const bool is_cpp17 = unit->getSourceLanguage() == llvm::dwarf::DW_LANG_C_plus_plus_17;
        if (!is_cpp17 && unit->getNameTableKind() == no_index) {
            continue;
        }
        // A unit cannot be changed, so a new unit takes its place.
        replaced.MD()[unit].reset(llvm::DICompileUnit::getDistinct(
            module.getContext(),
            is_cpp17 ? unsigned{llvm::dwarf::DW_LANG_C_plus_plus_14} : unit->getSourceLanguage(),
            unit->getFile(), unit->getProducer(), unit->isOptimized(), unit->getFlags(),
            unit->getRuntimeVersion(), unit->getSplitDebugFilename(), unit->getEmissionKind(),
            unit->getEnumTypes(), unit->getRetainedTypes(), unit->getGlobalVariables(),
            unit->getImportedEntities(), unit->getMacros(), unit->getDWOId(),
            unit->getSplitDebugInlining(), unit->getDebugInfoForProfiling(), no_index,
            unit->getRangesBaseAddress(), unit->getSysRoot(), unit->getSDK()));
    }
    if (!replaced.hasMD()) {
        return;
    }
    llvm::ValueMapper mapper(replaced,
                             llvm::RF_ReuseAndMutateDistinctMDs | llvm::RF_IgnoreMissingLocals);
    llvm::NamedMDNode& units = *module.getNamedMetadata("llvm.dbg.cu");
    for (unsigned index = 0; index < units.getNumOperands(); ++index) {
        // The first mapping gives the new unit. The second fixes that unit's lists, which still
        // refer to the old one.
        units.setOperand(index, mapper.mapMDNode(*mapper.mapMDNode(*units.getOperand(index))));
    }
    for (llvm::Function& function : module) {
        mapper.remapFunction(function);
    }
    for (llvm::GlobalVariable& global : module.globals()) {
        mapper.remapGlobalObjectMetadata(global);
    }
}

} // namespace

void prepare_debug_info(llvm::Module& module, Manifest& manifest) {
    module.setIsNewDbgInfoFormat(true);
    adapt_units_to_gdb(module);
    prepare_globals(module);
    std::set<std::string> files;
    for (llvm::Function& function : module) {
        for (llvm::Instruction& instruction : llvm::instructions(function)) {
            for (llvm::DbgVariableRecord& record :
                 llvm::filterDbgVars(instruction.getDbgRecordRange())) {
                record.setExpression(without_address_space(record.getExpression()));
            }
        }
        if (llvm::DISubprogram* info = function.getSubprogram()) {
            manifest.has_debug_info = true;
            if (is_user_code(function)) {
                files.insert(file_of(*info));
                manifest.optimised |= info->isOptimized();
            }
        }
    }
    manifest.files.assign(files.begin(), files.end());
}

} // namespace offload::compiler
