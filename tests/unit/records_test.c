#include "tests/support/testing.h"

#include <string.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "base/json.h"
#include "base/random.h"
#include "server/records/reader.h"

#define BYTES(literal) ((Text){literal, sizeof(literal) - 1})

/* "LINE:FIELD " for each record, or "LINE! " for a problem. `problem` is the last one. */
static const char *summarise(Arena *arena, Text text, const Shaping *shaping, const char *field,
                             Error *problem) {
    SCOPED_BUFFER(summary);
    RecordReader *reader = reader_of_input(input_of_text(text, 1 << 20), shaping);
    for (Entry entry = {0}; reader_next(reader, &entry); entry_free(&entry)) {
        if (entry.record_count == 0) {
            assert_true(entry.problem.message[0]);
            buffer_format(&summary, "%d! ", (int)entry.line);
            *problem = entry.problem;
        }
        for (size_t i = 0; i < entry.record_count; i++) {
            const char *value = record_name(arena, json_object_get(entry.records[i].fields, field));
            buffer_format(&summary, "%d:%s%s ", (int)entry.line, entry.records[i].mends_previous ? "+" : "",
                          value ? value : "-");
        }
    }
    reader_free(reader);
    return arena_string(arena, text_trim(buffer_text(&summary)));
}

static void expect(Text text, const char *field, const char *summary) {
    SCOPED_ARENA(arena);
    assert_string_equal(summarise(&arena, text, &(Shaping){0}, field, &(Error){0}), summary);
}

static void expect_problem(Text text, const char *words) {
    SCOPED_ARENA(arena);
    Error problem = {0};
    summarise(&arena, text, &(Shaping){0}, "response", &problem);
    if (strstr(problem.message, words) == NULL)
        fail_msg("\"%s\" lacks \"%s\"", problem.message, words);
}

static void reads_json_however_it_is_laid_out(void **state) {
    (void)state;
    expect(BYTES("\xEF\xBB\xBF{\"response\":\"a\"}\r\n\r\n{\"response\":\"b\"}"), "response", "1:a 3:b");
    expect(BYTES("[{\"response\":\"a]\"},\n {\"response\":\"\\\"b\"},\n]\n"), "response", "1:a] 2:\"b");
    expect(BYTES("{\n  \"response\": \"a\"\n}\n{\"id\": 1,\n\"response\": \"b\"}{\"response\":\"c\"}"),
           "response", "1:a 4:b 5:c");
    expect(BYTES("\xFF\xFE{\0\"\0c\0o\0d\0e\0\"\0:\0\"\0\xE9\0\"\0}\0"), "response", "1:\u00E9");
    expect(BYTES(" \n"), "response", "");
}

static void a_broken_line_costs_only_itself(void **state) {
    (void)state;
    expect(BYTES("junk\n{\"response\":\"cut\n{\"response\":\"a\",\n{\"response\":\"b\"}\n[1,2]\n{\"x\":1}\n{"
                 "\"response\":\"c\"}"),
           "response", "1! 2! 3! 4:b 5! 6! 7:c");
    expect(BYTES("[{\"response\":\"a\"}, 7, {\"response\":\"b\"}"), "response", "1:a 1! 1:b 1!");
}

static void takes_what_python_writes(void **state) {
    (void)state;
    expect(BYTES("{\"response\":\"NaN\",\"loss\":NaN,\"low\":-Infinity,\"big\":1e999,\"task\":NaN}"),
           "response", "1:NaN");
    expect(BYTES("{\"response\":\"a\",\"id\":18446744073709551616}"), "id", "1:18446744073709551616");
    expect(BYTES("{\"response\":\"a\",\"repair_of\":3.0}"), "repair_of", "1:3");
    expect(BYTES("{\"response\":\"\\ud83d\\ude00\\ud83d!\"}"), "response", "1:\U0001F600\uFFFD!");
}

static void hashes_the_text_as_utf8(void **state) {
    (void)state;
    RecordReader *reader = reader_of_input(
        input_of_text(BYTES("{\"prompt\":\"caf\\u00e9\",\"response\":\"a\\u0000\\r\\n\\ud800\"}"), 100),
        &(Shaping){0});
    Entry entry = {0};
    assert_true(reader_next(reader, &entry));
    assert_string_equal(entry.records[0].prompt.hex, sha256_of(BYTES("caf\xC3\xA9")).hex);
    assert_string_equal(entry.records[0].response.hex, sha256_of(BYTES("a\0\r\n\uFFFD")).hex);
    entry_free(&entry);
    reader_free(reader);
}

static void text_in_another_encoding_is_refused_until_it_is_named(void **state) {
    (void)state;
    SCOPED_ARENA(arena);
    Text lines = BYTES("{\"response\":\"caf\xE9\"}\n{\"response\":\"b\"}"), wide = BYTES("{\0}\0");
    expect(lines, "response", "1! 2:b");
    expect_problem(lines, "0xE9 is not UTF-8");
    expect_problem(wide, "--encoding utf-16le");
    Error problem;
    assert_string_equal(summarise(&arena, lines, &(Shaping){.encoding = "cp1252"}, "response", &problem),
                        "1:caf\u00E9 2:b");
    assert_string_equal(summarise(&arena, lines, &(Shaping){.encoding = "runes"}, "response", &problem),
                        "1!");
    assert_non_null(strstr(problem.message, "unknown encoding"));
}

