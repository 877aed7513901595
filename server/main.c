#include "server/commands/commands.h"
#include "validator/validator.h"

#pragma weak validator_serve_if_worker

int main(int argc, char **argv) {
    if (validator_serve_if_worker)
        validator_serve_if_worker(argc, argv);
    return commands_run(argc, argv);
}
