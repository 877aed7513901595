cmake_minimum_required(VERSION 3.22)
project(kassay VERSION 0.1.0 DESCRIPTION "Tells which LLM-written CUDA kernels are good" LANGUAGES C)

option(KASSAY_WERROR "Treat compiler warnings as errors" OFF)
option(KASSAY_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(KASSAY_TESTS "Build the unit tests" ON)
set(KASSAY_CUDA_ROOT "/usr/local/cuda" CACHE PATH "The CUDA toolkit: headers now, NVRTC and ptxas at run time")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g") # Assertions stay on.

# Contraction is off because the CPU engine must round exactly where the PTX does. arm64's char is unsigned
# unless it is told otherwise.
add_compile_options(-Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes -Wformat=2 -Wvla
                    -ffp-contract=off -fno-math-errno -fstack-protector-strong
                    $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},aarch64>:-fsigned-char>)
if(KASSAY_WERROR)
    add_compile_options(-Werror)
endif()
if(KASSAY_SANITIZE)
    # The reports need only line numbers, which are quicker to make than the rest of the debug information.
    add_compile_options(-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=undefined -fno-omit-frame-pointer)
    # Clang alone reports null + 0, which the end of an empty list is, and which the next C allows.
    add_compile_options($<$<C_COMPILER_ID:Clang>:-fno-sanitize=pointer-overflow>)
    add_link_options(-fsanitize=address,undefined)
    add_compile_definitions(KASSAY_SANITIZE)
endif()
add_compile_definitions(_GNU_SOURCE KASSAY_VERSION="${PROJECT_VERSION}" KASSAY_CUDA_ROOT="${KASSAY_CUDA_ROOT}")
include_directories(${PROJECT_SOURCE_DIR})

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson>=2.14)
foreach(package nettle libseccomp libmicrohttpd sqlite3 zlib libzstd libarchive libcurl libnats)
    pkg_check_modules(${package} REQUIRED IMPORTED_TARGET ${package})
endforeach()
find_library(KASSAY_LIBCSV csv DOC "From the package libcsv-dev" REQUIRED)
find_library(KASSAY_LIBIBERTY iberty DOC "From the package libiberty-dev" REQUIRED)

# One library for each top folder; a library links only the folders that it may know of.
function(kassay_library folder)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
    list(FILTER sources EXCLUDE REGEX "/main\\.c$")
    add_library(kassay_${folder} STATIC ${sources})
    target_link_libraries(kassay_${folder} PUBLIC ${ARGN})
endfunction()

kassay_library(base PkgConfig::jansson PkgConfig::nettle Threads::Threads m)
kassay_library(sandbox kassay_base PkgConfig::libseccomp)
kassay_library(validator kassay_sandbox ${KASSAY_LIBIBERTY} ${CMAKE_DL_LIBS})
kassay_library(server kassay_validator PkgConfig::libmicrohttpd PkgConfig::sqlite3 PkgConfig::zlib
               PkgConfig::libzstd PkgConfig::libarchive ${KASSAY_LIBCSV} PkgConfig::libcurl PkgConfig::libnats)
target_include_directories(kassay_validator SYSTEM PUBLIC ${KASSAY_CUDA_ROOT}/include)

add_executable(kassay server/main.c)
target_link_libraries(kassay PRIVATE kassay_server)

# The server parses no source, PTX or Python. This is the program without its workers' side, linked so that a
# call of a parser is an undefined reference to __wrap_NAME. Call validator/parsing/parsing.h instead.
add_executable(server_without_parsers cmake/server_without_parsers.c)
target_link_libraries(server_without_parsers PRIVATE kassay_server)
target_link_options(server_without_parsers PRIVATE -s LINKER:--wrap=lex,--wrap=ptx_parse)

# Python loads this to fork and confine its workers. It is given libseccomp there, and has no sanitizer's runtime.
add_library(kassay_nursery MODULE validator/pytorch/nursery/main.c sandbox/nursery_serve.c sandbox/confine_calls.c
            sandbox/confine_files.c sandbox/descriptor.c validator/engine/gpu/driver.c validator/engine/gpu/window.c
            base/arena.c base/buffer.c base/error.c base/file.c base/memory.c base/text.c)
target_compile_options(kassay_nursery PRIVATE -fno-sanitize=all -fvisibility=hidden)
target_link_options(kassay_nursery PRIVATE -fno-sanitize=all -s)
target_include_directories(kassay_nursery SYSTEM PRIVATE ${jansson_INCLUDE_DIRS} ${libseccomp_INCLUDE_DIRS}
                           ${KASSAY_CUDA_ROOT}/include)

include(cmake/assets.cmake)
include(cmake/install.cmake)

if(KASSAY_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
