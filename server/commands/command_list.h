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
COMMAND(worker)

/* This machine */
COMMAND(doctor)
COMMAND(selftest)
