#!/usr/bin/env python3
"""Decides which of a target's files are compiled together, for BuildSpeed.cmake.

usage: unity_groups.py FILE...

Prints the number of each file's group, as a CMake list. Two files stay apart if a name that is
private to one could change the meaning of the other, so nobody has to keep such names unique.
The files must be laid out by clang-format, which starts each declaration at the margin.
"""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

# Larger groups save little more, and need more memory.
MOST_FILES = 120
COMMENT_OR_STRING = re.compile(r'//.*|"(?:\\.|[^"\\\n])*"')
UNNAMED_NAMESPACE = re.compile(r"^namespace \{\n(.*?)^\} // namespace$", re.DOTALL | re.MULTILINE)
ENCLOSED = re.compile(r"\s*namespace ([\w:]+) \{.*\n\} // namespace \1\n", re.DOTALL)
PREAMBLE = re.compile(r"(?m)^(#include|//).*")
DECORATION = re.compile(r"<[^<>]*>|\[\[.*?\]\]|(alignas|decltype)\(.*?\)")
DECLARES_NO_NAME = re.compile(r"TEST|INSTANTIATE_|static_assert|namespace |using [\w: ]+;")
# The first of these that matches a declaration finds its name.
NAME_PATTERNS = [r"^(?:struct|class|union|enum|enum class) (\w+)(?: final| :| \{|;)",
                 r"\(\*(\w+)\)\(", r"(?<![:\w])(\w+) ?(?:[(={;\[]|$)"]


@dataclass(frozen=True)
class Source:
    namespace: str  # The one that holds all of its code, with "::" at its end. It may be empty.
    private: set[str]  # The names in its unnamed namespaces.
    aliases: set[str]  # Its private `using A = B;` lines, which another file may repeat.
    macros: set[str]  # Those that it leaves defined.
    used: set[str]  # The functions that it calls, and the types and macros that it mentions.
    opened: set[str]  # The namespaces that it names in `using namespace`.

    def may_follow(self, earlier: "Source") -> bool:
        if earlier.macros & (self.macros | self.private | self.used):
            return False
        if self.namespace and not self.namespace.startswith(earlier.namespace):
            return True
        exposed = self.private | self.used
        if self.namespace and self.namespace == earlier.namespace:
            exposed -= {alias.split()[1] for alias in self.aliases & earlier.aliases}
        elif earlier.namespace and self.namespace:
            # Its own names hide those of the namespace around it.
            exposed -= self.private
        return not earlier.private & exposed and earlier.opened <= self.opened


def declared_name(line: str) -> str:
    while (shorter := DECORATION.sub("", line)) != line:
        line = shorter
    line = line.removeprefix("template").strip()
    matches = (re.search(pattern, line) for pattern in NAME_PATTERNS)
    return next((match[1] for match in matches if match), "")


def read_source(file: Path) -> Source:
    text = file.read_text(encoding="utf-8")
    unnamed = COMMENT_OR_STRING.sub("", "".join(UNNAMED_NAMESPACE.findall(text)))
    code = COMMENT_OR_STRING.sub("", text)
    private = {declared_name(line) for line in re.findall(r"(?m)^[A-Za-z\[].*", unnamed)
               if not DECLARES_NO_NAME.match(line)}
    namespaces = re.findall(r"(?m)^namespace ([\w:]+) \{", code)
    is_enclosed = len(namespaces) == 1 and ENCLOSED.fullmatch(PREAMBLE.sub("", text))
    return Source(namespaces[0] + "::" if is_enclosed else "", private - {""},
                  aliases=set(re.findall(r"(?m)^using \w+ = .*;", unnamed)),
                  macros=(set(re.findall(r"(?m)^#define (\w+)", code))
                          - set(re.findall(r"(?m)^#undef (\w+)", code))),
                  used=set(re.findall(r"(?<![.>:\w])([A-Z]\w*|\w+(?=\())", code)),
                  opened=set(re.findall(r"(?m)^using namespace ([\w:]+);", code)))


def group_numbers(sources: list[Source]) -> list[int]:
    """Puts each file in the first group that can take it."""
    groups: list[list[Source]] = [[] for _ in sources]
    numbers = []
    for source in sources:
        number = next(number for number, group in enumerate(groups)
                      if len(group) < MOST_FILES and all(map(source.may_follow, group)))
        groups[number].append(source)
        numbers.append(number)
    return numbers


if __name__ == "__main__":
    print(*group_numbers([read_source(Path(name)) for name in sys.argv[1:]]), sep=";", end="")
