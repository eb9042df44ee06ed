# shellcheck shell=bash
# The other scripts source this file, to find the checkout and the tools, to install, and to build.
root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
tools=${XDG_CACHE_HOME:-$HOME/.cache}/gdb-offload-tools
# shellcheck disable=SC2034 # The other scripts use it.
linters=(clang-format-19 flake8 mypy shellcheck)

# Prints the DPC++ install to use: the user's own, or else the one that scripts/setup made.
sycl_prefix() {
    local prefix
    for prefix in "${SYCL_PREFIX:-}" "${CMPLR_ROOT:-}" "$tools/sycl" /opt/intel/oneapi/compiler/latest; do
        if [[ -n $prefix && -x $prefix/bin/icpx ]]; then
            echo "$prefix"
            return
        fi
    done
}

llvm_spirv() {
    PATH=$(sycl_prefix)/bin:$tools/llvm-spirv/bin:$PATH command -v llvm-spirv-19 || true
}

install_packages() {
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian, so make sure that you have the equivalents of: ${missing[*]}" >&2
        return 0
    fi
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# usage: install_conda DIRECTORY PACKAGE...    Fails if there is no conda client.
install_conda() {
    local client directory=$1
    shift
    client=$(command -v micromamba || command -v mamba || command -v conda) || return 1
    echo "Installing $* in $directory"
    rm -rf "$directory"
    "$client" create --yes --quiet --prefix "$directory" --override-channels --channel conda-forge "$@" ||
        { rm -rf "$directory" && return 1; }
}

# usage: install_headers NAME PACKAGE    Keeps only a conda package's headers, in $tools/NAME/include.
install_headers() {
    [[ ! -d $tools/$1/include ]] || return 0
    install_conda "$tools/$1.download" --no-deps "$2" || return 1
    mkdir -p "$tools/$1"
    mv "$tools/$1.download/include" "$tools/$1"
    rm -rf "$tools/$1.download"
}

# From version 22 on, clang-tidy skips system headers, which makes it three times as fast.
# clang-22 has the compiler's own headers. A newer libclang13 would bring a second LLVM.
install_clang_tidy() {
    [[ -x $tools/clang-tidy/bin/clang-tidy ]] ||
        install_conda "$tools/clang-tidy" clang-tools=22 clang-22 libclang13=22
}

# usage: stage NAME COMMAND...    Runs the command, and says how long it took.
stage() {
    local name=$1 start=$SECONDS line
    shift
    "$@"
    printf -v line '%4d s  %s' $((SECONDS - start)) "$name"
    echo "== $line"
    [[ -z ${STAGE_TIMES:-} ]] || echo "$line" >>"$STAGE_TIMES"
}

# usage: together FIRST SECOND    Runs both commands at once, and fails if either does.
together() {
    # Nothing goes through the pipe. Unlike `&`, it lets Ctrl-C reach both.
    "$1" >&2 | "$2"
}

# usage: with_huge_pages COMMAND...    Compilers then take a tenth less time, for fewer page faults.
with_huge_pages() {
    GLIBC_TUNABLES=glibc.malloc.hugetlb=1 "$@"
}

# usage: build [CMAKE_OPTIONS...]
build() {
    local spirv options=(-DOFFLOAD_SYCL_PREFIX="$(sycl_prefix)" -DOFFLOAD_ITT_PREFIX="$tools/ittapi"
        -DOFFLOAD_INTEL_GPU="$tools/intel-gpu" -DOFFLOAD_LEVEL_ZERO_PREFIX="$tools/level-zero")
    spirv=$(llvm_spirv)
    [[ -z $spirv ]] || options+=(-DOFFLOAD_LLVM_SPIRV="$spirv")
    [[ -z ${CI:-} ]] || options+=(-DOFFLOAD_WERROR=ON)
    [[ -f $root/build/CMakeCache.txt ]] || options+=(-G Ninja)
    cmake -S "$root" -B "$root/build" --log-level=WARNING --no-warn-unused-cli "${options[@]}" "$@"
    with_huge_pages cmake --build "$root/build" --parallel "$(nproc)"
}
