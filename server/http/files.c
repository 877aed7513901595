/* What is served from the embedded files: the API's description and the dashboard. */
#include "base/assets.h"
#include "base/json.h"
#include "server/http/routes.h"

static const struct {
    const char *ending, *type;
} media_types[] = {
    {".html", "text/html; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".svg", "image/svg+xml"},
    {".png", "image/png"},
    {".json", "application/json"},
};

/* The schemas that have files of their own are put in place, so that the document needs no other. */
Reply get_openapi(Request *request) {
    json_t *document = asset_json("schema/openapi.json");
    json_t *schemas = json_object_get(json_object_get(document, "components"), "schemas"), *schema;
    const char *name;
    json_object_foreach(schemas, name, schema) {
        const char *file = json_get_string(schema, "$ref", NULL);
        if (file)
            json_object_set_new(schemas, name, asset_json(arena_format(&request->arena, "schema/%s", file)));
    }
    return reply_json(MHD_HTTP_OK, document);
}

Reply get_dashboard(Request *request) {
    const char *name = request->subject ? request->subject : "index.html";
    const Asset *asset = asset_find(arena_format(&request->arena, "server/dashboard/%s", name));
    for (size_t i = 0; asset && i < COUNT_OF(media_types); i++)
        if (text_ends_with(text_of(name), media_types[i].ending))
            return reply_bytes(MHD_HTTP_OK, media_types[i].type, asset_contents(asset));
    return reply_problem(MHD_HTTP_NOT_FOUND, "not_found", "the dashboard has no file \"%.100s\"", name);
}
