/* `kassay check`. One thread reads records into the store as fast as they come, the service validates them,
 * and the main thread prints the results in the order of the input. */
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "server/commands/commands.h"
#include "server/commands/follow.h"
#include "server/commands/plan.h"
#include "server/commands/settings.h"
#include "server/records/reader.h"
#include "server/store/chains.h"
#include "validator/task/folder.h"

enum {
    EXIT_BELOW_BAR = 3,
    MOST_UNPRINTED_PROBLEMS = 4096
};

/* A line of the output: a candidate, or why there is none. */
typedef struct Item {
    struct Item *next;
    int64_t number, line;
    const char *file;
    char *problem;
} Item;

typedef struct {
    Service *service;
    RecordReader *reader;
    pthread_mutex_t lock; /* Guards all that follows. */
    pthread_cond_t changed;
    Item *first, *last; /* Those that are not printed yet. */
    size_t read_count, unprinted_problems;
    size_t awaited_count; /* The main thread waits for read_count to reach this. */
    bool has_read_all, is_abandoned;
    Error read_error;
} Check;

static void append_item(Check *check, Item contents) {
    Item *item = memory_new(1, sizeof *item);
    *item = contents;
    *(check->first ? &check->last->next : &check->first) = item;
    check->last = item;
    check->read_count++;
    check->unprinted_problems += item->problem != NULL;
}

/* Problems are not stored but held in memory, so reading waits while many are. */
static bool list_entry(Check *check, const Entry *entry) {
    pthread_mutex_lock(&check->lock);
    for (size_t i = 0; i < entry->record_count; i++)
        append_item(check, (Item){.number = entry->records[i].number});
    if (entry->record_count == 0)
        append_item(check, (Item){.line = entry->line,
                                  .file = entry->file,
                                  .problem = memory_copy_string(entry->problem.message)});
    pthread_cond_signal(&check->changed);
    while (check->unprinted_problems > MOST_UNPRINTED_PROBLEMS && check->read_count >= check->awaited_count &&
           !check->is_abandoned)
        pthread_cond_wait(&check->changed, &check->lock);
    bool is_wanted = !check->is_abandoned;
    pthread_mutex_unlock(&check->lock);
    return is_wanted;
}

static void *read_records(void *context) {
    Check *check = context;
    Entry entry = {0};
    for (bool goes_on = true; goes_on && reader_next(check->reader, &entry); entry_free(&entry)) {
        bool is_lost = service_admit(check->service, &entry) &&
                       !queue_add(check->service->queue, &entry, 1, &(Placement){0}, &check->read_error);
        goes_on = !is_lost && list_entry(check, &entry);
    }
    pthread_mutex_lock(&check->lock);
    check->has_read_all = true;
    pthread_cond_signal(&check->changed);
    pthread_mutex_unlock(&check->lock);
    return NULL;
}

/* Waits until so many items have been read. False when the input ends first. */
static bool await_count(Check *check, size_t count) {
    pthread_mutex_lock(&check->lock);
    check->awaited_count = count;
    while (check->read_count < count && !check->has_read_all) {
        pthread_cond_signal(&check->changed);
        pthread_cond_wait(&check->changed, &check->lock);
    }
    bool is_reached = check->read_count >= count;
    pthread_mutex_unlock(&check->lock);
    return is_reached;
}

/* The caller frees its problem. */
static Item take_item(Check *check) {
    pthread_mutex_lock(&check->lock);
    Item item = *check->first;
    free(check->first);
    check->first = item.next;
    check->unprinted_problems -= item.problem != NULL;
    pthread_mutex_unlock(&check->lock);
    return item;
}

/* A repair may come before what it mends, and its round is not known until that has been read. */
static bool await_chain(Check *check, int64_t number, Error *error) {
    bool is_open;
    size_t read_count;
    do {
        pthread_mutex_lock(&check->lock);
        read_count = check->read_count;
        pthread_mutex_unlock(&check->lock);
        if (!store_chain_is_open(check->service->store, number, &is_open, error))
            return false;
    } while (is_open && await_count(check, read_count + 1));
    return true;
}

static bool print_results(Check *check, Printer *printer, Error *error) {
    for (size_t count = 1; await_count(check, count); count++) {
        Item item = take_item(check);
        if (item.problem)
            printer_invalid(printer, item.file, item.line, item.problem);
        else if (!await_chain(check, item.number, error) ||
                 !follow_result(check->service, printer, item.number, error))
            return false;
        free(item.problem);
    }
    return check->read_error.message[0] == '\0' || error_set(error, "%s", check->read_error.message);
}

