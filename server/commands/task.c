/* `kassay task`: look at the tasks, start one, and verify them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/json.h"
#include "server/commands/commands.h"
#include "server/commands/settings.h"
#include "validator/task/folder.h"
#include "validator/task/template.h"
#include "validator/verify/probes.h"
#include "validator/verify/verify.h"

static const Option task_options[] = {
    {.name = "json", .type = OPTION_SWITCH, .help = "Print one JSON object for each task"},
    {.name = "mutants", .type = OPTION_SWITCH, .help = "With verify: also try small changes of the baseline"},
    {0},
};

typedef struct {
    const Task **items;
    size_t count;
    json_t *definitions; /* Of those that came from folders. */
} Selection;

static void print_json(const json_t *value) {
    SCOPED_BUFFER(line);
    json_append(&line, value);
    puts(line.data);
}

/* An operand with a slash is a folder, and any other is a name. */
static const Task *find_task(Arena *arena, Catalogue *catalogue, const char *operand, json_t *definitions,
                             Error *error) {
    if (strchr(operand, '/')) {
        json_t *definition = task_folder_read(operand, error);
        if (!definition)
            return NULL;
        json_array_append_new(definitions, definition);
        return task_parse(arena, definition, error);
    }
    const Task *task = catalogue_find(catalogue, operand);
    if (!task)
        error_format(error, "there is no task \"%s\"; for a folder, write ./%s", operand, operand);
    return task;
}

/* The tasks that follow the action, or all of them. */
static bool select_tasks(const Arguments *arguments, Catalogue *catalogue, Selection *selection,
                         Error *error) {
    bool are_named = arguments->operand_count > 1;
    selection->count = are_named ? arguments->operand_count - 1 : catalogue_count(catalogue);
    selection->items = ARENA_ARRAY(arguments->arena, const Task *, selection->count);
    for (size_t i = 0; i < selection->count; i++) {
        selection->items[i] = are_named ? find_task(arguments->arena, catalogue, arguments->operands[i + 1],
                                                    selection->definitions, error)
                                        : catalogue_at(catalogue, i);
        if (!selection->items[i])
            return false;
    }
    return true;
}

static void print_cases(Arena *arena, const Task *task, const char *heading, const TaskCase *cases,
                        size_t count) {
    printf("\n%s:\n", heading);
    for (size_t i = 0; i < count; i++)
        printf("  %s, %s\n", task_describe_sizes(arena, task, &cases[i].sizes),
               task->patterns[cases[i].pattern].name);
}

static void print_task(const Arguments *arguments, const Task *task) {
    Arena *arena = arguments->arena;
    if (argument_switch(arguments, "json")) {
        json_auto_t *summary = task_summary(task);
        print_json(summary);
    } else if (strcmp(arguments->operands[0], "list") == 0) {
        printf("%-24s %s\n", task->name, task->title);
    } else {
        const char *target = argument_string(arguments, "target");
        fputs(task_prompt(arena, task, target ? target : "sm_120a"), stdout);
        print_cases(arena, task, "Small cases", task->small_cases, task->small_case_count);
        print_cases(arena, task, "Large cases", task->large_cases, task->large_case_count);
    }
}

static int list_or_show(const Arguments *arguments, Error *error) {
    Catalogue *catalogue = catalogue_new(argument_string(arguments, "tasks"), error);
    json_auto_t *definitions = json_array();
    Selection selection = {.definitions = definitions};
    bool selected = catalogue && select_tasks(arguments, catalogue, &selection, error);
    for (size_t i = 0; selected && i < selection.count; i++)
        print_task(arguments, selection.items[i]);
    catalogue_free(catalogue);
    return selected ? EXIT_SUCCESS : EXIT_FAILURE;
}

static bool make_folder(Arena *arena, const char *folder, Error *error) {
    for (const char *slash = strchr(folder, '/'); slash; slash = strchr(slash + 1, '/'))
        if (slash[strspn(slash, "/")] != '\0') /* If a parent cannot be made, the last step says why. */
            mkdir(arena_format(arena, "%.*s", (int)(slash - folder), folder), 0777);
    return mkdir(folder, 0777) == 0 || error_set_errno(error, "cannot create %s", folder);
}

static int start_task(const Arguments *arguments, Error *error) {
    static const char *const files[] = {"task.json", "reference.cu"};
    Arena *arena = arguments->arena;
    const char *folder = arguments->operands[1];
    if (!make_folder(arena, folder, error))
        return EXIT_FAILURE;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        Text contents = template_fill(arena, arena_format(arena, "new/%s", files[i]), NULL);
        if (!file_write(arena_format(arena, "%s/%s", folder, files[i]), contents, error))
            return EXIT_FAILURE;
    }
    printf("Edit task.json and reference.cu in %s, then run: kassay task verify %s%s\n", folder,
           strchr(folder, '/') ? "" : "./", folder);
    return EXIT_SUCCESS;
}

