/* Rules that users write: how they are read, refused and run. */
#include "tests/support/sketch.h"
#include "tests/support/suites.h"

#include "kb/engine/knowledge.h"

#define WORDS "summary: in {call}\nadvice: save {severity:percent}\n"
#define RULE "problem: slow_receive\nwhen: call = 'MPI_Recv'\n" WORDS

static json_t *judge_with(const char *rule)
{
    g_autoptr(Summary) summary = sketch_new(2);
    sketch_wait(summary, PART_LATE_SEND, 1, sketch_site(summary, "MPI_Recv", "receive", "exchange"),
                0, 4);
    ck_assert(g_file_set_contents("rule.YAML", rule, -1, NULL));
    return sketch_json(summary, ".");
}

static const char *const spellings[] = {
    RULE,
    "\xef\xbb\xbf" RULE,
    "\n\n# mine\r\n---\r\nproblem: slow_receive\r\n\r\nwhen: call = 'MPI_Recv' -- why\r\nsummary: "
    ">\r\n  in\r\n  {call}\r\n"
    "advice: save {severity:percent}  \r\n",
    "Problem: slow_receive\nWHEN: CALL = 'MPI_Recv'\nGroup_By: Site\n" WORDS,
};

START_TEST(users_rule_claims_its_time_first_however_it_is_saved)
{
    json_auto_t *report = judge_with(spellings[_i]);
    ck_assert_str_eq(text_at(report, "findings.0.problem"), "slow_receive");
    ck_assert_str_eq(text_at(report, "findings.0.summary"), "in MPI_Recv");
    ck_assert_str_eq(text_at(report, "findings.0.advice"), "save 20%");
    ck_assert_ptr_null(json_at(report, "findings.1"));
}
END_TEST

static const struct {
    const char *amendment, *problem;
} amendments[] = {
    {"problem: late_sender\nthreshold: 0.5\n", ""},
    {"problem: late_sender\nenabled: false\n", "mpi_time"},
    {"problem: late_sender\nenabled: OFF\n", "mpi_time"},
    {"problem: late_sender\ntitle: Mine\n", "late_sender"},
    {"problem: late_sender\nthreshold: 0.5\ntitel: a mistake\n", "late_sender"},
    {"problem: mine\nrefines: late_sender\npriority: -500\nwhen: rank = 1\n" WORDS, "mine"},
    {"problem: mine\nrefines: late_receiver\nwhen: rank = 1\n" WORDS, "late_sender"},
    {"problem: mine\nrefines: late_sendr\nwhen: rank = 1\n" WORDS, "late_sender"},
    {"problem: mine\nwhen: 1\nlost_s: seconds / 100\n" WORDS, ""},
};

START_TEST(later_file_changes_only_what_it_says)
{
    json_auto_t *report = judge_with(amendments[_i].amendment);
    ck_assert_str_eq(text_at(report, "findings.0.problem"), amendments[_i].problem);
}
END_TEST

#define ENDLESS                                                                                    \
    "(SELECT count(*) FROM (WITH t AS (VALUES (1), (2), (3), (4), (5), (6), (7), (8), (9))"        \
    " SELECT 1 FROM t a, t b, t c, t d, t e, t f, t g, t h, t i, t j, t k))"

/* These go wrong only on a real job's facts. */
static const char *const runaways[] = {
    "problem: bad\nwhen: abs(-9223372036854775807 - rank)\n" WORDS,
    "problem: bad\nwhen: 1\nsummary: a {zeroblob(1e9 * rank)}\nadvice: b\n",
    "problem: bad\nwhen: CASE WHEN call IS NOT NULL THEN " ENDLESS " END\n" WORDS,
};

START_TEST(rule_that_fails_stops_no_other)
{
    json_auto_t *report = judge_with(runaways[_i]);
    g_autofree char *gaps = json_dumps(json_at(report, "not_measured"), 0);
    ck_assert_str_eq(text_at(report, "findings.0.problem"), "late_sender");
    ASSERT_HAS(gaps, "the rule bad");
}
END_TEST

