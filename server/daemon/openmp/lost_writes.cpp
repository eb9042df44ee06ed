#include "server/daemon/openmp/lost_writes.h"

#include "server/contracts/openmp_source.h"
#include "server/daemon/openmp/operations.h"

#include <algorithm>
#include <functional>
#include <set>

namespace offload::server {

namespace {

using Flow = Operation::Flow;

bool has_word(const std::string& text, std::string word) {
    std::ranges::transform(word, word.begin(),
                           [](unsigned char letter) { return std::tolower(letter); });
    return contains(split(text, "(),:[]"), word);
}

/// The source file that has the directive.
class DirectiveSource {
public:
    explicit DirectiveSource(const Place& directive)
        : file_(directive.file), text_(try_read_file(directive.file).value_or("")) {
        bool continues = false;
        std::string whole;
        for (std::string_view rest = text_; !rest.empty();) {
            const std::string_view line = trim(rest.substr(0, rest.find('\n')));
            if (!continues) {
                const bool begins =
                    line.starts_with("!$") || (line.starts_with('#') && contains(line, "omp"));
                whole = begins ? directive_at(rest, 1) : "";
            }
            directives_.push_back(whole);
            continues = !whole.empty() && (line.ends_with('&') || line.ends_with('\\'));
            rest.remove_prefix(std::min(rest.find('\n'), rest.size() - 1) + 1);
        }
    }

    /// The whole directive that this line is part of, or nothing.
    [[nodiscard]] std::string directive_on(const Place& place) const {
        return place.file == file_ && place.line - 1 < directives_.size()
                   ? directives_[place.line - 1]
                   : "";
    }
    [[nodiscard]] bool begins_with(const Place& place, const Strings& words) const {
        const std::string statement = place.file == file_ ? directive_at(text_, place.line) : "";
        return std::ranges::any_of(
            words, [&](const std::string& word) { return statement.starts_with(word); });
    }

    [[nodiscard]] bool is_loop_header(const Place& place) const {
        return begins_with(place, {"while(", "}while(", "for(", "dowhile("});
    }

    /// Whether a directive on these lines asks for private copies of the variable.
    [[nodiscard]] bool makes_private(const std::string& name, uint32_t first, uint32_t last) const {
        for (uint32_t line = first; line <= last; ++line) {
            const std::string text = replace_all(directive_on({file_, line}), "lastprivate(", "(");
            for (size_t at = 0; (at = text.find("private", at + 1)) != std::string::npos;) {
                // Without a list, it is the default for all variables.
                const std::string clause = text.substr(at, text.find(')', at) - at);
                if (!contains(clause, "(") || has_word(clause, name)) {
                    return true;
                }
            }
        }
        return false;
    }

private:
    std::string file_;
    std::string text_;
    Strings directives_; ///< By line.
};

struct ScalarUses {
    std::vector<Place> reads;
    std::vector<Place> writes;
    std::set<uint32_t> storing_lines; ///< The lines that store something else outside the frame.
};

/// Follows a variable through one function of a region, and its address through registers and the
/// frame.
void add_uses(const SourceFunction& function, const SourceVariable& variable, ScalarUses& uses) {
    const std::vector<Operation> operations = operations_of(function);
    std::set<Storage> holders;
    std::set<int> registers;
    if (variable.is_reference) {
        holders.insert(*variable.storage);
    }
    // The first store copies the argument in.
    bool is_set = variable.is_reference || variable.storage->offset > 0;
    for (size_t index = 0; index < operations.size(); ++index) {
        const Operation& operation = operations[index];
        const bool names_it = !variable.is_reference && operation.storage == variable.storage;
        if (names_it || registers.contains(operation.pointer)) {
            if (operation.reads && !is_capture(operations, index)) {
                uses.reads.push_back(function.place_at(operation.address));
            }
            if (operation.writes && std::exchange(is_set, true)) {
                uses.writes.push_back(function.place_at(operation.address));
            }
        } else if (operation.writes && !(operation.storage && operation.storage->is_in_frame)) {
            uses.storing_lines.insert(function.place_at(operation.address).line);
        }
        const bool moves_address =
            (names_it && operation.takes_address) ||
            (operation.is_move &&
             (registers.contains(operation.from) ||
              (operation.reads && operation.storage && holders.contains(*operation.storage))));
        if (operation.flow == Flow::call) {
            registers.clear();
        } else if (moves_address && operation.to != Operation::no_register) {
            registers.insert(operation.to);
        } else if (moves_address && operation.storage) {
            holders.insert(*operation.storage);
        } else {
            registers.erase(operation.to);
        }
    }
}

/// A read on the line of a write, or in a test just above it, only serves to compute the next
/// value.
bool is_also_used(const ScalarUses& uses, const DirectiveSource& source) {
    constexpr uint32_t farthest_test = 2;
    return std::ranges::any_of(uses.reads, [&](const Place& read) {
        const bool is_test = source.begins_with(read, {"if("});
        return read.line != 0 && source.directive_on(read).empty() &&
               (source.is_loop_header(read) || uses.storing_lines.contains(read.line) ||
                std::ranges::none_of(uses.writes, [&](const Place& write) {
                    return write.line - read.line <= (is_test ? farthest_test : 0);
                }));
    });
}

/// The function that launches a region, as far as one of its variables is concerned.
class Launcher {
public:
    Launcher(const SourceFunction& function, const std::vector<Operation>& operations,
             size_t launch)
        : function_(function), operations_(operations), launch_(launch) {}

