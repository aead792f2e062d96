# Test programs over libpq. They connect by the PG* variables, so run ctest under scripts/with-server.sh.
# Each takes [--seed N] [--soak] [CASE]. This folder builds alone or as part of the project.
cmake_minimum_required(VERSION 4.4)
project(merge_history_libpq_tests LANGUAGES CXX)
include(../../cmake/compiler.cmake)
enable_testing()

find_package(PostgreSQL REQUIRED)
find_package(Threads REQUIRED)

# The server does the work: optimizing these programs would take longer than it saves.
add_compile_options(-Og -g0)

add_library(test_harness STATIC harness.cpp staged_run.cpp)
target_include_directories(test_harness PUBLIC .)
target_link_libraries(test_harness PUBLIC PostgreSQL::PostgreSQL Threads::Threads)

file(GLOB property_tests CONFIGURE_DEPENDS property/*_property.cpp)
file(GLOB property_sources CONFIGURE_DEPENDS property/*.cpp)
list(REMOVE_ITEM property_sources ${property_tests})
add_library(property_support STATIC ${property_sources})
target_link_libraries(property_support PUBLIC test_harness)

function(add_libpq_test name library)
    add_executable(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE ${library})
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES LABELS libpq TIMEOUT 900)
endfunction()

foreach(source ${property_tests})
    get_filename_component(name ${source} NAME_WE)
    add_libpq_test(${name} property_support ${source})
endforeach()
add_libpq_test(differential test_harness differential/differential.cpp differential/calls.cpp differential/table.cpp)
foreach(name concurrent_clients crashes interruptions long_session nested_runs progress upsert_example)
    add_libpq_test(${name} test_harness ${name}.cpp)
endforeach()

# A crash ends every connection to the server, and pg_ls_tmpdir() lists the files of all of them.
set_tests_properties(crashes interruptions PROPERTIES RUN_SERIAL TRUE)
set_tests_properties(crashes PROPERTIES SKIP_RETURN_CODE 77)

get_filename_component(examples ../../examples ABSOLUTE)
add_executable(upsert_shops ${examples}/upsert_shops.cpp)
target_link_libraries(upsert_shops PRIVATE PostgreSQL::PostgreSQL)
add_dependencies(upsert_example upsert_shops)
target_compile_definitions(upsert_example PRIVATE
    EXAMPLE_PROGRAM="$<TARGET_FILE:upsert_shops>" EXAMPLE_SCHEMA="${examples}/upsert_shops.sql")
