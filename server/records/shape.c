#include "server/records/shape.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "server/records/chat.h"
#include "server/records/columns.h"
#include "server/records/lenient_json.h"

typedef enum {
    FIELD_TEXT,      /* A string, or messages that chat.c reads. */
    FIELD_NAME,      /* A short string; a number is made one. */
    FIELD_ID,        /* A short string or a number, kept as it is. */
    FIELD_COUNT,     /* A whole number, however it was saved. Anything else is kept, and counts as none. */
    FIELD_STRUCTURE, /* Checked by what reads it. */
    FIELD_COUNTS,    /* The same, and its numbers are whole. */
    FIELD_ANY,
} FieldKind;

typedef struct {
    const char *name;
    FieldKind kind;
    const char *aliases[8];
} Field;

static const Field known_fields[] = {
    {"response", FIELD_TEXT, {"completion", "output", "code", "generation", "answer", "solution"}},
    {"prompt", FIELD_TEXT, {"instruction", "question"}},
    {"messages", FIELD_STRUCTURE, {"conversations", "conversation"}},
    {"task", FIELD_STRUCTURE, {0}},
    {"problem_name", FIELD_NAME, {0}},
    {"id", FIELD_ID, {"custom_id", "submission_id"}},
    {"repair_of", FIELD_ID, {0}},
    {"model", FIELD_NAME, {"model_name"}},
    {"author", FIELD_NAME, {"user_name"}},
    {"run", FIELD_NAME, {0}},
    {"target", FIELD_NAME, {0}},
    {"reference", FIELD_TEXT, {0}},
    {"precision", FIELD_NAME, {0}},
    {"step", FIELD_COUNT, {"global_step"}},
    {"sizes", FIELD_COUNTS, {0}},
    {"launch", FIELD_COUNTS, {0}},
    {"defines", FIELD_STRUCTURE, {0}},
    {"tune", FIELD_STRUCTURE, {0}},
    {"meta", FIELD_ANY, {0}},
};

static const char *const defaultable_fields[] = {"task", "model", "author", "run", "target"};

/* "Problem Name", "problem-name" and "problemName" are all problem_name. */
static bool is_spelling_of(Text column, const char *name) {
    for (size_t i = 0; i < column.size; i++) {
        if (column.data[i] == ' ' || column.data[i] == '-' || column.data[i] == '_')
            continue;
        name += *name == '_';
        if (*name == '\0' || tolower((unsigned char)column.data[i]) != *name++)
            return false;
    }
    return *name == '\0';
}

static bool is_alias_of(Text column, const Field *field) {
    for (const char *const *alias = field->aliases; *alias; alias++)
        if (is_spelling_of(column, *alias))
            return true;
    return false;
}

static const Field *find_field(Text name) {
    for (size_t i = 0; i < COUNT_OF(known_fields); i++)
        if (text_is(name, known_fields[i].name))
            return &known_fields[i];
    return NULL;
}

bool shaping_add_mapping(Shaping *shaping, const char *mapping, Error *error) {
    Text text = text_of(mapping);
    size_t equals = text_find(text, 0, "=");
    const Field *field = find_field(text_slice(text, 0, equals));
    if (field == NULL || equals + 1 >= text.size)
        return error_set(error, "\"%s\" is not FIELD=COLUMN with a field of a record, as in response=answer",
                         mapping);
    if (shaping->map == NULL)
        shaping->map = json_object();
    json_object_set_new(shaping->map, field->name, json_from_string(mapping + equals + 1));
    return true;
}

void shaping_add_defaults(Shaping *shaping, const char *(*lookup)(const void *context, const char *name),
                          const void *context) {
    shaping->encoding = lookup(context, "encoding");
    shaping->defaults = json_object();
    for (size_t i = 0; i < COUNT_OF(defaultable_fields); i++) {
        const char *value = lookup(context, defaultable_fields[i]);
        if (value && *value)
            json_object_set_new(shaping->defaults, defaultable_fields[i], json_from_string(value));
    }
}

