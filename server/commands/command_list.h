/* The commands, in the order of `kassay --help`. */

/* Validating */
COMMAND(check)
COMMAND(serve)
COMMAND(token)

/* Tasks */
COMMAND(task)

/* Queries and datasets */
COMMAND(list)
COMMAND(show)
COMMAND(stats)
COMMAND(leaderboard)
COMMAND(submissions)
COMMAND(duplicates)
COMMAND(export)
COMMAND(verify)

/* Stored results */
COMMAND(rerun)
COMMAND(retier)
COMMAND(backup)

/* Tuning */
COMMAND(tune)
COMMAND(sweep)
COMMAND(compare)

/* Clients and workers */
COMMAND(submit)
COMMAND(worker)

/* This machine */
COMMAND(setup)
COMMAND(doctor)
COMMAND(selftest)