    /// Finds a read that gets the value from before the region.
    std::optional<Place> stale_read(const SourceVariable& variable, const DirectiveSource& source) {
        classify(variable, source);
        const std::set<size_t> reached =
            reach({launch_}, [&](size_t index) { return is_use(index); });
        std::vector<size_t> writes{0};
        for (size_t index = 0; index < effects_.size(); ++index) {
            if (effects_[index] == Effect::write) {
                writes.push_back(index);
            }
        }
        const std::set<size_t> after_writes = reach_launch(writes);
        // We cannot tell which paths the program takes. So the read must be one that only ever
        // comes after the region, or one that no path avoids.
        for (const size_t index : reached) {
            if (effects_[index] == Effect::read &&
                (!after_writes.contains(index) || is_unavoidable(index, source))) {
                return place_of(index);
            }
        }
        return std::nullopt;
    }

private:
    enum class Effect : uint8_t { none, read, write, end };

    [[nodiscard]] Place place_of(size_t index) const {
        return function_.place_at(operations_[index].address);
    }

    [[nodiscard]] bool is_use(size_t index) const {
        return effects_[index] == Effect::read || effects_[index] == Effect::write;
    }

    /// The program may skip a read by returning, unless the read is in a loop around the region.
    /// Any part of a loop's condition counts as its read.
    [[nodiscard]] bool is_unavoidable(size_t read, const DirectiveSource& source) const {
        const Place place = place_of(read);
        const bool is_condition = source.is_loop_header(place);
        const bool repeats = reach_launch({read}).contains(launch_);
        const auto stops = [&](size_t index) {
            return is_use(index) || (is_condition && place_of(index).line == place.line);
        };
        return std::ranges::none_of(reach({launch_}, stops), [&](size_t index) {
            return effects_[index] == Effect::write || (effects_[index] == Effect::end && !repeats);
        });
    }

    void classify(const SourceVariable& variable, const DirectiveSource& source) {
        effects_.assign(operations_.size(), Effect::none);
        bool escapes = variable.is_global || function_.has_nested_functions();
        for (size_t index = 0; index < operations_.size(); ++index) {
            const Operation& operation = operations_[index];
            if (operation.flow == Flow::end) {
                effects_[index] = Effect::end;
            } else if (operation.storage == variable.storage) {
                effects_[index] = effect_of(index, variable.name, source);
                escapes |= operation.takes_address && effects_[index] == Effect::write;
            }
        }
        for (size_t index = 0; escapes && index < operations_.size(); ++index) {
            const Operation& operation = operations_[index];
            if ((operation.flow == Flow::call && !is_fall_back(index)) ||
                (operation.writes && !operation.storage)) {
                effects_[index] = Effect::write;
            }
        }
        effects_[launch_] = Effect::none;
    }

    [[nodiscard]] Effect effect_of(size_t index, const std::string& name,
                                   const DirectiveSource& source) const {
        const Operation& operation = operations_[index];
        const Place place = function_.place_at(operation.address);
        const std::string directive = source.directive_on(place);
        if (operation.takes_address) {
            // Fortran prints a variable by its address, and GCC may pass a firstprivate one so too.
            if (source.begins_with(place, {"print*", "print'", "print\"", "write(*"})) {
                return Effect::read;
            }
            return contains(directive, "target") && !has_word(directive, name) ? Effect::none
                                                                               : Effect::write;
        }
        if (operation.reads && directive.empty() && !is_capture(operations_, index)) {
            return Effect::read;
        }
        return operation.writes ? Effect::write : Effect::none;
    }

    /// clang calls the host's version of the region if the launch has failed.
    [[nodiscard]] bool is_fall_back(size_t index) const {
        const size_t test = launch_ + 2;
        return index > test && operations_[test].flow == Flow::conditional_jump &&
               operations_[index].address < operations_[test].target &&
               place_of(index).line == place_of(launch_).line;
    }

    [[nodiscard]] std::set<size_t> reach_launch(std::vector<size_t> from) const {
        return reach(std::move(from), [&](size_t index) { return index == launch_; });
    }

