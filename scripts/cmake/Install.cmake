# What `cmake --install` and CPack put where.
#
# An installed tree gets the components `common` and `tree`, and the package gets `common` and `deb`.
# Neither gets the build's link to llvm-spirv-19, because that link leads into one user's cache.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME common)
set(CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

# GNUInstallDirs is not used, because the command and its helpers find each other by fixed paths.
set(helper_directory lib/gdb-offload)
set(doc_directory share/doc/gdb-offload)
set(helpers gdb-offload-agent gdb-offload-compiler gdb-offload-probe gdb-offload-selector
  gdb-offload-follower gdb-offload-level-zero gdb-offload-server gdb-offload-plugin gdb-offload-replay)
get_property(gdb_modules GLOBAL PROPERTY OFFLOAD_GDB_MODULES)

# Installed files keep their search paths for libraries outside the system's folders. The build uses
# those paths too. Otherwise CMake pads them with an empty entry, which means the working directory.
set_target_properties(gdb-offload ${helpers} PROPERTIES
  INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
# On Debian, /usr/lib/llvm-19/lib holds only a link to LLVM, which belongs to the -dev package. If the
# compiler searches that folder, dpkg-shlibdeps sometimes leaves libllvm19 out of the dependencies.
find_library(OFFLOAD_SYSTEM_LLVM LLVM-19 PATHS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES} NO_DEFAULT_PATH)
if(OFFLOAD_SYSTEM_LLVM)
  set_target_properties(gdb-offload-compiler PROPERTIES INSTALL_RPATH_USE_LINK_PATH OFF)
endif()

install(TARGETS gdb-offload DESTINATION bin)
install(TARGETS ${helpers} ${gdb_modules} DESTINATION ${helper_directory})
foreach(file builtins.bc describe_gdb.py gdb-offload.py gdb_module.py libclc.bc opencl-c-extensions.cl report.html)
  install(FILES ${OFFLOAD_HELPER_DIR}/${file} DESTINATION ${helper_directory})
endforeach()
install(DIRECTORY ${OFFLOAD_HELPER_DIR}/module-source DESTINATION ${helper_directory})

install(FILES client/include/gdb-offload.h DESTINATION include)
install(FILES docs/gdb-offload.1 DESTINATION share/man/man1)
install(FILES README.md DESTINATION ${doc_directory})
install(DIRECTORY docs DESTINATION ${doc_directory} FILES_MATCHING PATTERN "*.md")

# The licences of others' code that we ship require their notices to go with it. docs/licences.md
# says what each one covers. They are optional because only Debian keeps them at these paths.
function(install_notice name file)
  install(FILES ${file} DESTINATION ${doc_directory} RENAME copyright.${name} OPTIONAL)
endfunction()
install_notice(cli11 /usr/share/doc/libcli11-dev/copyright)
install_notice(level-zero /usr/share/doc/libze-dev/copyright)
install_notice(libclc /usr/share/doc/libclc-19/copyright)
# Debian's file lacks the notice on AMD's maths functions, with which this short header begins.
install_notice(libclc-amd /usr/include/clc/math/acosh.h)
install_notice(nlohmann-json /usr/share/doc/nlohmann-json3-dev/copyright)
install_notice(opencl-headers /usr/share/doc/opencl-c-headers/copyright)
install_notice(pybind11 /usr/share/doc/pybind11-dev/copyright)
install_notice(python /usr/share/doc/python3-dev/copyright)
install_notice(xxhash /usr/share/doc/libxxhash-dev/copyright)
install_notice(zstd /usr/share/doc/libzstd-dev/copyright)
# Some notices only point to this text. Every Debian system has it, but a tree can be moved to another.
install(FILES /usr/share/common-licenses/Apache-2.0 DESTINATION ${doc_directory} COMPONENT tree OPTIONAL)

install(FILES scripts/completion/gdb-offload.bash DESTINATION share/bash-completion/completions
  RENAME gdb-offload)
install(FILES scripts/completion/_gdb-offload DESTINATION share/zsh/site-functions COMPONENT tree)
# Debian's zsh reads site-functions under /usr/local only.
install(FILES scripts/completion/_gdb-offload DESTINATION share/zsh/vendor-completions
  COMPONENT deb EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_CMAKE_PROJECTS
  ${PROJECT_BINARY_DIR} ${PROJECT_NAME} common /
  ${PROJECT_BINARY_DIR} ${PROJECT_NAME} deb /)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS ${CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS})
set(CPACK_PACKAGE_CONTACT ${PROJECT_NAME})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "debugger and checker for OpenCL, SYCL, Level Zero and OpenMP kernels")
set(CPACK_PACKAGE_DESCRIPTION
"Stops gdb on kernel lines, with the right values, on a CPU or on a GPU's data.
Finds memory errors and races in kernels, and shows how they access memory.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

# dpkg-shlibdeps cannot see the programs that we run or the libraries that we dlopen.
# ocl-icd has layers from version 2.3 on.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gdb (>= 13), clang-19, lld-19, ocl-icd-libopencl1 (>= 2.3)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd, llvm-spirv-19")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libomp-19-dev, clang-tools-19, libclang-rt-19-dev, libze1")
include(CPack)