void shaping_free(Shaping *shaping) {
    json_decref(shaping->map);
    json_decref(shaping->defaults);
    json_decref(shaping->plan);
}

bool shape_holds_response(const Shaping *shaping, Text column) {
    static const char *const holders[] = {"response", "messages", "prompt", "task", "problem_name"};
    for (size_t i = 0; i < (shaping->is_response_optional ? COUNT_OF(holders) : 2); i++) {
        const Field *field = find_field(text_of(holders[i]));
        if (text_is(column, json_get_string(shaping->map, field->name, field->name)) ||
            is_spelling_of(column, field->name) || is_alias_of(column, field))
            return true;
    }
    return false;
}

/* A column's own name comes before a path such as "choices.0.text". */
static json_t *follow_path(json_t *value, Text path) {
    while (value && path.size > 0) {
        json_t *whole = json_object_getn(value, path.data, path.size);
        if (whole)
            return whole;
        size_t dot = text_find(path, 0, ".");
        value = json_is_array(value) && isdigit((unsigned char)path.data[0])
                    ? json_array_get(value, strtoul(path.data, NULL, 10))
                    : json_object_getn(value, path.data, dot);
        path = text_slice(path, dot + 1, path.size);
    }
    return value;
}

static bool is_missing(const json_t *value) {
    return value == NULL || json_is_null(value);
}

static bool is_blank(const json_t *value) {
    return json_is_string(value) && json_string_length(value) == 0;
}

/* Moves the one column that spells the field's name, or else one of its aliases, to that name. */
static bool adopt_column(json_t *fields, const Field *field, bool by_alias, Error *error) {
    const char *chosen = NULL, *column;
    json_t *value;
    json_object_foreach(fields, column, value) {
        Text name = text_of(column);
        if (is_missing(value) || !(by_alias ? is_alias_of(name, field) : is_spelling_of(name, field->name)))
            continue;
        json_t *earlier = chosen ? json_object_get(fields, chosen) : NULL;
        if (earlier && !is_blank(earlier) && !is_blank(value) && !json_equal(earlier, value))
            return error_set(error, "both \"%s\" and \"%s\" could be the %s; choose with --map %s=%s", chosen,
                             column, field->name, field->name, chosen);
        if (earlier == NULL || is_blank(earlier))
            chosen = column;
    }
    if (chosen) {
        json_object_set(fields, field->name, json_object_get(fields, chosen));
        json_object_del(fields, chosen);
    }
    return true;
}

static bool find_value(const Shaping *shaping, json_t *object, json_t *fields, const Field *field,
                       Error *error) {
    const char *column = json_get_string(shaping->map, field->name, NULL);
    if (column) {
        json_t *value = follow_path(object, text_of(column));
        if (value == NULL && strcmp(field->name, "response") == 0)
            return error_set(error, "no \"%s\", which --map names as the response", column);
        json_object_set(fields, field->name, value ? value : json_null());
        return true;
    }
    if (is_missing(json_object_get(fields, field->name)) && !adopt_column(fields, field, false, error))
        return false;
    /* Beside a chat, `code` or `answer` is a note about it. */
    if (strcmp(field->name, "response") == 0 && chat_is_present(fields))
        return true;
    return !is_missing(json_object_get(fields, field->name)) || adopt_column(fields, field, true, error);
}

