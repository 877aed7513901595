/* The seccomp layer: one allowlist for x86-64 and aarch64. A call that is not listed fails with EPERM, and
 * one made through another ABI ends the process. libseccomp skips the names that an architecture lacks. */
#include "sandbox/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/memory.h"

enum {
    ALWAYS = 0,
    MOST_FILE_BYTES = 256 << 20,
    MOST_DESCRIPTORS = 1024
};

typedef struct {
    unsigned needs; /* Any one of these allowances, or ALWAYS. */
    const char *const *names;
} CallGroup;

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

static const CallGroup allowed_calls[] = {
    /* Its socket, and descriptors that it already has. */
    {ALWAYS, NAMES("read", "write", "readv", "writev", "recvfrom", "recvmsg", "sendto", "poll", "ppoll",
                   "close", "fstat")},
    {ALWAYS, NAMES("mmap", "munmap", "mremap", "mprotect", "madvise", "brk")},
    {ALWAYS, NAMES("clock_gettime", "clock_getres", "gettimeofday", "time", "nanosleep", "clock_nanosleep")},
    {ALWAYS, NAMES("rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "sigaltstack", "restart_syscall")},
    {ALWAYS, NAMES("futex", "sched_yield", "sched_getaffinity", "getrandom", "getpid", "gettid")},
    {ALWAYS, NAMES("getrusage", "sysinfo", "uname", "exit", "exit_group")},
    {ALLOW_READING_FILES | ALLOW_PROGRAMS | ALLOW_DRIVER,
     NAMES("stat", "lstat", "newfstatat", "statx", "access", "faccessat", "faccessat2", "readlink",
           "readlinkat", "getcwd", "getdents64", "lseek", "pread64", "getuid", "geteuid", "getgid",
           "getegid")},
    /* A program's start-up, and files in memory for it to read and write. */
    {ALLOW_PROGRAMS, NAMES("execve", "vfork", "wait4", "waitid", "memfd_create", "dup", "dup2", "dup3",
                           "pipe2", "ftruncate", "pwrite64", "arch_prctl", "set_tid_address", "close_range")},
    {ALLOW_PROGRAMS, NAMES("pselect6", "rt_sigpending", "rt_sigsuspend", "getppid", "getpgrp", "getpgid")},
    {ALLOW_HOST_CODE, NAMES("memfd_create", "execveat", "arch_prctl", "set_tid_address", "setitimer")},
    {ALLOW_PROGRAMS | ALLOW_DRIVER, NAMES("open", "openat", "set_robust_list", "rseq")},
    {ALLOW_DRIVER, NAMES("ioctl", "sendmsg", "eventfd2", "get_mempolicy", "getcpu")},
    {ALLOW_SCRATCH,
     NAMES("mkdir", "mkdirat", "rmdir", "unlink", "unlinkat", "rename", "renameat", "renameat2", "chdir",
           "ftruncate", "pwrite64", "fsync", "fdatasync", "flock", "umask", "dup2", "dup3")},
};

/* A call that is allowed only with one argument, under a mask, equal to a value. */
typedef struct {
    unsigned needs;
    const char *name;
    unsigned argument;
    uint64_t mask, value;
} NarrowCall;

#define WRITING_FLAGS (O_ACCMODE | O_CREAT | O_TRUNC | O_APPEND)
#define NAMESPACE_FLAGS                                                                                      \
    (CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | CLONE_NEWPID |            \
     CLONE_NEWNET)

static const NarrowCall narrow_calls[] = {
    /* Read-only, so that no file is written even where there is no Landlock. */
    {ALLOW_READING_FILES, "open", 1, WRITING_FLAGS, O_RDONLY},
    {ALLOW_READING_FILES, "openat", 2, WRITING_FLAGS, O_RDONLY},
    /* Reading a limit, and not changing another process's. */
    {ALWAYS, "prlimit64", 2, UINT64_MAX, 0},
    /* Commands up to F_SETOWN, which would send signals to another process. */
    {ALWAYS, "fcntl", 1, ~(uint64_t)7, 0},
    /* Python's os.dup, with which compilers capture their own messages. */
    {ALLOW_SCRATCH, "fcntl", 1, UINT64_MAX, F_DUPFD_CLOEXEC},
    {ALLOW_PROGRAMS, "clone", 0, NAMESPACE_FLAGS, 0},
    {ALLOW_DRIVER, "clone", 0, CLONE_THREAD | NAMESPACE_FLAGS, CLONE_THREAD},
};

/* Python's tools give up when these fail, so they succeed and do nothing. Ninja's compilers then stay in the
 * worker's process group, and end with it. */
static const char *const pretended_calls[] = {"setpgid", "sched_setaffinity", "chmod", "fchmod", "fchmodat"};

static bool applies(unsigned needs, unsigned allowances) {
    return needs == ALWAYS || (needs & allowances) != 0;
}

static int add_rules(scmp_filter_ctx filter, unsigned allowances) {
    int failure = 0;
    for (size_t i = 0; i < COUNT_OF(allowed_calls); i++) {
        const CallGroup *group = &allowed_calls[i];
        for (size_t j = 0; applies(group->needs, allowances) && group->names[j] && !failure; j++)
            failure =
                seccomp_rule_add(filter, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(group->names[j]), 0);
    }
    for (size_t i = 0; i < COUNT_OF(narrow_calls) && !failure; i++) {
        const NarrowCall *call = &narrow_calls[i];
        struct scmp_arg_cmp condition = {call->argument, SCMP_CMP_MASKED_EQ, call->mask, call->value};
        if (applies(call->needs, allowances))
            failure = seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(call->name),
                                             1, &condition);
    }
    /* abort() signals the process itself. */
    struct scmp_arg_cmp itself = {0, SCMP_CMP_EQ, (uint64_t)getpid(), 0};
    if (!failure)
        failure = seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, SCMP_SYS(tgkill), 1, &itself);
    for (size_t i = 0; (allowances & ALLOW_SCRATCH) && i < COUNT_OF(pretended_calls) && !failure; i++)
        failure =
            seccomp_rule_add(filter, SCMP_ACT_ERRNO(0), seccomp_syscall_resolve_name(pretended_calls[i]), 0);
    /* A filter cannot read clone3's flags. This answer makes glibc fall back to clone. */
    return failure ? failure : seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0);
}

