/* The commands, in the order of `kassay --help`. */

/* Validating */
COMMAND(check)
COMMAND(serve)
COMMAND(token)

/* Tasks */
COMMAND(task)

/* Stored results */
COMMAND(rerun)
COMMAND(retier)
COMMAND(backup)

/* Clients and workers */
COMMAND(submit)

/* This machine */
COMMAND(doctor)
COMMAND(selftest)
