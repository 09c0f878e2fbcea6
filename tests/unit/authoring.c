/* The commands of `apa kb`, and the schema and the manual that go with them. */
#include "tests/support/suites.h"

#include "kb/engine/knowledge.h"

#define RULE "printf 'problem: mine\\nwhen: rank = 1\\nsummary: a\\nadvice: b\\n%s' "

static const struct {
    const char *command;
    int code;
    const char *says;
} commands[] = {
    {"apa kb test", 0, "tests passed"},
    {"apa kb test $SOURCE/kb", 0, "tests passed"},
    {"apa kb check $SOURCE/kb/problems/*.yaml", 0, "files checked"},
    {RULE "'tests: [{facts: {rank: 0}, matches: true}]' >a.yaml; apa kb check .", 0,
     "1 file checked"},
    {RULE "'tests: [{facts: {rank: 0}, matches: true}]' >a.yaml; apa kb test .", 1,
     "./a.yaml:5:9: this test fails: `when` is not true"},
    {RULE "'tests: [{facts: {rank: 1}, matches: true, says: c}]' >a.yaml; apa kb test a.yaml", 1,
     "`c` is not in: a b"},
    {RULE "'' | tee a.yaml >b.yaml; apa kb check a.yaml b.yaml", 1, "b.yaml:1:10: duplicate ID"},
    {"apa kb check .", 1, "no *.yaml file in ."},
    {"apa kb check missing", 1, "no knowledge at missing"},
    {RULE "'' >a.yaml; apa kb list --kb . | head -1", 0, "mine"},
    {"echo '{problem: polling, enabled: false}' >a.yaml; APA_SITE_KB=. apa kb list | grep polling",
     0, " off "},
    {"mkdir site own; echo '{problem: polling, threshold: 0.3}' >site/a.yaml; echo '{problem: "
     "polling, threshold: 0.4}' >own/a.yaml; APA_SITE_KB=site apa kb explain polling --kb own",
     0, "40%"},
    {"apa kb explain wrong_order", 0, "refines      late_sender"},
    {"apa kb explain late_sendr", 1, "did you mean `late_sender`?"},
    {"apa kb fields", 0, "overtaken_share"},
    {"apa kb schema", 0, "\"refined_by\""},
    {"apa kb lsit", 2, "did you mean `list`?"},
    {"apa kb", 2, "apa kb check"},
};

START_TEST(command_answers)
{
    g_auto(Outcome) outcome = shell("%s", commands[_i].command);
    ASSERT_HAS(outcome.code ? outcome.err : outcome.out, commands[_i].says);
    ASSERT_LACKS(outcome.out, "(null)");
    ASSERT_LACKS(outcome.err, "Sanitizer");
    ck_assert_int_eq(outcome.code, commands[_i].code);
}
END_TEST

static void assert_keys(json_t *properties, const char *keys)
{
    g_auto(GStrv) names = g_strsplit(keys, " ", -1);
    ck_assert_uint_eq(json_object_size(properties), g_strv_length(names));
    for (char **name = names; *name; name++) {
        ck_assert_ptr_nonnull(
            json_object_get(properties, g_strchomp(g_strdelimit(*name, "?", ' '))));
        MUST("grep -qF '`%s`' $SOURCE/docs/knowledge.md", *name);
    }
}

START_TEST(schema_and_manual_have_every_key)
{
    json_auto_t *schema = json_load_file(APA_SOURCE "/kb/schema.json", 0, NULL);
    assert_keys(json_at(schema, "definitions.problem.properties"), problem_keys);
    assert_keys(json_at(schema, "definitions.cause.properties"), cause_keys);
    json_t *roles = json_at(schema, "definitions.api.properties.calls.items.properties.role.enum");
    ck_assert_uint_eq(json_array_size(roles), ROLES);
    for (Role role = 0; role < ROLES; role++)
        ck_assert_str_eq(json_string_value(json_array_get(roles, role)), role_names[role]);
}
END_TEST

START_TEST(shipped_rules_are_in_the_manual_and_not_in_c)
{
    g_autoptr(Knowledge) knowledge = knowledge_new_shipped(true, NULL);
    ck_assert_str_eq(knowledge->mistakes->str, "");
    ck_assert_uint_ge(knowledge->rules->len, 18);
    FOR_EACH (const Rule, rule, knowledge->rules) {
        MUST("cd $SOURCE && grep -rw --include='*.[ch]' %s bpf kb aggregator user tools >&2; [ $? "
             "= 1 ]",
             rule->id);
        MUST("grep -qF '`%s`' $SOURCE/docs/report.md", rule->id);
    }
}
END_TEST

TEST_CASE(unit, authoring)
{
    ADD_FOR_EACH(cases, command_answers, commands);
    tcase_add_test(cases, schema_and_manual_have_every_key);
    tcase_add_test(cases, shipped_rules_are_in_the_manual_and_not_in_c);
}
