# The interpreter against a card: this machine's, and the recorded answers of an H200.

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(differential ${sources})
target_link_libraries(differential PRIVATE kassay_validator PkgConfig::zlib)

set(data ${PROJECT_SOURCE_DIR}/tests/data/differential)
add_test(NAME differential_card COMMAND differential ${data} card)
add_test(NAME differential_recorded COMMAND differential ${data} recorded)
set_tests_properties(differential_card differential_recorded PROPERTIES TIMEOUT 900)
set_tests_properties(differential_card PROPERTIES SKIP_RETURN_CODE 77)
