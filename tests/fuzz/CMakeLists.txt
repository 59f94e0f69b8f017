# `fuzz` has every target and a seeded mutator. A build that is instrumented for libFuzzer also
# offers fuzz_<target>, which scripts/fuzz builds and runs.

# The time goes into the libraries, so optimising these only slows the build.
add_compile_options(-O0)
include_directories("${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/tests/unit")

add_library(fuzzing OBJECT fuzzing.cpp)
target_compile_definitions(fuzzing PRIVATE STRAIT_REPOSITORY="${PROJECT_SOURCE_DIR}")
target_link_libraries(fuzzing PUBLIC strait_model)

add_executable(fuzz seeded.cpp mutator.cpp)
target_link_libraries(fuzz PRIVATE fuzzing)
set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

function(strait_fuzz_target name)
  add_library(fuzzing_${name} OBJECT targets/${name}.cpp)
  target_link_libraries(fuzzing_${name} PUBLIC ${ARGN})
  target_link_libraries(fuzz PRIVATE fuzzing_${name})
  if(CMAKE_CXX_FLAGS_RELEASE MATCHES "fuzzer-no-link")
    add_executable(fuzz_${name} EXCLUDE_FROM_ALL guided.cpp)
    target_compile_definitions(fuzz_${name} PRIVATE STRAIT_PARSERS=${name}_parsers)
    target_link_libraries(fuzz_${name} PRIVATE fuzzing fuzzing_${name})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  endif()
endfunction()

strait_fuzz_target(trail strait_kafka)
strait_fuzz_target(links strait_verify strait_sqlite)
strait_fuzz_target(postgresql strait_postgresql)
strait_fuzz_target(mysql strait_mysql)
strait_fuzz_target(oracle strait_oracle)
strait_fuzz_target(feeds strait_module strait_debezium)
strait_fuzz_target(settings strait_cli)
strait_fuzz_target(stored strait_api strait_kafka strait_sqlite)
