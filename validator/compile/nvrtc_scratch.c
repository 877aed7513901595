#include "validator/compile/nvrtc_scratch.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef FILE *OpenFile(const char *path, const char *mode);

/* Open for as long as NVRTC is loaded, which is to the end of the process. */
static int zeros = -1;

static FILE *open_for_nvrtc(const char *path, const char *mode) {
    const char *name = strrchr(path, '/');
    bool is_scratch = mode[0] == 'w' && name && strncmp(name, "/edg", strlen("/edg")) == 0;
    return is_scratch ? fdopen(fcntl(zeros, F_DUPFD, 0), mode) : fopen(path, mode);
}

static uintptr_t dynamic_entry(const struct link_map *map, long tag) {
    for (const Elf64_Dyn *entry = map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The place in the library's import table that holds the function's address, or NULL. */
static void *find_import(const struct link_map *map, const char *function) {
    const Elf64_Rela *imports = (const Elf64_Rela *)dynamic_entry(map, DT_JMPREL);
    const Elf64_Sym *symbols = (const Elf64_Sym *)dynamic_entry(map, DT_SYMTAB);
    const char *names = (const char *)dynamic_entry(map, DT_STRTAB);
    size_t count = imports && symbols && names ? dynamic_entry(map, DT_PLTRELSZ) / sizeof *imports : 0;
    for (size_t i = 0; i < count; i++)
        if (strcmp(names + symbols[ELF64_R_SYM(imports[i].r_info)].st_name, function) == 0)
            return (void *)(map->l_addr + imports[i].r_offset);
    return NULL;
}

bool nvrtc_scratch_redirect(void *library, Error *error) {
    struct link_map *map = NULL;
    OpenFile **import = dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ? find_import(map, "fopen") : NULL;
    if (!import)
        return error_set(error,
                         "this NVRTC does not import fopen, so its scratch file cannot be kept in memory");
    if (zeros < 0 && (zeros = open("/dev/zero", O_RDWR | O_CLOEXEC)) < 0)
        return error_set_errno(error, "/dev/zero");

    uintptr_t page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    if (mprotect((char *)import - (uintptr_t)import % page_size, page_size, PROT_READ | PROT_WRITE) != 0)
        return error_set_errno(error, "cannot change NVRTC's import table");
    *import = open_for_nvrtc;
    return true;
}
