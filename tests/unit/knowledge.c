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

START_TEST(rule_of_a_shipped_id_replaces_it)
{
    json_auto_t *report =
        judge_with("problem: late_sender\nwhen: part = 'late_send'\nthreshold: 0.5\n" WORDS);
    ck_assert_ptr_null(json_at(report, "findings.0"));
}
END_TEST

static const char *const runaways[] = {
    "problem: bad\nwhen: abs(-9223372036854775807 - rank)\n" WORDS,
    "problem: bad\nwhen: 1\nsummary: a {zeroblob(1e9 * rank)}\nadvice: b\n",
    "problem: bad\nwhen: (SELECT count(*) FROM (WITH t AS (VALUES (1), (2), (3), (4), (5), (6), "
    "(7), (8), (9))"
    " SELECT 1 FROM t a, t b, t c, t d, t e, t f, t g, t h, t i, t j, t k))\n" WORDS,
};

START_TEST(rule_that_fails_stops_no_other)
{
    json_auto_t *report = judge_with(runaways[_i]);
    g_autofree char *gaps = json_dumps(json_at(report, "not_measured"), 0);
    ck_assert_str_eq(text_at(report, "findings.0.problem"), "late_sender");
    ASSERT_HAS(gaps, "bad failed");
}
END_TEST

static const struct {
    const char *text, *message;
} mistakes[] = {
    {RULE "treshold: 0.1\n", "rule.yaml:5:1: `treshold` is not one of: problem, when"},
    {RULE "threshold: 5%\n", "rule.yaml:5:12: expected a number from 0 to 1, not `5%`"},
    {RULE "when: 1\n", "rule.yaml:5:1: the key `when` stands twice"},
    {RULE "causes: [gremlins]\n", "rule.yaml:5:10: no file defines the cause `gremlins`"},
    {RULE "tests: [{facts: {call: MPI_Send}, matches: true}]\n", "rule.yaml:5:9: this test fails"},
    {RULE "tests: [{facts: {cal: x}, matches: true}]\n", "`cal` is not one of"},
    {RULE "---\n" RULE, "rule.yaml:5:1: a second document"},
    {"problem: x\n" WORDS, "rule.yaml:1:1: the key `when` is missing"},
    {"problem: x y\nwhen: 1\n" WORDS, "rule.yaml:1:10: an ID is"},
    {"problem: x\nwhen: latency > 1\n" WORDS, "rule.yaml:2:7: in `when`: no such column: latency"},
    {"problem: x\nwhen: 1); DROP TABLE job; --\n" WORDS, "no semicolon"},
    {"problem: x\nwhen: (WITH RECURSIVE t AS (SELECT 1 UNION ALL SELECT 1 FROM t) SELECT count(*) "
     "FROM t)\n" WORDS,
     "not authorized"},
    {"problem: x\nwhen: 1\nsummary: a {b\nadvice: c {d}\n",
     "rule.yaml:4:9: in {d}: no such column: d"},
    {"problem: &a [x]\nwhen: *a\n", "rule.yaml:2:7: aliases are not allowed"},
    {"problem: [[[[[[[[[[[[[[[[[[[[", "nested deeper than 16"},
    {"detection: {min_wait_s: -1}\n", "rule.yaml:1:25: expected a number"},
    {"- a list\n", "rule.yaml:1:1: expected the key `problem`"},
    {"problem:\n\tx", "rule.yaml:2:1:"},
};

START_TEST(mistake_is_named_with_its_line_and_column)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Knowledge) knowledge = knowledge_new_shipped(false, NULL);
    ck_assert(g_file_set_contents("rule.yaml", mistakes[_i].text, -1, NULL));
    ck_assert(!knowledge_add(knowledge, ".", &error));
    ASSERT_HAS(error->message, mistakes[_i].message);
}
END_TEST

START_TEST(two_files_may_not_share_an_id)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Knowledge) knowledge = knowledge_new_shipped(false, NULL);
    ck_assert(g_file_set_contents("a.yaml", RULE, -1, NULL) &&
              g_file_set_contents("b.yml", RULE, -1, NULL));
    ck_assert(!knowledge_add(knowledge, ".", &error));
    ASSERT_HAS(error->message, "b.yml:1:1: another file in this folder has the ID `slow_receive`");
}
END_TEST

START_TEST(no_problem_is_named_in_c)
{
    g_autoptr(Knowledge) knowledge = knowledge_new_shipped(false, NULL);
    ck_assert_uint_ge(knowledge->rules->len, 5);
    FOR_EACH (const Rule, rule, knowledge->rules)
        MUST("cd $SOURCE && grep -rw --include='*.[ch]' %s bpf kb aggregator user tools >&2; [ $? "
             "= 1 ]",
             rule->id);
}
END_TEST

TEST_CASE(unit, knowledge)
{
    ADD_FOR_EACH(cases, users_rule_claims_its_time_first_however_it_is_saved, spellings);
    tcase_add_test(cases, rule_of_a_shipped_id_replaces_it);
    ADD_FOR_EACH(cases, rule_that_fails_stops_no_other, runaways);
    ADD_FOR_EACH(cases, mistake_is_named_with_its_line_and_column, mistakes);
    tcase_add_test(cases, two_files_may_not_share_an_id);
    tcase_add_test(cases, no_problem_is_named_in_c);
}
