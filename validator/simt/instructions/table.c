/* Every instruction that the machine runs itself. A modifier that is not listed makes it unsupported. */
#include <stdlib.h>
#include <string.h>

#include "validator/simt/instructions/instructions.h"

#define SPACES "global const shared shared::cta shared::cluster local param* "
#define SCOPES "cta cluster gpu sys "
#define ORDERS "weak volatile relaxed acquire release acq_rel mmio " SCOPES
#define HINTS "ca cg cs lu cv wb wt nc L1* L2* "
#define VECTORS "v2 v4 v8 "
#define UPDATES "add inc dec min max and or xor exch cas noftz "

/* Sorted by opcode. */
static const InstructionKind kinds[] = {
    {"activemask", decode_active_mask, 1, ""},
    {"alloca", decode_alloca, 2, "local"},
    {"applypriority", decode_nothing, 0, SPACES HINTS},
    {"atom", decode_atomic, 3, SPACES ORDERS HINTS VECTORS UPDATES},
    {"bar", decode_barrier, 1, "cta sync arrive red popc and or warp"},
    {"barrier", decode_barrier, 0,
     "cta sync arrive red popc and or aligned cluster wait release acquire relaxed"},
    {"bra", decode_branch, 1, "uni"},
    {"brkpt", decode_trap, 0, ""},
    {"brx", decode_indexed_branch, 2, "idx uni"},
    {"call", decode_call, 1, "uni"},
    {"clusterlaunchcontrol", decode_launch_control, 2,
     SPACES
     "try_cancel async mbarrier* multicast::cluster::all b128 query_cancel is_canceled get_first_ctaid* v4"},
    {"cp", decode_async_copy, 0,
     SPACES HINTS UPDATES
     "async commit_group wait_group wait_all mbarrier* arrive noinc bulk bulk_group read prefetch "
     "reduce tensor tile 1d 2d 3d 4d 5d multicast::cluster"},
    {"createpolicy", decode_nothing, 1, SPACES HINTS "fractional range cvt"},
    {"cvta", decode_convert_address, 2, SPACES "to"},
    {"discard", decode_nothing, 0, SPACES HINTS},
    {"elect", decode_elect, 2, "sync"},
    {"exit", decode_exit, 0, ""},
    {"fence", decode_fence, 0,
     SPACES ORDERS "sc proxy async* alias mbarrier_init tensormap::generic sync_restrict*"},
    {"getctarank", decode_cluster_address, 2, SPACES},
    {"griddepcontrol", decode_grid_dependency, 0, "launch_dependents wait"},
    {"isspacep", decode_test_space, 2, SPACES},
    {"ld", decode_load, 2, SPACES ORDERS HINTS VECTORS "b128"},
    {"ldmatrix", decode_load_matrix, 2,
     SPACES "sync aligned m8n8 m8n16 m16n16 x1 x2 x4 trans b8x16 b4x16_p64 b6x16_p32"},
    {"ldu", decode_load, 2, SPACES VECTORS},
    {"mapa", decode_cluster_address, 3, SPACES},
    {"match", decode_match, 3, "sync any all"},
    {"mbarrier", decode_mbarrier, 1,
     SPACES ORDERS
     "init inval arrive arrive_drop noComplete expect_tx complete_tx test_wait try_wait parity"},
    {"membar", decode_fence, 0, SCOPES "gl proxy alias"},
    {"nanosleep", decode_sleep, 1, ""},
    {"pmevent", decode_nothing, 0, "mask"},
    {"prefetch", decode_nothing, 0, SPACES HINTS "tensormap"},
    {"prefetchu", decode_nothing, 0, HINTS},
    {"red", decode_reduction, 2, SPACES ORDERS HINTS VECTORS UPDATES},
    {"redux", decode_warp_reduce, 3, "sync add min max and or xor"},
    {"ret", decode_return, 0, "uni"},
    {"setmaxnreg", decode_nothing, 0, "inc dec sync aligned"},
    {"shfl", decode_shuffle, 5, "sync up down bfly idx"},
    {"st", decode_store, 2, SPACES ORDERS HINTS VECTORS "b128 async mbarrier*"},
    {"stackrestore", decode_stack_restore, 1, ""},
    {"stacksave", decode_stack_save, 1, ""},
    {"stmatrix", decode_store_matrix, 2, SPACES "sync aligned m8n8 m16n8 x1 x2 x4 trans"},
    {"tensormap", decode_tensor_map, 2,
     SPACES ORDERS "replace tile b1024 global_* rank elemtype interleave_layout swizzle_* fill_mode box_dim "
                   "element_stride cp_fenceproxy tensormap::generic sync aligned"},
    {"tex", decode_texture, 2, "1d 2d v4 base"},
    {"trap", decode_trap, 0, ""},
    {"vote", decode_vote, 3, "sync all any uni ballot"},
    {"wmma", decode_wmma, 2, "*"},
};

static int compare_opcode(const void *opcode, const void *kind) {
    return strcmp(opcode, ((const InstructionKind *)kind)->opcode);
}

const InstructionKind *instruction_kind(const char *opcode) {
    return bsearch(opcode, kinds, COUNT_OF(kinds), sizeof *kinds, compare_opcode);
}