static int list_mutants(const Arguments *arguments, Error *error) {
    Catalogue *catalogue = catalogue_new(argument_string(arguments, "tasks"), error);
    json_auto_t *definitions = json_array();
    Selection selection = {.definitions = definitions};
    Probes probes = {0};
    bool listed = catalogue && select_tasks(arguments, catalogue, &selection, error) &&
                  probes_add_mutants(arguments->arena, selection.items[0], &probes, error);
    for (size_t i = 0; listed && i < probes.count; i++) {
        json_auto_t *record =
            json_pack("{s:o, s:s, s:o}", "id", json_from_string(probes.items[i].name), "task",
                      selection.items[0]->name, "response", json_from_text(probes.items[i].source));
        print_json(record);
    }
    catalogue_free(catalogue);
    return listed ? EXIT_SUCCESS : EXIT_FAILURE;
}

static void print_mutants(const json_t *mutants) {
    const json_t *survivors = json_object_get(mutants, "survivors");
    long long killed = json_get_integer(mutants, "killed", 0);
    long long tried = killed + (long long)json_array_size(survivors);
    printf("  %lld of %lld mutants killed (%.1f%%)\n", killed, tried, tried > 0 ? 100.0 * killed / tried : 0);
    for (size_t i = 0; i < json_array_size(survivors); i++)
        printf("    survived: %s\n", json_string_value(json_array_get(survivors, i)));
}

static void print_report(const json_t *report) {
    const char *reason = json_get_string(report, "reason", NULL);
    printf("%s: %s%s\n", json_get_string(report, "task", ""), reason ? "FAILED: " : "passed",
           reason ? reason : "");
    const json_t *probes = json_object_get(report, "probes");
    for (size_t i = 0; i < json_array_size(probes); i++) {
        const json_t *probe = json_array_get(probes, i);
        bool held = json_get_bool(probe, "held", false);
        Text detail = json_get_text(probe, "detail");
        printf("  %-4s must %s  %-28s %.*s\n", held ? "ok" : "BAD", json_get_string(probe, "must", ""),
               json_get_string(probe, "name", ""),
               TEXT_ARGS(held ? text_slice(detail, 0, text_find(detail, 0, ";")) : detail));
    }
    if (json_is_object(json_object_get(report, "mutants")))
        print_mutants(json_object_get(report, "mutants"));
}

static int verify(const Arguments *arguments, Error *error) {
    ValidatorOptions settings = settings_validator_options(arguments);
    Validator *validator = validator_new(&settings, error);
    json_auto_t *definitions = json_array();
    Selection selection = {.definitions = definitions};
    bool selected = validator && select_tasks(arguments, validator_catalogue(validator), &selection, error);
    VerifyOptions options = {.mutants = argument_switch(arguments, "mutants"), .jobs = settings.jobs};
    size_t failed = 0;
    for (size_t i = 0; selected && i < selection.count; i++) {
        json_auto_t *report = task_verify(validator, selection.items[i], options);
        failed += !json_get_bool(report, "passed", false);
        (argument_switch(arguments, "json") ? print_json : print_report)(report);
        fflush(stdout);
    }
    validator_free(validator);
    if (failed > 0)
        error_format(error, "%zu of %zu tasks did not pass", failed, selection.count);
    return selected && failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run(const Arguments *arguments, Error *error) {
    static const struct {
        const char *name;
        size_t least_operands, most_operands; /* With the action itself. */
        int (*run)(const Arguments *arguments, Error *error);
    } actions[] = {
        {"list", 1, 1, list_or_show},    {"show", 2, 2, list_or_show},    {"new", 2, 2, start_task},
        {"mutants", 2, 2, list_mutants}, {"verify", 1, SIZE_MAX, verify},
    };
    size_t count = arguments->operand_count;
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        if (count >= actions[i].least_operands && count <= actions[i].most_operands &&
            strcmp(arguments->operands[0], actions[i].name) == 0)
            return actions[i].run(arguments, error);
    error_format(error, "expected %s", task_command.operands);
    return EXIT_USAGE;
}

const Command task_command = {
    .name = "task",
    .summary = "List, show, start or verify tasks",
    .operands = "list | show TASK | new FOLDER | mutants TASK | verify [TASK...]",
    .examples = "kassay task show matmul\n"
                "kassay task new tasks/my_task\n"
                "kassay task verify tasks/my_task\n"
                "kassay task verify --mutants softmax\n",
    .options = {task_options, validator_settings},
    .run = run,
};
