# The benchmark's driver. It builds alone (run.sh does that) or as part of the project.
cmake_minimum_required(VERSION 4.4)
project(merge_history_bench LANGUAGES CXX)
include(../cmake/compiler.cmake)

find_package(PostgreSQL REQUIRED)
find_package(Threads REQUIRED)

add_executable(merge_history_bench
    caller.cpp cases.cpp chart.cpp columns.cpp contest.cpp kernel.cpp main.cpp report.cpp results.cpp script.cpp
    server.cpp trial.cpp)
target_compile_definitions(merge_history_bench PRIVATE BENCH_SQL_DIR="${CMAKE_CURRENT_SOURCE_DIR}/sql")
target_include_directories(merge_history_bench PRIVATE ../test/libpq)
target_link_libraries(merge_history_bench PRIVATE PostgreSQL::PostgreSQL Threads::Threads)
