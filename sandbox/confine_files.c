/* The Landlock layer. glibc has no wrappers for it, and older headers lack the newer rights. */
#include "sandbox/confine.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    RIGHTS_OF_VERSION_1 = (1 << 13) - 1,
    RIGHT_REFER = 1 << 13,
    RIGHT_TRUNCATE = 1 << 14,
    RIGHT_IOCTL = 1 << 15,
    NETWORK_BIND_AND_CONNECT = 3,
    SCOPE_SOCKETS_AND_SIGNALS = 3,
};

typedef struct {
    uint64_t files, network, scopes;
} Restricted;

static long landlock_version(void) {
    return syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

bool confine_has_landlock(void) {
    return landlock_version() >= 1;
}

static Restricted all_that_version_restricts(long version) {
    Restricted restricted = {.files = RIGHTS_OF_VERSION_1};
    if (version >= 2)
        restricted.files |= RIGHT_REFER;
    if (version >= 3)
        restricted.files |= RIGHT_TRUNCATE;
    if (version >= 4)
        restricted.network = NETWORK_BIND_AND_CONNECT;
    if (version >= 5)
        restricted.files |= RIGHT_IOCTL;
    if (version >= 6)
        restricted.scopes = SCOPE_SOCKETS_AND_SIGNALS;
    return restricted;
}

static uint64_t rights_of(PathAccess access, bool is_folder) {
    uint64_t rights = LANDLOCK_ACCESS_FS_READ_FILE | (is_folder ? LANDLOCK_ACCESS_FS_READ_DIR : 0);
    if (access == PATH_EXECUTE)
        rights |= LANDLOCK_ACCESS_FS_EXECUTE;
    if (access == PATH_DEVICE)
        rights |= LANDLOCK_ACCESS_FS_WRITE_FILE | RIGHT_TRUNCATE | RIGHT_IOCTL;
    if (access == PATH_SCRATCH)
        rights |= LANDLOCK_ACCESS_FS_WRITE_FILE | RIGHT_TRUNCATE | RIGHT_REFER | LANDLOCK_ACCESS_FS_MAKE_REG |
                  LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE |
                  LANDLOCK_ACCESS_FS_REMOVE_DIR;
    return rights;
}

static bool add_rule(int ruleset, const PathRule *rule, uint64_t known_rights, Error *error) {
    int file = open(rule->path, O_PATH | O_CLOEXEC);
    if (file < 0)
        return true;
    struct stat status;
    bool is_folder = fstat(file, &status) == 0 && S_ISDIR(status.st_mode);
    struct landlock_path_beneath_attr beneath = {
        .allowed_access = rights_of(rule->access, is_folder) & known_rights,
        .parent_fd = file,
    };
    bool added = syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &beneath, 0) == 0 ||
                 error_set_errno(error, "Landlock refuses a rule for %s", rule->path);
    close(file);
    return added;
}

bool confine_files(const PathRule *rules, size_t rule_count, Error *error) {
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return error_set_errno(error, "cannot set no_new_privs");
    long version = landlock_version();
    if (version < 1)
        return true;

    Restricted restricted = all_that_version_restricts(version);
    int ruleset = (int)syscall(SYS_landlock_create_ruleset, &restricted, sizeof restricted, 0);
    if (ruleset < 0)
        return error_set_errno(error, "cannot make a Landlock ruleset");
    bool confined = true;
    for (size_t i = 0; i < rule_count && confined; i++)
        confined = add_rule(ruleset, &rules[i], restricted.files, error);
    if (confined && syscall(SYS_landlock_restrict_self, ruleset, 0) != 0)
        confined = error_set_errno(error, "cannot apply the Landlock ruleset");
    close(ruleset);
    return confined;
}
