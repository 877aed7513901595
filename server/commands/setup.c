/* `kassay setup`: installs a Python with PyTorch where `--python auto` finds it. */
#include <stdlib.h>
#include <unistd.h>

#include "base/assets.h"
#include "server/commands/commands.h"
#include "validator/pytorch/interpreter.h"

static int run(const Arguments *arguments, Error *error) {
    const char *folder = argument_string(arguments, "folder");
    folder = folder ? folder : own_python_folder(arguments->arena);
    if (folder == NULL) {
        error_format(error, "this user has no home, so name a --folder");
        return EXIT_USAGE;
    }
    const char *kind = argument_switch(arguments, "for-gpu") ? "gpu" : "";
    execlp("bash", "bash", "-c", asset_text("scripts/make-torch.sh").data, "kassay setup", folder, kind,
           NULL);
    error_set_errno(error, "cannot run bash");
    return EXIT_FAILURE;
}

static const Option options[] = {
    {"folder", OPTION_STRING, "DIR", .help = "Where to install (default: ~/.local/share/kassay/python)"},
    {"for-gpu", OPTION_SWITCH, .help = "Take the build for CUDA, though this machine shows no GPU"},
    {0},
};

const Command setup_command = {
    .name = "setup",
    .summary = "Install the PyTorch that judging PyTorch problems and Python responses takes",
    .examples =
        "kassay setup\n"
        "sudo kassay setup --folder /opt/kassay/python    # Then: --python /opt/kassay/python/bin/python\n",
    .options = {options},
    .run = run,
};