static void finds_fields_under_other_names(void **state) {
    (void)state;
    expect(
        BYTES(
            "{\"Completion\":\"a\"}\n{\"OUTPUT\":\"b\",\"code\":\"b\"}\n{\"code\":\"x\",\"response\":\"c\"}"),
        "response", "1:a 2:b 3:c");
    expect(BYTES("{\"instruction\":\"p\",\"input\":\"q\",\"output\":\"a\"}"), "prompt", "1:p\n\nq");
    expect(BYTES("{\"Problem Name\":\"19_ReLU\",\"code\":\"a\"}"), "problem_name", "1:19_ReLU");
    expect_problem(BYTES("{\"completion\":\"a\",\"code\":\"b\"}"), "--map response=completion");
    expect_problem(BYTES("{\"text\":\"a\"}"), "(text)");
    expect_problem(BYTES("{\"response\":7}"), "must be a string");
}

static void precision_and_step_have_one_spelling(void **state) {
    (void)state;
    Text table = BYTES("code,Precision,global_step\na,torch.bfloat16,1e2\nb, FP16,20.0\nc,int8,last\n");
    expect(table, "precision", "2:bf16 3:fp16 4:int8");
    expect(table, "step", "2:100 3:20 4:last");
    expect(BYTES("code;step\na;2.000\nb;1 200\nc;2000\n"), "step", "2! 3! 4:2000");
}

static void a_map_names_columns_and_paths(void **state) {
    (void)state;
    SCOPED_ARENA(arena);
    Shaping shaping = {0};
    Error error;
    assert_false(shaping_add_mapping(&shaping, "reply=text", &error));
    assert_true(shaping_add_mapping(&shaping, "response=out.1.text", &error));
    assert_string_equal(summarise(&arena,
                                  BYTES("{\"code\":\"x\",\"out\":[0,{\"text\":\"a\"}]}\n{\"code\":\"x\"}"),
                                  &shaping, "response", &error),
                        "1:a 2!");
    assert_string_equal(summarise(&arena, BYTES("id,out.1.text\n1,a\n"), &shaping, "response", &error),
                        "2:a");
    shaping_free(&shaping);
}

static void a_chat_becomes_a_chain(void **state) {
    (void)state;
    Text chat = BYTES("{\"id\":\"c\",\"messages\":[{\"role\":\"system\",\"content\":\"s\"},{\"role\":"
                      "\"user\",\"content\":\"p\"},"
                      "{\"role\":\"assistant\",\"content\":\"a\"},{\"role\":\"user\",\"content\":\"again\"},"
                      "{\"role\":\"assistant\",\"content\":[{\"type\":\"text\",\"text\":\"b\"}]}]}");
    expect(chat, "response", "1:a 1:+b");
    expect(chat, "prompt", "1:p 1:+p");
    expect(chat, "system", "1:s 1:+s");
    expect(chat, "id", "1:c#0 1:+c");
    expect(
        BYTES(
            "{\"conversations\":[{\"from\":\"human\",\"value\":\"p\"},{\"from\":\"gpt\",\"value\":\"a\"}]}"),
        "response", "1:a");
    expect(BYTES("{\"prompt\":[{\"role\":\"user\",\"content\":\"p\"}],\"completion\":\"a\"}"), "prompt",
           "1:p");
    expect_problem(BYTES("{\"messages\":[{\"role\":\"user\",\"content\":\"p\"}]}"),
                   "no turn of the assistant");
}

static void reads_the_output_of_model_apis(void **state) {
    (void)state;
    Text batch = BYTES("{\"id\":\"req\",\"custom_id\":\"k\",\"error\":null,\"response\":{\"body\":{\"model\":"
                       "\"m\",\"choices\":["
                       "{\"message\":{\"content\":\"a\"}},{\"text\":\"b\"}]}}}");
    expect(batch, "response", "1:a 1:b");
    expect(batch, "id", "1:k#0 1:k");
    expect(batch, "model", "1:m 1:m");
    expect(BYTES("{\"custom_id\":\"k\",\"result\":{\"message\":{\"content\":[{\"text\":\"a\"}]}}}"),
           "response", "1:a");
    expect_problem(BYTES("{\"response\":null,\"error\":{\"message\":\"rate limit\"}}"), "rate limit");
}

static void reads_tables(void **state) {
    (void)state;
    expect(BYTES("id,response\r\n1,\"a,\"\"\r\nb\"\r\n\r\n,\r\n2,c"), "response", "2:a,\"\r\nb 6:c");
    expect(BYTES("Run 7\n\nID; Task ;Completion\n1; relu ;a,b\n"), "task", "4:relu");
    expect(BYTES("id\tcode\n1\ta\tb\n2\n3\t\"c\"d\n4\te\n5\t\"f"), "response", "2! 3! 4! 5:e 6!");
    expect(BYTES("id,Task,code\n1,relu,\n2,,b\nTotal,,\n"), "id", "2:1 3:2 4!");
    expect(BYTES("id,code\n1,\n"), "id", "2:1");
    expect_problem(BYTES("id,text\n1,a\n"), "--map response=COLUMN");
}