    /// The operations that can follow those in `pending`, up to any for which `stops` holds.
    [[nodiscard]] std::set<size_t> reach(std::vector<size_t> pending,
                                         const std::function<bool(size_t)>& stops) const {
        std::set<size_t> reached;
        const auto visit = [&](size_t index) {
            if (index < operations_.size() && reached.insert(index).second && !stops(index)) {
                pending.push_back(index);
            }
        };
        while (!pending.empty()) {
            const size_t index = pending.back();
            pending.pop_back();
            const Operation& operation = operations_[index];
            if (operation.flow == Flow::jump || operation.flow == Flow::conditional_jump) {
                visit(std::ranges::lower_bound(operations_, operation.target, {},
                                               &Operation::address) -
                      operations_.begin());
            }
            if (operation.flow != Flow::jump && operation.flow != Flow::end) {
                visit(index + 1);
            }
        }
        return reached;
    }

    const SourceFunction& function_;
    const std::vector<Operation>& operations_;
    size_t launch_;
    std::vector<Effect> effects_;
};

/// The functions that have the region's own code. clang's others only pass arguments on.
std::vector<SourceFunction> functions_of_region(const DebugFile& file,
                                                const LostWritesRequest& request) {
    const std::optional<SourceFunction> entry = file.function_at(request.region.address);
    if (!entry || request.is_by_gcc) {
        return entry ? std::vector{*entry} : std::vector<SourceFunction>();
    }
    std::vector<SourceFunction> functions = file.functions_near(request.region.address);
    std::erase_if(functions, [&](const SourceFunction& function) {
        return !function.name.starts_with(entry->name + "_debug__") ||
               !function.name.ends_with("_debug__");
    });
    return functions;
}

uint32_t last_line_of(const std::vector<SourceFunction>& functions, const Place& directive) {
    uint32_t last = directive.line;
    for (const SourceFunction& function : functions) {
        for (const Operation& operation : operations_of(function)) {
            const Place place = function.place_at(operation.address);
            last = place.file == directive.file ? std::max(last, place.line) : last;
        }
    }
    return last;
}

ScalarUses uses_in_region(const std::vector<SourceFunction>& functions,
                          const SourceVariable& original, bool is_by_gcc) {
    ScalarUses uses;
    for (const SourceFunction& function : functions) {
        // GCC's function may have several copies, as when its teams make a reduction.
        for (const SourceVariable& copy : function.variables()) {
            if (copy.name == original.name && copy.storage && copy.storage->is_in_frame &&
                (is_by_gcc ? copy.line == original.line : copy.is_parameter)) {
                add_uses(function, copy, uses);
            }
        }
    }
    return uses;
}

} // namespace

LostWritesReply find_lost_writes(const LostWritesRequest& request) {
    const DebugFile host_file(request.return_address.object);
    const DebugFile region_file(request.region.object);
    const uint64_t call = request.return_address.address - 1;
    const std::optional<SourceFunction> host = host_file.function_at(call);
    const DirectiveSource source(request.directive);
    const std::string directive = source.directive_on(request.directive);
    const std::vector<Operation> operations =
        host ? operations_of(*host) : std::vector<Operation>();
    if (operations.empty() || !contains(directive, "target") ||
        (request.is_by_gcc && contains(directive, "defaultmap")) ||
        std::ranges::count(operations, Flow::computed_jump, &Operation::flow) != 0) {
        return {};
    }
    Launcher launcher(*host, operations,
                      std::ranges::upper_bound(operations, call, {}, &Operation::address) -
                          operations.begin() - 1);
    const std::vector<SourceFunction> functions = functions_of_region(region_file, request);
    std::map<std::string, SourceVariable> visible;
    for (const SourceVariable& variable : host->variables(call)) {
        // A variable that is declared further down does not hide another yet.
        if (variable.is_global || variable.line <= static_cast<int>(request.directive.line)) {
            visible[variable.name] = variable;
        }
    }
    LostWritesReply reply;
    for (const auto& [name, variable] : visible) {
        if (!variable.is_number || !variable.storage ||
            (request.is_by_gcc ? has_word(directive, name) : !contains(request.scalars, name))) {
            continue;
        }
        const ScalarUses uses = uses_in_region(functions, variable, request.is_by_gcc);
        if (uses.writes.empty() ||
            source.makes_private(name, request.directive.line,
                                 last_line_of(functions, request.directive))) {
            continue;
        }
        if (const std::optional<Place> read = launcher.stale_read(variable, source)) {
            const Place write = std::ranges::max(uses.writes, {}, &Place::line);
            reply.writes.push_back({name, variable.size,
                                    write.line != 0 ? write : request.directive, *read,
                                    is_also_used(uses, source)});
        }
    }
    return reply;
}

} // namespace offload::server
