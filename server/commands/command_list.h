/* The commands, in the order of `kassay --help`. */

/* Validating */
COMMAND(check)

/* Tasks */
COMMAND(task)

/* Stored results */

/* Clients and workers */

/* This machine */
COMMAND(doctor)
COMMAND(selftest)
