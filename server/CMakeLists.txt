find_package(nlohmann_json REQUIRED)

# Several folders fill one library, because each library has to compile its headers anew.
# scripts/layers.py keeps the folders apart.
add_library(offload_common STATIC $<TARGET_OBJECTS:offload_json>)
# The files of offload_common that read or write JSON. Optimising them fully would take too long.
add_library(offload_json OBJECT)
target_link_libraries(offload_json PRIVATE nlohmann_json::nlohmann_json)

foreach(folder base contracts results capture engine compare agent compiler daemon preflight)
  add_subdirectory(${folder})
endforeach()
