/* server/main.c without the workers. It is linked as a check, and never run: see CMakeLists.txt. */
#include "server/commands/commands.h"

int main(int argc, char **argv) {
    return commands_run(argc, argv);
}