/* Undoes what a table, or a library of them, did to the value. */
static json_t *read_value(const Field *field, json_t *value, bool is_table_row, Error *error) {
    bool is_structure = field->kind == FIELD_STRUCTURE || field->kind == FIELD_COUNTS;
    if (field->kind == FIELD_COUNT)
        return column_has_no_groups(value, error) ? column_count(value) : NULL;
    if (field->kind == FIELD_TEXT || !(is_structure || is_table_row))
        return json_incref(value);
    if (!json_is_string(value))
        return is_structure ? column_structure(value, field->kind == FIELD_COUNTS) : json_incref(value);
    Text text = text_trim((Text){json_string_value(value), json_string_length(value)});
    bool is_bracketed = text_starts_with(text, "{") || text_starts_with(text, "[") || text_is(text, "null");
    if (!is_bracketed || !(is_structure || field->kind == FIELD_ANY))
        return json_from_text(text);
    json_auto_t *parsed = lenient_json_parse(text, NULL, error);
    if (field->kind == FIELD_ANY)
        return parsed ? json_incref(parsed) : json_from_text(text);
    return parsed ? column_structure(parsed, field->kind == FIELD_COUNTS) : NULL;
}

/* Gives the precision its short name. One that is unknown is left for the validator to refuse. */
static void respell_precision(json_t *fields) {
    static const char *const spellings[][3] = {{"fp32", "float32", "torch.float32"},
                                               {"tf32", "tfloat32", "tensorfloat32"},
                                               {"fp16", "float16", "torch.float16"},
                                               {"bf16", "bfloat16", "torch.bfloat16"}};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        for (size_t j = 0; j < COUNT_OF(spellings[i]); j++)
            if (is_spelling_of(json_get_text(fields, "precision"), spellings[i][j]))
                json_object_set_new(fields, "precision", json_string(spellings[i][0]));
}

static bool check_value(json_t *fields, const Field *field, Error *error) {
    SCOPED_ARENA(arena);
    json_t *value = json_object_get(fields, field->name);
    if (is_missing(value) || (is_blank(value) && strcmp(field->name, "response") != 0)) {
        json_object_del(fields, field->name);
        return true;
    }
    if (field->kind != FIELD_NAME && field->kind != FIELD_ID)
        return true;
    const char *name = record_name(&arena, value);
    if (name == NULL || strlen(name) > RECORD_MOST_NAME_BYTES)
        return error_set(error, "\"%s\" must be a number, or a string of at most %d bytes", field->name,
                         RECORD_MOST_NAME_BYTES);
    if (field->kind == FIELD_NAME && !json_is_string(value))
        json_object_set_new(fields, field->name, json_string(name));
    return true;
}

static bool name_fields(const Shaping *shaping, json_t *object, bool is_table_row, json_t *fields,
                        Error *error) {
    /* Backwards, so that a chat is found before the response is looked for. */
    for (size_t i = COUNT_OF(known_fields); i-- > 0;) {
        const Field *field = &known_fields[i];
        if (!find_value(shaping, object, fields, field, error))
            return false;
        json_t *value = json_object_get(fields, field->name);
        if (value &&
            json_object_set_new(fields, field->name, read_value(field, value, is_table_row, error)) != 0)
            return error_prefix(error, "\"%s\"", field->name);
        if (!check_value(fields, field, error))
            return false;
    }
    return true;
}

/* Alpaca's form splits a prompt into `instruction` and `input`. */
static void join_alpaca_input(const json_t *object, json_t *fields) {
    Text instruction = json_get_text(object, "instruction"), input = json_get_text(object, "input");
    if (input.size == 0 || instruction.size == 0 || json_object_get(fields, "instruction"))
        return;
    SCOPED_BUFFER(prompt);
    buffer_append(&prompt, instruction);
    buffer_append_string(&prompt, "\n\n");
    buffer_append(&prompt, input);
    json_object_set_new(fields, "prompt", json_from_text(buffer_text(&prompt)));
}

/* A row whose `input` is PTX asks for its decompilation. The service makes its task. */
static void adopt_ptx_input(json_t *fields) {
    if (record_has_ptx(fields) && !json_object_get(fields, "task") && !json_object_get(fields, "prompt"))
        json_object_set(fields, "prompt", json_object_get(fields, "input"));
}

