/* A symbol's last name, from the tree that libiberty makes of its mangling. */
#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "validator/ptx/ptx.h"

enum {
    LONGEST_DEMANGLED = 16384 /* The demangler recurses once for each level of a type. */
};

/* A constructor or a destructor gives its class. NULL for what has no name. */
static struct demangle_component *last_name(struct demangle_component *part) {
    switch (part ? part->type : DEMANGLE_COMPONENT_NUMBER) {
    case DEMANGLE_COMPONENT_NAME:
    case DEMANGLE_COMPONENT_OPERATOR:
        return part;
    case DEMANGLE_COMPONENT_QUAL_NAME:
    case DEMANGLE_COMPONENT_LOCAL_NAME:
        return last_name(part->u.s_binary.right);
    case DEMANGLE_COMPONENT_TYPED_NAME:
    case DEMANGLE_COMPONENT_TEMPLATE:
    case DEMANGLE_COMPONENT_TAGGED_NAME:
    case DEMANGLE_COMPONENT_CONST_THIS:
        return last_name(part->u.s_binary.left);
    case DEMANGLE_COMPONENT_CTOR:
        return last_name(part->u.s_ctor.name);
    case DEMANGLE_COMPONENT_DTOR:
        return last_name(part->u.s_dtor.name);
    default:
        return NULL;
    }
}

/* With relocatable code, a static symbol is __nv_static_ LENGTH _ FILE _ SYMBOL. */
static const char *without_static_prefix(const char *symbol) {
    static const char prefix[] = "__nv_static_";
    if (strncmp(symbol, prefix, sizeof prefix - 1) != 0)
        return symbol;
    char *file;
    size_t size = strtoul(symbol + sizeof prefix - 1, &file, 10);
    size_t available = strlen(file);
    return available > 2 && size < available - 2 ? file + size + 2 : symbol;
}

const char *ptx_plain_name(Arena *arena, const char *symbol) {
    symbol = without_static_prefix(symbol);
    void *tree = NULL;
    bool is_mangled = strncmp(symbol, "_Z", 2) == 0 && strlen(symbol) <= LONGEST_DEMANGLED;
    struct demangle_component *part =
        last_name(is_mangled ? cplus_demangle_v3_components(symbol, DMGL_NO_OPTS, &tree) : NULL);
    char *name = part ? cplus_demangle_print(DMGL_NO_OPTS, part, 0, &(size_t){0}) : NULL;
    const char *plain = arena_string(arena, text_of(name ? name : symbol));
    free(name);
    free(tree);
    return plain;
}

bool ptx_is_library_kernel(const char *symbol) {
    return text_starts_with(text_of(symbol), "_ZN3cub") || text_starts_with(text_of(symbol), "_ZN6thrust");
}
