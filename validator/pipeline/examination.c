#include "validator/pipeline/examination.h"

#include <math.h>
#include <string.h>

#include "validator/judge/share.h"

const Field examination_fields[] = {
    {FIELD(Examination, evidence), .fields = evidence_fields},
    {FIELD(Examination, checks), .fields = check_list_fields},
    {FIELD(Examination, engine), .may_be_null = true},
    {FIELD(Examination, device), .may_be_null = true},
    {FIELD(Examination, arch), .may_be_null = true},
    {FIELD(Examination, seed)},
    {FIELD(Examination, ptx_hash), .may_be_null = true},
    {FIELD(Examination, cubin_hash), .may_be_null = true},
    {FIELD(Examination, kernels), .may_be_null = true},
    {FIELD(Examination, findings), .may_be_null = true},
    {FIELD(Examination, reduced)},
    {FIELD(Examination, compile_execute_ms), .may_be_null = true},
    {0},
};

Examination examination_none(void) {
    const Check none = {EXTENT_NONE, "It did not get as far as running."};
    return (Examination){evidence_none(), {none, none, none, none}, .compile_execute_ms = NAN};
}

Trials trials_none(void) {
    Evidence none = evidence_none();
    return (Trials){.watched = none, .profile = none, .valued = {none, none}, .card = none};
}

bool trials_need_values(const Trials *trials, const Findings *findings) {
    return !trials->is_card_deciding && !findings_stop(findings) &&
           evidence_passed(&trials->watched) >= trials->watched.planned;
}

static void add_valued(Arena *arena, Evidence *evidence, const Evidence *valued) {
    CaseRecord *cases = ARENA_ARRAY(arena, CaseRecord, evidence->case_count + valued->case_count + 1);
    for (size_t i = 0; i < evidence->case_count + valued->case_count; i++)
        cases[i] = i < evidence->case_count ? evidence->cases[i] : valued->cases[i - evidence->case_count];
    evidence->cases = cases;
    evidence->case_count += valued->case_count;
    evidence->planned += valued->planned;
    evidence->unchecked = evidence->unchecked ? evidence->unchecked : valued->unchecked;
    if (valued->launches.tally.steps > 0)
        evidence->launches.tally = valued->launches.tally;
}

void trials_adopt(Trials *trials, Findings *findings, const Findings *found, bool decides) {
    for (const Finding *item = found->items; item < found->items + found->count; item++) {
        Finding finding = *item;
        if (!decides && finding.gap != GAP_NONE && finding.gap != GAP_INSTRUCTION)
            continue;
        if (!decides && finding.gap == GAP_INSTRUCTION) {
            finding = (Finding){"hazards_unchecked", SEVERITY_INFO, item->stage, .line = item->line,
                                .message = item->message};
            trials->unwatched = item->message;
        }
        if (!findings_has_like(findings, &finding))
            findings_add(findings, finding);
    }
}

static Check check_values(Arena *arena, const Examination *examination, const Trials *trials,
                          bool is_pytorch_size) {
    const Evidence *evidence = &examination->evidence;
    if (evidence->case_count == 0)
        return (Check){EXTENT_NONE, "No output was compared."};
    if (evidence->unchecked)
        return (Check){EXTENT_NONE, arena_format(arena, "The CPU engine could not decide the values at %s.",
                                                 evidence->unchecked)};
    if (examination->reduced.count > 0)
        return (Check){EXTENT_SAMPLED, "Every element was compared, but at reduced sizes."};
    if ((int)evidence->case_count < evidence->planned)
        return (Check){EXTENT_SAMPLED, "The cases ended early."};
    if (trials->is_card_deciding || is_pytorch_size)
        return (Check){EXTENT_FULL, "Every element of every case was compared, the timed size among them."};
    return (Check){
        EXTENT_SAMPLED,
        "Small outputs were compared whole, and a secret sample of large ones, the timed size's among them."};
}