/* No record at all falls short too, so that an empty file passes no gate. */
static int apply_bar(const Printer *printer, const char *bar, Error *error) {
    int64_t below = printer_count_below(printer, bar);
    if (bar == NULL || (below == 0 && printer->printed > 0))
        return EXIT_SUCCESS;
    error_format(error, "%" PRId64 " of %" PRId64 " records are %s", printer->printed - below,
                 printer->printed, bar);
    return EXIT_BELOW_BAR;
}

static int check_records(const Arguments *arguments, RecordReader *reader, Error *error) {
    ServiceOptions options = {
        .database = argument_string(arguments, "db"),
        .access = STORE_CREATE,
        .validator = settings_validator_options(arguments),
    };
    Check check = {.reader = reader, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    if ((check.service = service_start(&options, error)) == NULL)
        return EXIT_FAILURE;
    Printer printer = printer_start(argument_string(arguments, "format"));
    pthread_t reading;
    bool is_printed = pthread_create(&reading, NULL, read_records, &check) == 0 ||
                      error_set(error, "cannot start a thread");
    if (is_printed) {
        is_printed = print_results(&check, &printer, error);
        pthread_mutex_lock(&check.lock);
        check.is_abandoned = true;
        pthread_cond_signal(&check.changed);
        pthread_mutex_unlock(&check.lock);
        pthread_join(reading, NULL);
    }
    service_free(check.service);
    while (check.first)
        free(take_item(&check).problem);
    if (!is_printed || !printer_finish(&printer, error))
        return EXIT_FAILURE;
    return apply_bar(&printer, argument_string(arguments, "fail-under"), error);
}

/* Makes a default of the task in a folder, and of the problem in the file of --reference. */
static bool read_problems(const Arguments *arguments, json_t *defaults, Error *error) {
    const char *task = argument_string(arguments, "task"), *path = argument_string(arguments, "reference");
    if (task && path)
        return error_set(error, "give either --task or --reference");
    if (task && strchr(task, '/'))
        return json_object_set_new(defaults, "task", task_folder_read(task, error)) == 0;
    Text reference;
    if (path == NULL)
        return true;
    if (!input_read_file(arguments->arena, path, RECORD_MOST_BYTES, &reference, error))
        return false;
    json_object_set_new(defaults, "reference", json_from_text(reference));
    return text_trim(reference).size > 0 || error_set(error, "%s is empty", path);
}

static int run(const Arguments *arguments, Error *error) {
    Shaping shaping;
    RecordReader *reader =
        settings_shaping(arguments, &shaping, error) && read_problems(arguments, shaping.defaults, error)
            ? reader_of_paths(arguments->operands, arguments->operand_count, &shaping, error)
            : NULL;
    int status = EXIT_USAGE;
    if (reader && argument_switch(arguments, "plan"))
        status = print_plan(reader, argument_string(arguments, "tasks"), error) ? EXIT_SUCCESS : EXIT_FAILURE;
    else if (reader)
        status = check_records(arguments, reader, error);
    reader_free(reader);
    shaping_free(&shaping);
    return status;
}

static const Option options[] = {
    {"db", OPTION_STRING, "PATH", .help = "Also store the results in this database"},
    {"reference", OPTION_STRING, "FILE", .help = "A PyTorch problem for the records that have none"},
    {"fail-under", OPTION_CHOICE, "gold|correct", .help = "Exit with 3 when a record falls short of this"},
    {"plan", OPTION_SWITCH,
     .help = "Validate nothing; list the prompts that lack a task, with a guess for each"},
    {0},
};

const Command check_command = {
    .name = "check",
    .summary = "Validate records from files, folders or standard input, with no server",
    .operands = "[FILE...]",
    .examples = "kassay check responses.jsonl\n"
                "kassay check --task matmul kernel.cu\n"
                "kassay check kernel.cu --reference model.py --format feedback --fail-under gold\n"
                "kassay check --map response=answer_text --db results.db run.csv.gz > results.jsonl\n"
                "kassay check --plan responses.jsonl > plan.json\n"
                "kassay check --task-map plan.json responses.jsonl\n",
    .options = {options, record_options, printer_options, validator_settings},
    .run = run,
};
