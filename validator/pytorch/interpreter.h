/* Finding a Python that has PyTorch, and turning a nursery into one that has imported it and forks confined
 * workers. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Where a worker's tensors are. */
typedef struct {
    int card; /* -1 for none. */
    /* Streams overlap fully only with all of the driver's queues, which make a context three times as dear.
     */
    bool has_all_queues;
} PythonPlace;

/* 0 for the CPU. */
static inline unsigned python_variant(PythonPlace place) {
    return 2 * (unsigned)(place.card + 1) + place.has_all_queues;
}

/* What a Python nursery is given to fork a worker. */
static inline int python_role(bool is_builder, unsigned variant) {
    return 2 * (int)variant + is_builder;
}

/* The interpreter that `choice` means, by an absolute path or a name on PATH; or NULL when it means none.
 * `choice` is "auto", "none", a path, or NULL for "auto". */
const char *find_python(Arena *arena, const char *choice);

/* Where `kassay setup` puts kassay's own. NULL for a user without a home. */
const char *own_python_folder(Arena *arena);

/* Unpacks the workers' files into `folder`, which the new program removes when it ends, and replaces this
 * process. It returns only for a failure. */
bool become_python(const char *interpreter, const char *folder, const char *toolkit_root, Error *error);