static bool install_filter(unsigned allowances, Error *error) {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    if (filter == NULL)
        return error_set(error, "cannot make a seccomp filter");
    int failure = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL);
    if (!failure)
        failure = seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1);
    if (!failure)
        failure = add_rules(filter, allowances);
    if (!failure)
        failure = seccomp_load(filter);
    seccomp_release(filter);
    errno = -failure;
    return !failure || error_set_errno(error, "cannot install the seccomp filter");
}

static bool lower_limit(int resource, rlim_t most) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0)
        return false;
    if (limit.rlim_max > most)
        limit.rlim_max = most;
    limit.rlim_cur = limit.rlim_max;
    return setrlimit(resource, &limit) == 0;
}

static bool limit_resources(uint64_t memory_bytes, Error *error) {
#ifdef KASSAY_SANITIZE
    memory_bytes = 0; /* AddressSanitizer reserves terabytes. */
#endif
    bool limited = lower_limit(RLIMIT_CORE, 0) && lower_limit(RLIMIT_FSIZE, MOST_FILE_BYTES) &&
                   lower_limit(RLIMIT_NOFILE, MOST_DESCRIPTORS) &&
                   (memory_bytes == 0 || lower_limit(RLIMIT_AS, memory_bytes));
    return limited || error_set_errno(error, "cannot limit the worker's resources");
}

static void erase_environment(void) {
    for (char **variable = environ; variable && *variable; variable++)
        explicit_bzero(*variable, strlen(*variable));
    clearenv();
}

bool confine_calls(unsigned allowances, uint64_t memory_bytes, Error *error) {
    if ((allowances & ALLOW_SCRATCH) && !confine_has_landlock())
        return error_set(error, "this kernel has no Landlock, and Python is not run without it");
    erase_environment();
    return limit_resources(memory_bytes, error) && install_filter(allowances, error);
}

bool confine_has_seccomp(void) {
    /* With no filter to install, a kernel that has seccomp says EFAULT, and one that lacks it EINVAL. */
    enum {
        MODE_FILTER = 2
    };
    return prctl(PR_SET_SECCOMP, MODE_FILTER, NULL, 0, 0) < 0 && errno == EFAULT;
}
