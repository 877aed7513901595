#include "validator/diagnosis.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/assets.h"
#include "base/clock.h"
#include "base/json.h"
#include "sandbox/confine.h"
#include "validator/compile/toolkit.h"
#include "validator/engine/gpu/inventory.h"
#include "validator/task/target.h"

static void note(Diagnosis *diagnosis, const char *part, Condition condition, const char *detail,
                 const char *remedy) {
    *ARENA_PUSH(diagnosis->arena, diagnosis->checkups, diagnosis->count) = (Checkup){
        .part = part,
        .condition = condition,
        .detail = arena_string(diagnosis->arena, text_of(detail)),
        .remedy = condition == CONDITION_GOOD ? NULL : remedy,
    };
}

static void examine_native_tools(Diagnosis *diagnosis, Toolkit *toolkit) {
    const char *lack = toolkit_native_lack(toolkit);
    note(diagnosis, "nvcc", lack ? CONDITION_LIMITED : CONDITION_GOOD,
         lack ? arena_format(diagnosis->arena, "%s is missing, so what NVRTC refuses is unverified", lack)
              : toolkit->nvcc,
         "Install g++, and a toolkit with nvcc, as `sudo kassay-get-toolkit` does.");
    toolkit_find_cutlass(toolkit);
    note(diagnosis, "CUTLASS", toolkit->cutlass[0] ? CONDITION_GOOD : CONDITION_LIMITED,
         toolkit->cutlass[0] ? toolkit->cutlass : "missing, so responses that use it are unverified",
         "Run `sudo kassay-get-toolkit --cutlass` (or `make cutlass` in a checkout), or set CUTLASS_PATH.");
}

static void examine_toolkit(Diagnosis *diagnosis, const char *root) {
    Toolkit toolkit;
    Error error;
    bool is_found = toolkit_find(root, &toolkit, &error);
    note(diagnosis, "toolkit", is_found ? CONDITION_GOOD : CONDITION_BROKEN,
         is_found ? toolkit.root : error.message,
         "Run `sudo kassay-get-toolkit`, or give the folder of a CUDA 13 toolkit with --cuda.");
    if (is_found)
        examine_native_tools(diagnosis, &toolkit);
}

/* For a driver that loads and yet gives no card. */
static const char *card_remedy(const Driver *driver) {
    int version = 0;
    driver->cuDriverGetVersion(&version);
    if (version / 1000 < CUDA_VERSION / 1000)
        return "Upgrade NVIDIA's driver to release 580 or later.";
    if (getenv("CUDA_VISIBLE_DEVICES"))
        return "CUDA_VISIBLE_DEVICES is set. Unset it, or make it name a card of `nvidia-smi -L`.";
    if (access("/dev/dxg", F_OK) == 0)
        return "This is WSL2. Install the driver in Windows and none in Linux, and let this user open "
               "/dev/dxg.";
    if (access("/dev/nvidiactl", F_OK) != 0 || access("/dev/nvidia-uvm", F_OK) != 0)
        return "Device files are missing. Run `sudo nvidia-modprobe -u -c 0`, or start the container with "
               "`--gpus all`.";
    if (access("/dev/nvidiactl", R_OK | W_OK) != 0)
        return "This user may not open /dev/nvidiactl. Add it to the group that owns that file.";
    return "See what `nvidia-smi` says. After an upgrade of the driver, restart the machine.";
}

static void examine_card(Diagnosis *diagnosis, const json_t *card, Condition if_unusable) {
    int major = (int)json_get_integer(card, "major", 0);
    int minor = (int)json_get_integer(card, "minor", 0);
    const char *detail = arena_format(diagnosis->arena, "%s, compute capability %d.%d, %.0f GiB",
                                      json_get_string(card, "name", ""), major, minor,
                                      json_get_double(card, "memory_bytes", 0) / (1 << 30));
    note(diagnosis, "card", target_of_card(major, minor) ? CONDITION_GOOD : if_unusable, detail,
         "kassay knows no target for this card. Hide it with CUDA_VISIBLE_DEVICES, or use --engine cpu.");
}

static void examine_gpus(Diagnosis *diagnosis, EngineChoice engine) {
    if (engine == ENGINE_CPU) {
        note(diagnosis, "driver", CONDITION_GOOD, "not needed by --engine cpu", NULL);
        return;
    }
    Condition if_unusable = engine == ENGINE_GPU ? CONDITION_BROKEN : CONDITION_LIMITED;
    Driver driver;
    Error error;
    if (!driver_load(&driver, &error)) {
        note(diagnosis, "driver", if_unusable, error.message,
             "Install NVIDIA's driver, release 580 or later, or start the container with `--gpus all`. "
             "The CPU engine needs none, but it times nothing.");
        return;
    }
    json_auto_t *description = driver_describe(&driver, &error);
    if (description == NULL) {
        note(diagnosis, "driver", if_unusable, error.message, card_remedy(&driver));
        return;
    }
    note(diagnosis, "driver", CONDITION_GOOD,
         arena_format(diagnosis->arena, "for CUDA %s", json_get_string(description, "driver", "")), NULL);
    const json_t *cards = json_object_get(description, "cards");
    for (size_t i = 0; i < json_array_size(cards); i++)
        examine_card(diagnosis, json_array_get(cards, i), if_unusable);
}

