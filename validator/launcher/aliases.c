/* Managed memory for native host code, which cannot follow a device's address.
 *
 * Host code is given closed pages of its own instead, and their addresses are turned into the device's in
 * each call and launch. A page that it touches is fetched and opened, and goes back before the device next
 * works.
 */
#include <string.h>
#include <unistd.h>

#include "validator/launcher/native.h"

enum {
    MOST_ALIASES = 4096
};

uint64_t alias_make(Launcher *launcher, const Block *block) {
    struct Native *own = launcher->native;
    if (own == NULL)
        return block->address;
    /* The byte after its end is its own too. */
    uint64_t address =
        own->alias_count < MOST_ALIASES ? link_ask(&own->link, KASSAY_RESERVE, 0, block->size + 1) : 0;
    if (address == 0)
        return stop_unsupported(launcher, GAP_LIMIT, "no room for more managed memory");
    *ARENA_PUSH(&launcher->arena, own->aliases, own->alias_count) =
        (Alias){address, block->address, block->size, .is_fresh = block->kind == BLOCK_MANAGED};
    return address;
}

void alias_drop(Launcher *launcher, const Block *block) {
    struct Native *own = launcher->native;
    for (size_t i = 0; own && i < own->alias_count; i++)
        if (own->aliases[i].device == block->address) {
            alias_close_pages(launcher);
            link_ask(&own->link, KASSAY_UNRESERVE, own->aliases[i].address, block->size + 1);
            own->aliases[i] = own->aliases[--own->alias_count];
        }
}

static Alias *alias_at(const Launcher *launcher, uint64_t address) {
    const struct Native *own = launcher->native;
    for (size_t i = 0; own && i < own->alias_count; i++)
        if (address - own->aliases[i].address <= own->aliases[i].size)
            return &own->aliases[i];
    return NULL;
}

uint64_t alias_resolve(Launcher *launcher, uint64_t address) {
    Alias *alias = alias_at(launcher, address);
    if (alias == NULL)
        return address;
    alias->is_fresh = false;
    return alias->device + (address - alias->address);
}

void alias_resolve_all(Launcher *launcher, char *bytes, size_t size) {
    for (size_t offset = 0; launcher->native && offset + sizeof(uint64_t) <= size;
         offset += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, bytes + offset, sizeof word);
        word = alias_resolve(launcher, word);
        memcpy(bytes + offset, &word, sizeof word);
    }
}

bool alias_serve_fault(Launcher *launcher, uint64_t address) {
    struct Native *own = launcher->native;
    const Alias *alias = alias_at(launcher, address);
    if (alias == NULL || address - alias->address == alias->size)
        return false;
    uint64_t page_bytes = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t offset = (address - alias->address) / page_bytes * page_bytes;
    OpenPage page = {alias->address + offset, alias->device + offset, .size = alias->size - offset};
    page.size = page.size < page_bytes ? page.size : page_bytes;
    for (size_t i = 0; i < own->open_page_count; i++)
        if (own->open_pages[i].address == page.address)
            return false;
    if (!finish_stream(launcher, EVERY_STREAM))
        return true;
    page.fetched = arena_new(&own->page_arena, page.size, 1);
    Engine *engine = launcher->engine;
    if (!alias->is_fresh)
        count_read_back(launcher, page.size);
    engine->is_converting = alias->is_fresh;
    proceed(launcher, engine->ops->read(engine, page.fetched, page.device, page.size));
    engine->is_converting = false;
    link_ask(&own->link, KASSAY_OPEN, page.address, page.size);
    link_write(&own->link, page.address, page.fetched, page.size);
    *ARENA_PUSH(&own->page_arena, own->open_pages, own->open_page_count) = page;
    return true;
}

void alias_close_pages(Launcher *launcher) {
    struct Native *own = launcher->native;
    if (own == NULL || own->open_page_count == 0)
        return;
    Engine *engine = launcher->engine;
    for (const OpenPage *page = own->open_pages; page < own->open_pages + own->open_page_count; page++) {
        char *bytes = arena_new(&own->page_arena, page->size, 1);
        if (is_running(launcher) && link_read(&own->link, page->address, bytes, page->size) &&
            memcmp(bytes, page->fetched, page->size) != 0)
            proceed(launcher, engine->ops->write(engine, page->device, bytes, page->size));
        link_ask(&own->link, KASSAY_CLOSE, page->address, page->size);
    }
    arena_free(&own->page_arena);
    own->open_pages = NULL;
    own->open_page_count = 0;
}
