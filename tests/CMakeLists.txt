# Every unit/NAME_test.c is one cmocka program. What they share is in support/.

pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC kassay_server PkgConfig::cmocka)
target_compile_definitions(test_support PUBLIC TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*_test.c)
foreach(source IN LISTS unit_sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE test_support)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endforeach()

# It spends half a minute in nvcc, so it starts first, and has nothing to show the sanitizers.
set_tests_properties(nvcc_agreement_test PROPERTIES COST 100 DISABLED ${KASSAY_SANITIZE})
set_tests_properties(compiler_test PROPERTIES COST 200) # The longest, so the others run beside it.

add_subdirectory(differential)
add_subdirectory(fuzz)
add_subdirectory(benchmarks/cpu_engine)
add_subdirectory(idle_driver)