static bool refuse_without_response(json_t *object, Error *error) {
    SCOPED_BUFFER(names);
    const char *name;
    json_t *value;
    json_object_foreach(object, name, value) {
        if (strcmp(name, "response") == 0)
            return error_set(error, "\"response\" must be a string");
        if (names.size < 200)
            buffer_format(&names, "%s%.40s", names.size ? ", " : "", name);
    }
    return error_set(error,
                     "no \"response\" among the fields (%s); name its column with --map response=COLUMN",
                     buffer_text(&names).data);
}

static void apply_plan(const Shaping *shaping, Record *record) {
    const json_t *step = json_object_get(shaping->plan, record->prompt.hex);
    json_t *sizes = json_object_get(step, "sizes");
    if (record_has_problem(record->fields) || is_missing(json_object_get(step, "task")))
        return;
    json_object_set(record->fields, "task", json_object_get(step, "task"));
    if (json_object_size(sizes) > 0 && json_object_get(record->fields, "sizes") == NULL)
        json_object_set(record->fields, "sizes", sizes);
}

/* A default problem is for the records that have no problem of either kind. */
static void apply_defaults(const Shaping *shaping, json_t *fields) {
    bool has_problem = record_has_problem(fields);
    const char *name;
    json_t *value;
    json_object_foreach(shaping->defaults, name, value) {
        bool is_problem = strcmp(name, "task") == 0 || strcmp(name, "reference") == 0;
        if (json_object_get(fields, name) == NULL && !(is_problem && has_problem))
            json_object_set(fields, name, value);
    }
}

static bool hash_record(json_t *object, Record *record, Error *error) {
    const json_t *prompt = json_object_get(record->fields, "prompt");
    if (!json_is_string(json_object_get(record->fields, "response")))
        return refuse_without_response(object, error);
    if (prompt && !json_is_string(prompt))
        return error_set(error, "\"prompt\" must be a string, or a list of messages");
    record->response = sha256_of(json_get_text(record->fields, "response"));
    if (prompt)
        record->prompt = sha256_of(json_get_text(record->fields, "prompt"));
    return true;
}

/* A sheet's row of totals or of units is empty where the others have their problem and their response. */
static bool is_remark(json_t *row, const json_t *fields) {
    static const char *const namers[] = {"task", "prompt", "reference", "problem_name"};
    bool has_column = false;
    for (size_t i = 0; i < COUNT_OF(namers); i++) {
        if (json_object_get(fields, namers[i]))
            return false;
        for (void *cell = json_object_iter(row); cell; cell = json_object_iter_next(row, cell))
            has_column |= is_spelling_of(text_of(json_object_iter_key(cell)), namers[i]);
    }
    return has_column && is_blank(json_object_get(fields, "response"));
}

static bool make_records(const Shaping *shaping, json_t *object, bool is_table_row, Entry *entry,
                         Error *error) {
    if (!json_is_object(object))
        return error_set(error, "a record must be a JSON object");
    if (json_object_size(object) > RECORD_MOST_FIELDS)
        return error_set(error, "the record has more than the limit of %d fields", RECORD_MOST_FIELDS);
    json_auto_t *fields = json_copy(object);
    if (!name_fields(shaping, object, is_table_row, fields, error))
        return false;
    if (is_table_row && is_remark(object, fields))
        return error_set(error,
                         "the row has neither a response nor a problem; remove rows of totals or units");
    respell_precision(fields);
    join_alpaca_input(object, fields);
    adopt_ptx_input(fields);
    if (shaping->is_response_optional && !chat_is_present(fields) && !json_object_get(fields, "response"))
        json_object_set_new(fields, "response", json_string(""));
    if (!chat_unfold(fields, entry, error))
        return false;
    for (size_t i = 0; i < entry->record_count; i++) {
        Record *record = &entry->records[i];
        if (!hash_record(object, record, error))
            return false;
        apply_plan(shaping, record);
        apply_defaults(shaping, record->fields);
    }
    return true;
}

bool shape_records(const Shaping *shaping, json_t *object, bool is_table_row, Entry *entry) {
    Error problem;
    return make_records(shaping, object, is_table_row, entry, &problem) || entry_refuse(entry, &problem);
}
