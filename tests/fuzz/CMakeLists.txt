# Every NAME_fuzz.c is one libFuzzer program, built only when asked for by name:
#   CC=clang cmake -B build-fuzz -DKASSAY_SANITIZE=ON -DCMAKE_C_FLAGS=-fsanitize=fuzzer-no-link
#   cmake --build build-fuzz --target ptx_fuzz
# tests/data/ptx has seeds for ptx_fuzz and simt_fuzz.

file(GLOB fuzz_sources CONFIGURE_DEPENDS *_fuzz.c)
foreach(source IN LISTS fuzz_sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} EXCLUDE_FROM_ALL ${source})
    target_link_libraries(${name} PRIVATE test_support)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()

target_sources(message_fuzz PRIVATE json_mutator.c)
target_sources(program_fuzz PRIVATE json_mutator.c)
