# Stand-ins for other people's loaders, launchers and runtimes.
add_library(strict_loader SHARED strict_loader.c)
set_target_properties(strict_loader PROPERTIES OUTPUT_NAME OpenCL SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY ${bin}/strict)
add_executable(reduce_strictly ../programs/opencl/reduce.c)
target_link_libraries(reduce_strictly PRIVATE strict_loader)

add_executable(devices_with_rpath ../programs/opencl/devices.c)
target_link_libraries(devices_with_rpath PRIVATE ${OPENCL_LIBRARY})
target_link_options(devices_with_rpath PRIVATE -Wl,--disable-new-dtags)
set_target_properties(devices_with_rpath PROPERTIES BUILD_RPATH "$ORIGIN/own")

add_library(altering_layer MODULE altering_layer.c)
add_executable(compared ../programs/checks/compared.c)
target_link_libraries(compared PRIVATE ${OPENCL_LIBRARY})

add_executable(launcher launcher.c)
add_executable(static_launcher launcher.c)
target_link_options(static_launcher PRIVATE -static)
add_executable(fortran_annotations fortran_annotations.c)
target_link_libraries(fortran_annotations PRIVATE ${OPENCL_LIBRARY})
