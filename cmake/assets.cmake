# Embeds the data files into the program, where base/assets.h finds them by their path in the repository.

file(GLOB_RECURSE asset_names CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     kernels/* migrations/* schema/* validator/data/* tests/data/labelled.jsonl examples/relu.json server/dashboard/*
     server/datasets/*.sql server/records/*.py server/datasets/*.md validator/pytorch/python/*
     scripts/make-torch.sh)
list(FILTER asset_names EXCLUDE REGEX "\\.c$|__pycache__")
foreach(name IN LISTS asset_names)
    set(asset_file_${name} ${PROJECT_SOURCE_DIR}/${name})
endforeach()

# Embeds a file from elsewhere under the given name.
macro(embed_as name file)
    list(APPEND asset_names ${name})
    set(asset_file_${name} ${file})
endmacro()

# The dashboard's libraries come from the system's packages. Chart.js 2 spells its file with a capital.
find_file(KASSAY_CHART_JS NAMES chart.umd.js chart.min.js Chart.min.js PATHS /usr/share/javascript/chart.js
          DOC "Chart.js, from the package libjs-chart.js" NO_DEFAULT_PATH REQUIRED)
find_file(KASSAY_HIGHLIGHT_JS NAMES highlight.min.js highlight.js PATHS /usr/share/javascript/highlight.js
          DOC "highlight.js, from the package libjs-highlight.js" NO_DEFAULT_PATH REQUIRED)
embed_as(server/dashboard/vendor/chart.js ${KASSAY_CHART_JS})
embed_as(server/dashboard/vendor/highlight.js ${KASSAY_HIGHLIGHT_JS})
embed_as(server/dashboard/example.json ${PROJECT_SOURCE_DIR}/examples/relu.json)
embed_as(validator/pytorch/python/nursery.so ${PROJECT_BINARY_DIR}/libkassay_nursery.so)
add_dependencies(kassay_base kassay_nursery)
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
