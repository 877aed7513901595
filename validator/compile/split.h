/* Cuts the PTX of a whole unit into the launcher's part and the kernels' part. */
#pragma once

#include "validator/ptx/ptx.h"
#include "validator/verdict/findings.h"

/* NVRTC's PTX with each `.loc` turned into a line of the source, and no other debugging data. That drops the
 * paths of this machine, and most of the text. */
Text ptx_with_source_lines(Arena *arena, Text ptx);

/* The source's line for a line of such PTX, or 0. */
int ptx_source_line(Text ptx, long ptx_line);

/* `module` was parsed from `ptx`. */
Text split_host_ptx(Arena *arena, Text ptx, const PtxModule *module);

/* What native host code can name: every kernel without its body, and every variable. */
Text split_outline_ptx(Arena *arena, Text ptx, const PtxModule *module);

/* Reports a kernel that reaches what only a launcher may call. A positive `register_limit` is recorded for
 * the assembler. */
Text split_device_ptx(Arena *arena, Text ptx, const PtxModule *module, int register_limit,
                      Findings *findings);

/* First lines that tell the assembler something: a register limit, or that the PTX could not be parsed, and
 * so is the whole unit's. */
#define PTX_REGISTER_LIMIT_COMMENT "// maxrregcount "
#define PTX_UNREAD_COMMENT "// not split"