static void examine_sandbox(Diagnosis *diagnosis) {
    if (confine_has_seccomp())
        note(diagnosis, "seccomp", CONDITION_GOOD, "workers may make only the system calls they need", NULL);
    else
        note(diagnosis, "seccomp", CONDITION_BROKEN, "not available, so nothing can be run",
             "Use a kernel with CONFIG_SECCOMP_FILTER. A container or a unit must allow the seccomp call.");

    if (confine_has_landlock())
        note(diagnosis, "Landlock", CONDITION_GOOD, "workers may open only the files they need", NULL);
    else
        note(diagnosis, "Landlock", CONDITION_LIMITED,
             "not available, so a response could make the compiler read this user's files",
             "Use Linux 5.13 or later with landlock in /sys/kernel/security/lsm. A container or a unit must "
             "allow the landlock calls.");
}

/* Leaves the reason in `error` unless the example comes out correct. */
static bool run_example(Validator *validator, Verdict *verdict, Error *error) {
    json_auto_t *record = asset_json("examples/relu.json");
    if (!validator_admits(validator, record, error) ||
        !validator_run(validator, record, true, verdict, error))
        return false;
    if (json_get_bool(verdict->result, "correct", false))
        return true;
    const json_t *finding = json_array_get(json_object_get(verdict->result, "findings"), 0);
    return error_set(error, "a right kernel came out %s: %s",
                     json_get_string(verdict->result, "tier", "wrong"),
                     json_get_string(finding, "message", "there is no finding"));
}

static void examine_pytorch(Diagnosis *diagnosis, Validator *validator) {
    json_auto_t *health = validator_health(validator);
    const json_t *pytorch = json_object_get(health, "pytorch");
    Text engine = json_get_text(pytorch, "engine");
    const char *detail = arena_format(diagnosis->arena, "%s, on the %.*s engine",
                                      json_get_string(pytorch, "version", ""), TEXT_ARGS(engine));
    note(diagnosis, "PyTorch",
         text_equals(engine, json_get_text(health, "engine")) ? CONDITION_GOOD : CONDITION_LIMITED,
         pytorch ? detail : "none, so PyTorch problems and Python responses get no verdict",
         "Run `kassay setup`, or give --python an interpreter whose PyTorch has CUDA.");
}

static void examine_pipeline(Diagnosis *diagnosis, const ValidatorOptions *options) {
    double start_ms = clock_ms();
    Error error;
    ValidatorOptions eager = *options;
    eager.starts_python = true;
    Validator *validator = validator_new(&eager, &error);
    if (validator == NULL) {
        note(diagnosis, "start", CONDITION_BROKEN, error.message,
             "A setting may come from a flag, a KASSAY_ variable or --config. --python needs Python 3.10 or "
             "later, with `pip install torch numpy ninja setuptools`. If a worker failed, check the "
             "limits on processes and memory (ulimit -a), and try --engine cpu.");
        return;
    }
    Verdict verdict = {0};
    if (run_example(validator, &verdict, &error)) {
        const char *detail = arena_format(
            diagnosis->arena, "a kernel passed for %s on the %s engine, with NVRTC %s, in %.1f s",
            validator_target(validator), json_get_string(verdict.result, "engine", "?"),
            json_get_string(json_object_get(verdict.result, "provenance"), "nvrtc", "?"),
            (clock_ms() - start_ms) / 1000);
        note(diagnosis, "trial", CONDITION_GOOD, detail, NULL);
    } else {
        note(diagnosis, "trial", CONDITION_BROKEN, error.message,
             "If it passes with --engine cpu, the fault is the card's or the driver's. If not, try the "
             "toolkit "
             "of `kassay-get-toolkit`.");
    }
    examine_pytorch(diagnosis, validator);
    verdict_free(&verdict);
    validator_free(validator);
}

Diagnosis diagnosis_make(Arena *arena, const ValidatorOptions *options) {
    Diagnosis diagnosis = {.arena = arena};
    examine_toolkit(&diagnosis, options->cuda_root);
    examine_gpus(&diagnosis, options->engine);
    examine_sandbox(&diagnosis);
    if (diagnosis_worst(&diagnosis) != CONDITION_BROKEN)
        examine_pipeline(&diagnosis, options);
    return diagnosis;
}

Condition diagnosis_worst(const Diagnosis *diagnosis) {
    Condition worst = CONDITION_GOOD;
    for (size_t i = 0; i < diagnosis->count; i++)
        if (diagnosis->checkups[i].condition > worst)
            worst = diagnosis->checkups[i].condition;
    return worst;
}
