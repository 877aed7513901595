#include "server/datasets/card.h"

#include "base/assets.h"
#include "base/json.h"

static void write_header(Buffer *card, const DatasetKind *kind, const json_t *files) {
    buffer_append_string(card, "---\ntags: [code, cuda]\nconfigs:\n- config_name: default\n  data_files:\n");
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *file = json_array_get(files, i);
        buffer_format(card, "  - split: %s\n    path: ", json_get_string(file, "split", ""));
        json_append(card, json_object_get(file, "name"));
        buffer_append_char(card, '\n');
    }
    buffer_append_string(card, "dataset_info:\n  features:\n");
    for (const Column *column = kind->columns; column->name; column++) {
        buffer_format(card, "  - name: %s\n", column->name);
        if (column->type == COLUMN_MESSAGES)
            buffer_append_string(card,
                                 "    list: [{name: role, dtype: string}, {name: content, dtype: string}]\n");
        else
            buffer_format(card, "    dtype: \"%s\"\n", column_type_name(column->type));
    }
    buffer_append_string(card, "---\n\n");
}

static void list_members(Buffer *card, const json_t *object) {
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)object, name, value) {
        buffer_format(card, "- %s: `", name);
        json_append(card, value);
        buffer_append_string(card, "`\n");
    }
}

void card_write(Buffer *card, const DatasetKind *kind, const json_t *manifest) {
    const json_t *files = json_object_get(manifest, "files"), *dropped = json_object_get(manifest, "dropped");
    write_header(card, kind, files);
    buffer_format(card, "# %s\n\nValidated and exported by kassay %s.\n\n", kind->summary, KASSAY_VERSION);
    buffer_append_string(card, "| File | Rows | SHA-256 |\n|---|---|---|\n");
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *file = json_array_get(files, i);
        buffer_format(card, "| %s | %lld | `%s` |\n", json_get_string(file, "name", ""),
                      (long long)json_get_integer(file, "rows", 0), json_get_string(file, "sha256", ""));
    }
    buffer_append_string(card, "\n## Columns\n\n| Column | Holds |\n|---|---|\n");
    for (const Column *column = kind->columns; column->name; column++)
        buffer_format(card, "| `%s` | %s |\n", column->name, column->meaning);
    buffer_append_string(card, "\n## How the rows were chosen\n\n");
    list_members(card, json_object_get(manifest, "options"));
    list_members(card, json_object_get(manifest, "selection"));
    if (json_object_size(dropped) > 0)
        buffer_append_string(card, "\nResults that matched the filter and were left out, by reason:\n\n");
    list_members(card, dropped);
    buffer_append_char(card, '\n');
    buffer_append(card, asset_text("server/datasets/card_limits.md"));
}
