# Embeds the data files into the program, where base/assets.h finds them by their path in the repository.

file(GLOB_RECURSE asset_names CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     kernels/* migrations/* schema/* validator/data/* server/dashboard/*)
list(FILTER asset_names EXCLUDE REGEX "\\.c$|__pycache__")
foreach(name IN LISTS asset_names)
    set(asset_file_${name} ${PROJECT_SOURCE_DIR}/${name})
endforeach()
list(SORT asset_names)

set(asset_files "")
set(ASSET_BYTES "")
set(ASSET_ROWS "")
set(index 0)
foreach(name IN LISTS asset_names)
    set(file ${asset_file_${name}})
    list(APPEND asset_files ${file})
    string(APPEND ASSET_BYTES "EMBED(${index}, \"${file}\");\n")
    string(APPEND ASSET_ROWS "    {\"${name}\", start_${index}, end_${index}},\n")
    math(EXPR index "${index} + 1")
endforeach()

configure_file(cmake/asset_table.c.in asset_table.c @ONLY)
set_source_files_properties(${PROJECT_BINARY_DIR}/asset_table.c PROPERTIES OBJECT_DEPENDS "${asset_files}")
target_sources(kassay_base PRIVATE ${PROJECT_BINARY_DIR}/asset_table.c)
