/* Where to look for a Python that has PyTorch. */
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "validator/pytorch/interpreter.h"

/* It asks where the package is, which takes a hundredth of the time of importing it. */
static bool has_pytorch(const char *interpreter) {
    const char *question = "import importlib.util, sys; sys.path.remove(''); "
                           "sys.exit(sys.version_info < (3, 10) or not importlib.util.find_spec('torch'))";
    const char *arguments[] = {interpreter, "-c", question, NULL};
    pid_t process;
    int status = 0;
    return access(interpreter, X_OK) == 0 &&
           posix_spawn(&process, interpreter, NULL, NULL, (char *const *)arguments, environ) == 0 &&
           waitpid(process, &status, 0) == process && status == 0;
}

static const char *find_on_path(Arena *arena) {
    char *folders = arena_string(arena, text_of(getenv("PATH")));
    for (const char *folder; (folder = strsep(&folders, ":")) != NULL;) {
        const char *interpreter = arena_format(arena, "%s/python3", folder);
        if (folder[0] == '/' && has_pytorch(interpreter))
            return interpreter;
    }
    return NULL;
}

const char *own_python_folder(Arena *arena) {
    const char *data = getenv("XDG_DATA_HOME"), *home = getenv("HOME");
    if (data && data[0] == '/')
        return arena_format(arena, "%s/kassay/python", data);
    return home && home[0] == '/' ? arena_format(arena, "%s/.local/share/kassay/python", home) : NULL;
}

/* `make` puts one in the checkout, beside the folder that holds the program. */
static const char *checkout_python_folder(Arena *arena) {
    char program[PATH_MAX];
    if (realpath("/proc/self/exe", program) == NULL)
        return NULL;
    return arena_format(arena, "%.*s/../.torch", (int)(strrchr(program, '/') - program), program);
}

static const char *find_own(Arena *arena) {
    const char *folders[] = {checkout_python_folder(arena), own_python_folder(arena)};
    char folder[PATH_MAX];
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (folders[i] && realpath(folders[i], folder) &&
            access(arena_format(arena, "%s/complete", folder), F_OK) == 0)
            return arena_format(arena, "%s/bin/python", folder);
    return NULL;
}

const char *find_python(Arena *arena, const char *choice) {
    if (choice == NULL || choice[0] == '\0' || strcmp(choice, "auto") == 0) {
        const char *found = find_on_path(arena);
        return found ? found : find_own(arena);
    }
    if (strcmp(choice, "none") == 0)
        return NULL;
    /* The nursery works in another folder. */
    char folder[PATH_MAX];
    bool is_relative = choice[0] != '/' && strchr(choice, '/');
    return is_relative && getcwd(folder, sizeof folder) ? arena_format(arena, "%s/%s", folder, choice)
                                                        : choice;
}
