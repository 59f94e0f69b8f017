cmake_minimum_required(VERSION 3.25)

# Here and not in the presets, so that a plain `cmake -B build` gives the binary that is tested.
set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build")
set(CMAKE_CXX_FLAGS_RELEASE -O2 CACHE STRING "The compiler's flags in a Release build")
option(CMAKE_UNITY_BUILD "Compile a layer's files in groups" ON)
option(BUILD_TESTING "Build the tests, which need GoogleTest" OFF)
option(STRAIT_WERROR "Make warnings errors; a newer compiler may have new ones" OFF)

project(strait VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# g++ 12 raises -Wrestrict inside its own std::string.
add_compile_options(-Wall -Wextra $<$<BOOL:${STRAIT_WERROR}>:-Werror>
  -Wno-missing-field-initializers -Wno-restrict)

find_program(PYTHON python3 HINTS /usr/bin REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(absl REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq)
pkg_check_modules(libmariadb REQUIRED IMPORTED_TARGET libmariadb)
pkg_check_modules(libssl REQUIRED IMPORTED_TARGET libssl)
pkg_check_modules(libcrypto REQUIRED IMPORTED_TARGET libcrypto)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)
pkg_check_modules(libcurl REQUIRED IMPORTED_TARGET libcurl)
pkg_check_modules(libmicrohttpd REQUIRED IMPORTED_TARGET libmicrohttpd)
pkg_check_modules(librhonabwy REQUIRED IMPORTED_TARGET librhonabwy)
pkg_check_modules(libsodium REQUIRED IMPORTED_TARGET libsodium)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(rdkafka REQUIRED rdkafka)  # For its header; it is loaded on demand.
pkg_check_modules(expat REQUIRED IMPORTED_TARGET expat)
pkg_check_modules(gmpxx REQUIRED IMPORTED_TARGET gmpxx)
pkg_check_modules(rapidjson REQUIRED IMPORTED_TARGET RapidJSON)
pkg_check_modules(odbc REQUIRED odbc)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
find_library(CSV_LIBRARY csv REQUIRED)
find_path(VALIJSON_HEADERS valijson/schema.hpp REQUIRED)

include(cmake/SourceGroups.cmake)
include(cmake/Layers.cmake)

strait_layer(base
  LIBRARIES fmt::fmt absl::strings absl::time nlohmann_json::nlohmann_json PkgConfig::expat
    PkgConfig::libcrypto Threads::Threads)
strait_layer(model USES base)
strait_layer(trail USES model LIBRARIES PkgConfig::zstd PkgConfig::xxhash)
strait_layer(engine USES trail)
strait_layer(connectors/postgresql USES engine
  LIBRARIES PkgConfig::libpq absl::flat_hash_map)
strait_layer(connectors/mysql USES engine
  LIBRARIES PkgConfig::libmariadb PkgConfig::libssl PkgConfig::zstd PkgConfig::xxhash ZLIB::ZLIB
            absl::flat_hash_map)
strait_layer(connectors/sqlite USES engine LIBRARIES PkgConfig::sqlite)
strait_layer(connectors/messages USES engine LIBRARIES PkgConfig::gmpxx)
strait_layer(connectors/kafka USES connectors/messages trail)
strait_layer(connectors/file USES connectors/messages connectors/sqlite)
strait_layer(connectors/feed USES engine LIBRARIES PkgConfig::rapidjson)
strait_layer(connectors/module USES connectors/feed)
strait_layer(connectors/debezium USES connectors/feed connectors/kafka LIBRARIES PkgConfig::gmpxx)
strait_layer(connectors/odbc USES engine)
strait_layer(connectors/oracle USES connectors/odbc LIBRARIES PkgConfig::xxhash "${CSV_LIBRARY}")
strait_layer(mapping USES engine LIBRARIES PkgConfig::gmpxx PkgConfig::libcrypto)
strait_layer(transport USES trail LIBRARIES PkgConfig::libssl)
strait_layer(apply USES mapping trail LIBRARIES absl::flat_hash_map absl::flat_hash_set)
strait_layer(load USES apply)
strait_layer(capture USES mapping trail)
strait_layer(verify USES apply transport LIBRARIES absl::flat_hash_map)
strait_layer(params USES mapping trail)
strait_layer(http USES base LIBRARIES PkgConfig::libcurl PkgConfig::libmicrohttpd)
strait_layer(manager USES capture http load params verify)
strait_layer(shell USES manager LIBRARIES PkgConfig::libedit)
strait_layer(api USES shell
  LIBRARIES PkgConfig::librhonabwy PkgConfig::libsodium PkgConfig::prometheus)
# Nothing in it is hot, and its JSON takes half as long to compile so.
target_compile_options(strait_api PRIVATE -O1)
target_include_directories(strait_api SYSTEM PRIVATE "${VALIJSON_HEADERS}")
include(cmake/Embedded.cmake)
strait_layer(cli USES api mapping trail connectors/postgresql connectors/mysql connectors/sqlite
  connectors/kafka connectors/file connectors/module connectors/debezium
  connectors/odbc connectors/oracle
  LIBRARIES CLI11::CLI11)

add_executable(strait src/main.cpp)
target_link_libraries(strait PRIVATE strait_cli)
target_compile_definitions(strait PRIVATE STRAIT_VERSION="${PROJECT_VERSION}")

include(cmake/Install.cmake)

if(NOT BUILD_TESTING)
  return()
endif()

if(CMAKE_CXX_FLAGS_RELEASE MATCHES "sanitize=thread")
  target_sources(strait PRIVATE tests/sanitizers/c11_threads.cpp)
  set_target_properties(strait PROPERTIES ENABLE_EXPORTS ON)
endif()

enable_testing()
add_subdirectory(tests/unit)
add_subdirectory(tests/simulation)
add_subdirectory(tests/fuzz)
