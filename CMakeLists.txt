# cmake -S . -B build/cmake [-DPG_CONFIG=...] [-DBUILD_TESTING=OFF]
# The Makefile builds the same library. cmake --install puts it where pg_config says, under DESTDIR if that is set.
cmake_minimum_required(VERSION 4.4)
project(merge_history LANGUAGES CXX)
include(cmake/compiler.cmake)

option(BUILD_TESTING "Build the test programs and the benchmark, which need libpq" ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

find_program(PG_CONFIG NAMES $ENV{PG_CONFIG} pg_config REQUIRED DOC "pg_config of the server to build for")
foreach(folder includedir includedir-server pkglibdir sharedir)
    execute_process(COMMAND ${PG_CONFIG} --${folder}
        OUTPUT_VARIABLE pg_${folder} OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()
if(NOT EXISTS ${pg_includedir-server}/postgres.h)
    message(FATAL_ERROR "${PG_CONFIG} leads to no server headers: install them, or set PG_CONFIG")
endif()
find_package(OpenSSL REQUIRED COMPONENTS Crypto)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_library(merge_history MODULE ${sources})
set_target_properties(merge_history PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(merge_history PRIVATE src)
target_include_directories(merge_history SYSTEM PRIVATE ${pg_includedir-server} ${pg_includedir})
target_link_libraries(merge_history PRIVATE OpenSSL::Crypto)
# The backend's inline functions assume -fwrapv and -fno-strict-aliasing, which PGXS would supply.
target_compile_options(merge_history PRIVATE
    -fno-exceptions -fno-rtti -fwrapv -fno-strict-aliasing -idirafter${PROJECT_SOURCE_DIR}/compat)
if(NOT DEFINED CMAKE_INTERPROCEDURAL_OPTIMIZATION)
    include(CheckIPOSupported)
    check_ipo_supported(RESULT can_optimize_at_link_time)
    set_target_properties(merge_history PROPERTIES INTERPROCEDURAL_OPTIMIZATION ${can_optimize_at_link_time})
endif()

file(GLOB scripts CONFIGURE_DEPENDS merge_history--*.sql)
install(TARGETS merge_history DESTINATION ${pg_pkglibdir})
install(FILES merge_history.control ${scripts} DESTINATION ${pg_sharedir}/extension)

if(NOT BUILD_TESTING)
    return()
endif()
enable_testing()

# Each test gets a throwaway server of its own, with the library of this build.
set(stage ${PROJECT_BINARY_DIR}/stage)
set(with_server ${PROJECT_SOURCE_DIR}/scripts/with-server.sh --pg-config ${PG_CONFIG} --installed ${stage})
add_custom_target(stage ALL
    COMMAND ${CMAKE_COMMAND} -E env DESTDIR=${stage} ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR})
add_dependencies(stage merge_history)

set(installcheck make -s -f ${PROJECT_SOURCE_DIR}/Makefile installcheck)
add_test(NAME regress COMMAND ${with_server} ${installcheck} ISOLATION=)
add_test(NAME isolation COMMAND ${with_server} ${installcheck} REGRESS=)
foreach(name real_data docs feeds programs dbt)
    add_test(NAME ${name} COMMAND ${with_server} ${PROJECT_SOURCE_DIR}/test/${name}/run.sh)
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

add_subdirectory(bench)

set(CMAKE_TEST_LAUNCHER ${with_server})
add_subdirectory(test/libpq)
