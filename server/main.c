#include "server/commands/commands.h"
#include "validator/parsing/parsing.h"
#include "validator/validator.h"

int main(int argc, char **argv) {
    validator_serve_if_worker(argc, argv);
    parsing_serve_if_worker(argc, argv);
    return commands_run(argc, argv);
}