static const struct {
    const char *text, *message;
} mistakes[] = {
    {RULE "treshold: 0.1\n",
     "rule.yaml:5:1: `treshold` is not known here; did you mean `threshold`?"},
    {RULE "threshold: 5%\n", "rule.yaml:5:12: expected a number from 0 to 1, not `5%`"},
    {RULE "when: 1\n", "rule.yaml:5:1: the key `when` stands twice"},
    {RULE "causes: [compute]\n",
     "rule.yaml:5:10: no file defines the cause `compute`; did you mean `compute_imbalance`?"},
    {RULE "causes: [polling]\n", "rule.yaml:5:10: `polling` is a problem, not a cause"},
    {RULE "measure: [latancy]\n",
     "rule.yaml:5:11: `latancy` is not known here; did you mean `latency`?"},
    {RULE "refines: slow_receive\n", "rule.yaml:5:10: a cycle"},
    {RULE "refines: [wrong_order]\nrefined_by: [mpi_time]\n", "rule.yaml:6:14: a cycle"},
    {RULE "tests: [{facts: {cal: x}, matches: true}]\n", "did you mean `call`?"},
    {RULE "---\n" RULE, "rule.yaml:5:1: a second document"},
    {"problem: x\n" WORDS, "rule.yaml:1:1: the key `when` is missing"},
    {"problem: late_sendr\nthreshold: 0.1\n",
     "no rule `late_sendr` to change; did you mean `late_sender`?"},
    {"problem: compute_imbalance\nwhen: 1\n" WORDS, "rule.yaml:1:10: duplicate ID: the cause"},
    {"problem: x\nwhen: part = 'late_sender'\n" WORDS,
     "`part` is never 'late_sender'; did you mean 'late_send'?"},
    {"problem: x\nwhen: role IN ('send', 'recieve')\n" WORDS, "did you mean 'receive'?"},
    {"problem: x\nwhen: sum(seconds) > 1\n" WORDS, "rule.yaml:2:7: misuse of aggregate"},
    {"problem: x y\nwhen: 1\n" WORDS, "rule.yaml:1:10: an ID is"},
    {"problem: x\nwhen: 1 < mean_byte\n" WORDS,
     "rule.yaml:2:11: `losses` has no field `mean_byte`; did you mean `mean_bytes`?"},
    {"\xef\xbb\xbfproblem: x\r\nwhen: >\r\n  rnak = 1 AND\r\n  1 < secs\r\n" WORDS,
     "rule.yaml:4:7: `losses` has no field `secs`"},
    {"problem: x\nwhen: 1); DROP TABLE job; --\n" WORDS, "a rule may only read"},
    {"problem: x\nwhen: DELETE FROM job\n" WORDS, "a rule may only read"},
    {"problem: x\nwhen: (WITH RECURSIVE t AS (SELECT 1 UNION ALL SELECT 1 FROM t) SELECT count(*) "
     "FROM t)\n" WORDS,
     "might never end"},
    {"problem: x\nwhen: " ENDLESS "\n" WORDS, "rule.yaml:2:7: it does not end"},
    {"problem: x\nwhen: 1\nsummary: a {b\nadvice: c {gian}\n",
     "rule.yaml:4:12: `finding` has no field `gian`; did you mean `gain`?"},
    {"problem: x\nwhen: 1\nsummary: a\nadvice: c {gain:percnt}\n", "did you mean `percent`?"},
    {"problem: x\nwhen: 1\nsummary: a\nadvice: [{when: 1, say: b}]\n",
     "must end in a wording with no `when`"},
    {"problem: &a [x]\nwhen: *a\n", "rule.yaml:2:7: aliases are not allowed"},
    {"problem: [[[[[[[[[[[[[[[[[[[[", "nested deeper than 16"},
    {"detection: {min_wait_s: -1}\n", "rule.yaml:1:25: expected a number"},
    {"api: X\nprefix: MPI_\nprofiling_prefix: P\ncalls: [{role: send, names: [Send]}]",
     "rule.yaml:4:30: MPI_Send is described twice"},
    {"- a list\n", "rule.yaml:1:1: expected the key `problem`"},
    {"problem:\n\tx", "rule.yaml:2:1:"},
};

static char *mistakes_in(const char *text)
{
    g_autoptr(Knowledge) knowledge = knowledge_new_shipped(false, NULL);
    guint shipped = knowledge->rules->len;
    ck_assert(g_file_set_contents("rule.yaml", text, -1, NULL));
    ck_assert(knowledge_add(knowledge, ".", NULL));
    ck_assert(!knowledge->mistakes->len || knowledge->rules->len == shipped);
    return g_strdup(knowledge->mistakes->str);
}

START_TEST(mistake_is_named_with_its_line_and_column)
{
    g_autofree char *found = mistakes_in(mistakes[_i].text);
    ASSERT_HAS(found, mistakes[_i].message);
}
END_TEST

START_TEST(all_mistakes_come_at_once)
{
    g_autofree char *found =
        mistakes_in("problem: x\nwhen: rnak > secnds\ntitel: a\nsummary: a {b} {c}\n"
                    "advice: d\nrefines: [x, y]\nthreshold: 2\n");
    g_auto(GStrv) lines = g_strsplit(g_strchomp(found), "\n", -1);
    ck_assert_uint_eq(g_strv_length(lines), 8);
    for (char **line = lines; *line; line++)
        ck_assert(g_regex_match_simple("^\\./rule.yaml:\\d+:\\d+: ", *line, 0, 0));
}
END_TEST

/* A shipped file with a few bytes changed is taken or refused, and the other rules still work. */
START_TEST(damaged_rule_harms_no_other)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    g_autofree char *text = NULL;
    size_t size = 0;
    ck_assert(g_file_get_contents(APA_SOURCE "/kb/problems/wrong_order.yaml", &text, &size, NULL));
    for (int changes = 0; changes < 2; changes++)
        text[g_rand_int_range(random, 0, (int)size)] =
            "{}[]:'\"\n -,x\xff"[g_rand_int_range(random, 0, 13)];
    json_auto_t *report = judge_with(text);
    ASSERT_NEAR(number_at(report, "findings.0.lost_s"), 4, 1e-6);
}
END_TEST

TEST_CASE(unit, knowledge)
{
    ADD_FOR_EACH(cases, users_rule_claims_its_time_first_however_it_is_saved, spellings);
    ADD_FOR_EACH(cases, later_file_changes_only_what_it_says, amendments);
    ADD_FOR_EACH(cases, rule_that_fails_stops_no_other, runaways);
    ADD_FOR_EACH(cases, mistake_is_named_with_its_line_and_column, mistakes);
    tcase_add_test(cases, all_mistakes_come_at_once);
    tcase_add_loop_test(cases, damaged_rule_harms_no_other, 0, 60);
}