static Check check_hazards(const Trials *trials) {
    if (trials->unwatched)
        return (Check){EXTENT_NONE, trials->unwatched};
    if (evidence_passed(&trials->watched) > 0)
        return (Check){EXTENT_FULL, "Every access of every block was watched at a small size."};
    if (trials->profile.sampled > 0 || trials->watched.case_count > 0 || trials->watched.launches.count > 0)
        return (Check){EXTENT_SAMPLED, "Only some blocks, or only failing cases, were watched."};
    return (Check){EXTENT_NONE, "The CPU engine ran none of its kernels to the end."};
}

static const LaunchRecord *find_counted(const Launches *launches, const char *symbol) {
    for (const LaunchRecord *launch = launches->items; launch < launches->items + launches->count; launch++)
        if (launch->counters && strcmp(launch->symbol, symbol) == 0)
            return launch;
    return NULL;
}

/* `checked` are the launches of a call that was compared at the same size. They must be the ones scored. */
static Check check_scores(Arena *arena, const Evidence *profile, const Launches *checked) {
    const Launches *launches = &profile->launches;
    if (profile->sampled == 0 || launches->count == 0)
        return (Check){EXTENT_NONE, "The CPU engine could not sample a whole call at the timed size."};
    if (launches->unlisted > 0)
        return (Check){EXTENT_NONE, "It launches more kernels than are sampled."};
    const Launches *lists[] = {launches, checked};
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t i = 0; i < lists[list]->count; i++)
            if (!find_counted(launches, lists[list]->items[i].symbol))
                return (Check){EXTENT_NONE, arena_format(arena, "No block of %s was sampled.",
                                                         lists[list]->items[i].kernel)};
    return (Check){EXTENT_SAMPLED, "The counters come from sampled blocks of every kernel."};
}

static Check check_timing(const Evidence *evidence, bool is_on_card) {
    if (evidence->benchmark)
        return (Check){EXTENT_FULL, "It was timed on the card, and every timed run was compared."};
    return (Check){EXTENT_NONE, is_on_card ? "Only a correct kernel is timed." : "It did not run on a GPU."};
}

/* A candidate is right only when every planned case is known to have passed. The problem's sizes are to blame
 * only where they left no case to run. */
static void require_coverage(const Evidence *evidence, Findings *findings) {
    if (findings_stop(findings) || evidence_is_complete(evidence))
        return;
    const char *hint = "Do less work for each element, and spread it evenly over more threads.";
    if (evidence->planned == 0 && evidence->unchecked == NULL)
        findings_unsupported(findings, GAP_SIZES, 0, NULL,
                             "no engine here can run a case of these sizes in full");
    else if (evidence->planned == 0)
        findings_unsupported(findings, GAP_LIMIT, 0, hint,
                             "it needs more steps than the engine has for it at %s", evidence->unchecked);
    else
        findings_unsupported(findings, GAP_LIMIT, 0, hint,
                             "it needs more steps than the engine has for it (%d of %d cases finished)",
                             evidence_passed(evidence), evidence->planned);
}

void examination_conclude(Examination *examination, const Trials *trials, bool has_problem,
                          Findings *findings) {
    const Evidence *decided = trials->is_card_deciding ? &trials->card : &trials->watched,
                   *profile = &trials->profile;
    Evidence *evidence = &examination->evidence;
    *evidence = *decided;
    evidence->sampled += profile->sampled;
    if (profile->launches.count > 0) {
        evidence->launches = profile->launches;
        evidence->work = profile->work;
    }
    if (profile->sampled > 0 && profile->replaced_share == 0 && profile->launches.count > 0 &&
        !isnan(evidence->replaced_share))
        evidence->replaced_share = 0;
    if (findings_find(findings, "little_work"))
        evidence->replaced_share = 0;
    evidence->replaced_share *= launches_own_share(&evidence->launches);
    for (size_t i = 0; i < VALUE_SHARDS; i++)
        add_valued(findings->arena, evidence, &trials->valued[i]);
    if (has_problem)
        require_coverage(evidence, findings);
    bool is_same_size = examination->reduced.count == 0;
    examination->checks = (Checks){
        .values = check_values(findings->arena, examination, trials, decided->work != NULL),
        .hazards = check_hazards(trials),
        .scores = check_scores(findings->arena, profile, is_same_size ? &decided->launches : &(Launches){0}),
        .timing = check_timing(evidence, trials->is_card_deciding),
    };
}
