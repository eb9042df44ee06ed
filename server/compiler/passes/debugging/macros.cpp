#include "server/compiler/passes/debugging/macros.h"

#include "server/compiler/ir/debug_info.h"
#include "server/contracts/expression_built_ins.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DebugProgramInstruction.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include <map>
#include <set>

namespace offload::compiler {

namespace {

struct Macro {
    std::string heading; ///< The name, with any parameters.
    std::string text;
};
/// The macros by name. An entry is empty if the macro is undefined or redefined somewhere.
using Macros = std::map<std::string, std::optional<Macro>>;
using SourceFiles = llvm::SetVector<llvm::DIFile*>;

void collect_macros(llvm::DIMacroNodeArray nodes, Macros& macros) {
    for (const llvm::DIMacroNode* node : nodes) {
        if (const auto* file = llvm::dyn_cast<llvm::DIMacroFile>(node)) {
            if (!file->getFile()->getFilename().contains("opencl-c")) {
                collect_macros(file->getElements(), macros);
            }
            continue;
        }
        const auto* macro = llvm::cast<llvm::DIMacro>(node);
        const bool defines = macro->getMacinfoType() == llvm::dwarf::DW_MACINFO_define;
        const auto [entry, fresh] =
            macros.try_emplace(macro->getName().split('(').first.str(),
                               Macro{macro->getName().str(), macro->getValue().str()});
        if (!defines || (!fresh && entry->second && entry->second->text != macro->getValue())) {
            entry->second.reset();
        }
    }
}

std::vector<Macro> built_in_macros(bool is_sycl) {
    std::vector<Macro> macros{{"INFINITY", "(1.0f / 0.0f)"},  {"FLT_MAX", "3.40282347e+38f"},
                              {"FLT_MIN", "1.17549435e-38f"}, {"FLT_EPSILON", "1.19209290e-7f"},
                              {"INT_MAX", "2147483647"},      {"INT_MIN", "(-2147483647 - 1)"},
                              {"UINT_MAX", "4294967295u"},    {"M_PI", "3.14159265358979323846"}};
    const auto call = [](const std::string& name, const char* arguments) {
        return "$" + std::string(expressions::function) + "(\"" + name + "\"" + arguments + ")";
    };
    if (is_sycl) {
        for (const std::string& name : split(expressions::on_numbers)) {
            macros.push_back(
                {name + "(...)",
                 std::string(expressions::passage) + "[" +
                     call(std::string(expressions::sycl_prefix) + name, ", __VA_ARGS__") + "]"});
        }
        return macros;
    }
    macros.insert(macros.end(), {{"MAXFLOAT", "3.40282347e+38f"}, {"M_PI_F", "3.14159274f"}});
    for (const std::string_view names :
         {expressions::on_numbers, expressions::on_bits, expressions::on_a_dimension}) {
        for (const std::string& name : split(names)) {
            macros.push_back({name + "(...)", call(name, ", __VA_ARGS__")});
        }
    }
    for (const std::string& name : split(expressions::without_arguments)) {
        macros.push_back({name + "()", call(name, "")});
    }
    return macros;
}

/// A built-in's macro must not hide a function that the user wrote, or an object that can be
/// called, or a constant of the same name.
std::set<std::string> names_of_the_user(llvm::Module& module) {
    std::set<std::string> names;
    const auto add_value = [&](llvm::StringRef name, const llvm::DIType* type) {
        while (const auto* derived = llvm::dyn_cast_or_null<llvm::DIDerivedType>(type)) {
            type = derived->getBaseType();
        }
        if (name.upper() == name ||
            (type != nullptr && type->getTag() == llvm::dwarf::DW_TAG_class_type)) {
            names.insert(name.str());
        }
    };
    llvm::DebugInfoFinder finder;
    finder.processModule(module);
    for (const llvm::DISubprogram* info : finder.subprograms()) {
        if (info->isDefinition() && is_user_code(*info)) {
            names.insert(info->getName().split('<').first.str());
        }
    }
    for (const llvm::DIGlobalVariableExpression* global : finder.global_variables()) {
        add_value(global->getVariable()->getName(), global->getVariable()->getType());
    }
    for (const llvm::DIType* type : finder.types()) {
        if (type->getTag() == llvm::dwarf::DW_TAG_member && !is_library_header(file_of(*type))) {
            add_value(type->getName(), type);
        }
    }
    for (llvm::Function& function : llvm::make_filter_range(
             module, [](const llvm::Function& each) { return is_user_code(each); })) {
        for (const llvm::Instruction& instruction : llvm::instructions(function)) {
            for (const llvm::DbgVariableRecord& record :
                 llvm::filterDbgVars(instruction.getDbgRecordRange())) {
                add_value(record.getVariable()->getName(), record.getVariable()->getType());
            }
        }
    }
    return names;
}

/// Defines `expressions::passage` in each namespace that has the built-ins.
void add_passage(llvm::Module& module, llvm::DICompileUnit& unit) {
    const std::string name(expressions::passage);
    llvm::Type* byte = llvm::Type::getInt8Ty(module.getContext());
    auto* storage = new llvm::GlobalVariable(module, byte, true, llvm::GlobalValue::InternalLinkage,
                                             llvm::ConstantInt::get(byte, 0), name);
    llvm::DIBuilder build(module);
    llvm::DIType* type =
        build.createStructType(nullptr, name + "_type", nullptr, 0, 8, 0, llvm::DINode::FlagZero,
                               nullptr, build.getOrCreateArray({}));
    llvm::SmallVector<llvm::Metadata*> globals;
    llvm::append_range(globals, unit.getGlobalVariables());
    for (llvm::DIScope* scope :
         std::initializer_list<llvm::DIScope*>{&unit, build.createNameSpace(nullptr, "sycl", false),
                                               build.createNameSpace(nullptr, "std", false)}) {
        llvm::DIGlobalVariableExpression* variable =
            build.createGlobalVariableExpression(scope, name, "", nullptr, 0, type, false);
        storage->addDebugInfo(variable);
        globals.push_back(variable);
    }
    unit.replaceGlobalVariables(llvm::MDTuple::get(module.getContext(), globals));
}

/// clang's macro table ignores #line, so gdb finds no macro at any line of the user's files. The
/// new table defines, for all of those files, each macro that keeps one meaning throughout.
void replace_macro_table(llvm::DICompileUnit& unit, const Macros& macros,
                         const SourceFiles& files) {
    using namespace llvm::dwarf;
    llvm::LLVMContext& context = unit.getContext();
    std::vector<llvm::Metadata*> nodes;
    for (const auto& [name, macro] : macros) {
        if (macro && !name.starts_with("__")) {
            nodes.push_back(
                llvm::DIMacro::get(context, DW_MACINFO_define, 0, macro->heading, macro->text));
        }
    }
    std::vector<llvm::Metadata*> included;
    for (llvm::DIFile* file : files) {
        const auto line = static_cast<unsigned>(included.size() + 1);
        included.push_back(llvm::DIMacroFile::get(context, DW_MACINFO_start_file, line, file,
                                                  llvm::DIMacroNodeArray()));
    }
    nodes.push_back(
        llvm::DIMacroFile::get(context, DW_MACINFO_start_file, 0, unit.getFile(),
                               llvm::DIMacroNodeArray(llvm::MDTuple::get(context, included))));
    unit.replaceMacros(llvm::MDTuple::get(context, nodes));
}

} // namespace

void add_macros(llvm::Module& module) {
    llvm::MapVector<llvm::DICompileUnit*, SourceFiles> files_by_unit;
    bool is_sycl = false;
    for (const llvm::Function& function : module) {
        if (const llvm::DISubprogram* info = function.getSubprogram()) {
            is_sycl |= is_sycl_header(file_of(*info));
            if (is_user_code(*info)) {
                files_by_unit[info->getUnit()].insert(info->getFile());
            }
        }
    }
    const std::set<std::string> taken = names_of_the_user(module);
    for (const auto& [unit, files] : files_by_unit) {
        Macros macros;
        collect_macros(unit->getMacros(), macros);
        for (const Macro& macro : built_in_macros(is_sycl)) {
            if (const std::string name = split(macro.heading, "(")[0]; !taken.contains(name)) {
                macros.try_emplace(name, macro);
            }
        }
        replace_macro_table(*unit, macros, files);
    }
    if (is_sycl && !files_by_unit.empty()) {
        add_passage(module, *files_by_unit.front().first);
    }
}

} // namespace offload::compiler