static void append_gzip(Buffer *out, Text text) {
    char packed[256];
    z_stream stream = {.next_in = (const Bytef *)text.data,
                       .avail_in = (uInt)text.size,
                       .next_out = (Bytef *)packed,
                       .avail_out = sizeof packed};
    assert_int_equal(deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY), Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    buffer_append(out, (Text){packed, stream.total_out});
    deflateEnd(&stream);
}

static void append_zstd(Buffer *out, Text text) {
    char packed[256];
    size_t size = ZSTD_compress(packed, sizeof packed, text.data, text.size, 1);
    assert_false(ZSTD_isError(size));
    buffer_append(out, (Text){packed, size});
}

static void decompresses_and_notices_a_cut(void **state) {
    (void)state;
    void (*const compressors[])(Buffer *, Text) = {append_gzip, append_zstd};
    for (size_t i = 0; i < COUNT_OF(compressors); i++) {
        SCOPED_BUFFER(packed);
        compressors[i](&packed, BYTES("{\"response\":\"a\"}\n"));
        compressors[i](&packed, BYTES("{\"response\":\"b\"}\n"));
        expect(buffer_text(&packed), "response", "1:a 2:b");
        expect_problem(text_slice(buffer_text(&packed), 0, packed.size - 2), "cut short");
    }
}

static void limits_are_named(void **state) {
    (void)state;
    SCOPED_BUFFER(text);
    memset(buffer_extend(&text, 2 << 20), ' ', 2 << 20);
    SCOPED_BUFFER(packed);
    append_zstd(&packed, buffer_text(&text));
    expect_problem(buffer_text(&packed), "too large once it is decompressed");

    buffer_truncate(&text, 0);
    buffer_append_string(&text, "{\"response\":\"");
    memset(buffer_extend(&text, RECORD_MOST_BYTES), 'x', RECORD_MOST_BYTES);
    buffer_append_string(&text, "\"}\n{\"response\":\"a\",\"meta\":");
    memset(buffer_extend(&text, 200), '[', 200);
    memset(buffer_extend(&text, 200), ']', 200);
    buffer_append_string(&text, "}\n{\"response\":\"b\"}");
    expect(buffer_text(&text), "response", "1! 2! 3:b");
    expect_problem(buffer_text(&text), "nested deeper");
}

static void whatever_it_accepts_can_be_stored_and_read_back(void **state) {
    (void)state;
    static const char *const samples[] = {
        "{\"id\":1e400,\"response\":\"a\\ud800\",\"meta\":[NaN,{\"k\":\"\\u0000\"}]}\n{\"code\":\"b\"}\n",
        "[{\"messages\":[{\"role\":\"user\",\"content\":\"p\"},{\"role\":\"assistant\",\"content\":\"a\"}]}]",
        "id,response,sizes\n1,\"a\"\"b\",\"{\"\"n\"\":4}\"\n",
        "{\"choices\":[{\"message\":{\"content\":\"a\"}}],\"model\":\"m\"}",
    };
    static const char damage[] = "{}[]\",:\\\n\r\t0eu \xEF\xFF";
    uint64_t seed = 1;
    size_t accepted = 0;
    for (int round = 0; round < 4000; round++) {
        SCOPED_BUFFER(text);
        buffer_append_string(&text, samples[round % COUNT_OF(samples)]);
        for (int i = 0; i <= round % 3; i++)
            text.data[random_next(&seed) % text.size] = damage[random_next(&seed) % sizeof damage];
        RecordReader *reader = reader_of_input(input_of_text(buffer_text(&text), 1000), &(Shaping){0});
        for (Entry entry = {0}; reader_next(reader, &entry); entry_free(&entry)) {
            for (size_t i = 0; i < entry.record_count; i++, accepted++) {
                SCOPED_BUFFER(written);
                json_append(&written, entry.records[i].fields);
                json_auto_t *again = json_parse(buffer_text(&written), &(Error){0});
                assert_true(json_is_string(json_object_get(again, "response")));
            }
        }
        reader_free(reader);
    }
    assert_true(accepted > 500);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_json_however_it_is_laid_out),
        cmocka_unit_test(a_broken_line_costs_only_itself),
        cmocka_unit_test(takes_what_python_writes),
        cmocka_unit_test(hashes_the_text_as_utf8),
        cmocka_unit_test(text_in_another_encoding_is_refused_until_it_is_named),
        cmocka_unit_test(finds_fields_under_other_names),
        cmocka_unit_test(precision_and_step_have_one_spelling),
        cmocka_unit_test(a_map_names_columns_and_paths),
        cmocka_unit_test(a_chat_becomes_a_chain),
        cmocka_unit_test(reads_the_output_of_model_apis),
        cmocka_unit_test(reads_tables),
        cmocka_unit_test(decompresses_and_notices_a_cut),
        cmocka_unit_test(limits_are_named),
        cmocka_unit_test(whatever_it_accepts_can_be_stored_and_read_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
