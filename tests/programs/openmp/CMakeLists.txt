# These need compilers of their own, so each is one command, as a user would type it.
find_program(OFFLOAD_GFORTRAN gfortran REQUIRED)
execute_process(COMMAND ${OFFLOAD_CLANG} -print-resource-dir
  OUTPUT_VARIABLE resources OUTPUT_STRIP_TRAILING_WHITESPACE)
set(offload -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu -Wl,-rpath,${resources}/../..)

function(openmp_program name file)
  add_custom_command(OUTPUT ${bin}/${name}
    COMMAND ${ARGN} ${CMAKE_CURRENT_SOURCE_DIR}/${file} -o ${bin}/${name} DEPENDS ${file} VERBATIM)
  add_custom_target(openmp_${name} ALL DEPENDS ${bin}/${name})
endfunction()

openmp_program(regions regions.c ${OFFLOAD_CLANG} -g -O0 ${offload})
openmp_program(regions_on_host regions.c ${OFFLOAD_CLANG} -g -O0 -fopenmp -Wl,-rpath,${resources}/../..)
openmp_program(regions_by_gcc regions.c ${CMAKE_C_COMPILER} -g -O0 -fopenmp -foffload=disable)
openmp_program(mappings mappings.c ${OFFLOAD_CLANG} -g -O0 ${offload})
openmp_program(correct correct.cpp ${OFFLOAD_CLANG}++ -g -O0 ${offload})
openmp_program(correct_release correct.cpp ${OFFLOAD_CLANG}++ -g -O2 ${offload})
openmp_program(host_side host_side.c ${OFFLOAD_CLANG} -g -O0 ${offload})
foreach(program race races no_races)
  openmp_program(${program} ${program}.c ${OFFLOAD_CLANG} -g -O0 ${offload}
    -fsanitize=thread -shared-libsan -Wl,-rpath,${resources}/lib/linux)
endforeach()
foreach(program fortran unsent)
  openmp_program(${program} ${program}.f90 ${OFFLOAD_GFORTRAN} -g -O0 -fopenmp -foffload=disable)
endforeach()

# scripts/unpack-clang puts clang 22 among the downloaded tools.
find_path(OFFLOAD_CLANG_22 bin/clang NO_DEFAULT_PATH
  PATHS "$ENV{XDG_CACHE_HOME}" "$ENV{HOME}/.cache"
  PATH_SUFFIXES gdb-offload-tools/clang-22/usr/lib/llvm-22)
if(OFFLOAD_CLANG_22)
  foreach(program regions mappings)
    openmp_program(${program}_by_clang_22 ${program}.c ${OFFLOAD_CLANG_22}/bin/clang -g -O0
      -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu -Wl,-rpath,${OFFLOAD_CLANG_22}/lib)
  endforeach()
endif()
