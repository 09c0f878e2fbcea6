/* apa kb: checks, tests, lists and explains knowledge. */
#include "tools/apa/commands.h"

#include "kb/engine/nearest.h"
#include "kb/engine/wording.h"
#include "tools/report/prose.h"

#define USAGE                                                                                      \
    "  apa kb check [PATH...]   find the mistakes in files, or in every *.yaml below folders\n"    \
    "  apa kb test [PATH...]    the same, and run their tests\n"                                   \
    "  apa kb list              list the rules, in the order in which they claim time\n"           \
    "  apa kb explain ID        show one rule\n"                                                   \
    "  apa kb fields            list the facts that rules can read\n"                              \
    "  apa kb schema            print a JSON Schema of the files, for an editor\n"                 \
    "With no PATH, `check` and `test` take the shipped files, the site's and those of --kb."

static int print_text(GString *text)
{
    return fputs(text->str, stdout) < 0 || fflush(stdout) ? complain(EXIT_FAILURE, "cannot write.")
                                                          : EXIT_SUCCESS;
}

/* With `paths`, what was loaded before them counts only as what they build on. */
static int verify(Knowledge *knowledge, char **paths, bool runs_tests)
{
    g_autoptr(GError) error = NULL;
    if (*paths)
        knowledge->files = knowledge->tests = 0;
    knowledge->runs_tests = runs_tests;
    if (*paths && !knowledge_add_together(knowledge, paths, &error))
        return complain(EXIT_FAILURE, "%s", error->message);
    if (knowledge->mistakes->len) {
        print_safely(stderr, "%s", knowledge->mistakes->str);
        return EXIT_FAILURE;
    }
    if (!knowledge->files)
        return complain(EXIT_FAILURE, "there is no *.yaml file in %s.", *paths);
    printf("%u file%s checked", knowledge->files, knowledge->files == 1 ? "" : "s");
    if (runs_tests)
        printf(", %u test%s passed", knowledge->tests, knowledge->tests == 1 ? "" : "s");
    return puts(".") < 0;
}

static int check(Knowledge *knowledge, char **paths)
{
    return verify(knowledge, paths, false);
}

static int test(Knowledge *knowledge, char **paths)
{
    return verify(knowledge, paths, true);
}

static int list(Knowledge *knowledge, char **operands)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (int causes = 0; causes < 2; causes++)
        FOR_EACH (const Rule, rule, knowledge->rules) {
            g_autofree char *threshold = words_percent(rule->threshold);
            g_autofree char *lead =
                g_strdup_printf("%-24s %-8s %5s  ", rule->id, causes ? "cause" : "problem",
                                !rule->enabled ? "off"
                                : causes       ? ""
                                               : threshold);
            if (rule->is_cause == causes)
                paragraph(out, lead, "%s", rule->title);
        }
    return print_text(out);
}

static void add_key(GString *out, const char *key, const char *value)
{
    g_autofree char *lead = g_strdup_printf("  %-12s ", key);
    if (value && *value)
        paragraph(out, lead, "%s", value);
}

static void add_phrases(GString *out, const char *key, const GPtrArray *phrases, const char *link)
{
    FOR_EACH (const Phrase, phrase, phrases) {
        g_autofree char *text = phrase->key
                                    ? g_strconcat(link, phrase->key, ": ", phrase->text, NULL)
                                    : g_strdup(phrase->text);
        add_key(out, phrase_at ? "" : key, text);
    }
}

static void add_relatives(GString *out, const Knowledge *knowledge, const Rule *rule)
{
    g_autoptr(GString) parents = g_string_new(NULL), children = g_string_new(NULL);
    g_autoptr(GString) causes = g_string_new(NULL);
    FOR_EACH (const Rule, other, knowledge->rules) {
        if (g_ptr_array_find(rule->parents, other, NULL))
            g_string_append_printf(parents, "%s ", other->id);
        if (g_ptr_array_find(other->parents, rule, NULL))
            g_string_append_printf(children, "%s ", other->id);
    }
    FOR_EACH (const Reference, cause, rule->causes)
        g_string_append_printf(causes, "%s ", cause->id);
    add_key(out, "refines", parents->str);
    add_key(out, "refined by", children->str);
    add_key(out, "causes", causes->str);
}

static int explain(Knowledge *knowledge, char **operands)
{
    g_autofree char *id = g_ascii_strdown(*operands, -1);
    const Rule *rule = knowledge_rule(knowledge, id);
    if (!rule)
        return complain(EXIT_FAILURE,
                        "there is no rule `%s`; did you mean `%s`? See `apa kb list`.", *operands,
                        knowledge_nearest(knowledge, id));
    g_autoptr(GString) out = g_string_new(NULL);
    g_autofree char *threshold = words_percent(rule->threshold);
    g_autofree char *measures = measures_in_words(rule->measures);
    paragraph(out, "", "%s: %s%s", rule->id, rule->title, rule->enabled ? "" : " (switched off)");
    if (rule->about)
        paragraph(out, "", "%s", rule->about);
    g_string_append_c(out, '\n');
    add_key(out, "when", rule->when);
    add_key(out, "suspect", rule->suspect);
    add_key(out, "measure", rule->is_cause ? NULL : measures);
    add_key(out, "threshold", rule->is_cause ? NULL : threshold);
    add_key(out, "lost_s", rule->lost_s);
    add_key(out, "gain", rule->gain);
    add_relatives(out, knowledge, rule);
    add_phrases(out, "summary", rule->summary, "When ");
    add_phrases(out, "advice", rule->advice, "When ");
    add_phrases(out, "evidence", rule->evidence, "");
    for (const Rule *version = rule; version; version = version->original)
        add_key(out, version->original ? "changed in" : "defined in", version->where);
    return print_text(out);
}

static int fields(Knowledge *knowledge, char **operands)
{
    static const char *const views[][2] = {
        {"losses",
         "one part of one rank's time at one call site. A problem's `when`, `suspect` and "
         "`lost_s` read a row."},
        {"finding", "what a problem's wording and `gain` read: its largest loss, and these."},
        {"delays", "one rank's extra time in one function. A cause's `when` reads a row."},
        {"cause", "what a cause's wording reads."},
        {"job", "one row, for any expression, as in (SELECT ranks FROM job)."},
    };
    g_autoptr(GString) out = g_string_new(NULL);
    g_auto(GStrv) of_losses = facts_fields(knowledge->trial, "losses");
    for (size_t at = 0; at < G_N_ELEMENTS(views); at++) {
        g_auto(GStrv) names = facts_fields(knowledge->trial, views[at][0]);
        paragraph(out, "", "%s: %s", views[at][0], views[at][1]);
        for (char **name = names; *name; name++) {
            g_autofree char *lead = g_strdup_printf("  %-16s ", *name);
            g_autofree char *meaning = facts_describe_field(*name);
            if (at != 1 || !g_strv_contains((const char *const *)of_losses, *name))
                paragraph(out, lead, "%s", meaning);
        }
        g_string_append_c(out, '\n');
    }
    g_autofree char *roles = g_strjoinv(", ", (char **)role_names);
    g_autofree char *parts = g_strjoinv(", ", (char **)part_names);
    paragraph(out, "", "A part is one of: %s.", parts);
    paragraph(out, "", "A role is one of: %s.", roles);
    g_string_append(out, "NULL means not measured.\n");
    return print_text(out);
}

static int schema(Knowledge *knowledge, char **operands)
{
    g_autofree char *path = installed_path("share/apa/kb/schema.json"), *text = NULL;
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(path, &text, NULL, &error))
        return complain(EXIT_FAILURE, "%s. Install apa again.", error->message);
    g_autoptr(GString) out = g_string_new(text);
    return print_text(out);
}

int command_kb(int argc, char **argv)
{
    static const char *const names[] = {"check",  "test",   "list", "explain",
                                        "fields", "schema", NULL};
    static const struct {
        int (*run)(Knowledge *knowledge, char **operands);
        int operands; /* -1 for any number */
    } actions[] = {{check, -1}, {test, -1}, {list, 0}, {explain, 1}, {fields, 0}, {schema, 0}};
    g_auto(GStrv) folders = NULL;
    const GOptionEntry entries[] = {
        {"kb", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &folders, "Add the rules in this folder", "DIR"},
        {0},
    };
    int operands = parse_options(&(Syntax){"ACTION [ARGUMENTS]", USAGE, entries}, argc, &argv);
    if (operands <= 0)
        return operands ? EXIT_USAGE : complain(EXIT_USAGE, "name an action:\n" USAGE);
    const char *nearest = nearest_name(argv[0], names);
    size_t at = 0;
    while (names[at] != nearest)
        at++;
    if (!g_str_equal(nearest, argv[0]))
        return complain(EXIT_USAGE, "there is no `apa kb %s`; did you mean `%s`?", argv[0],
                        nearest);
    if (actions[at].operands >= 0 && actions[at].operands != operands - 1)
        return complain(EXIT_USAGE, "`apa kb %s` takes %s.", nearest,
                        actions[at].operands ? "one ID" : "no arguments");
    g_autoptr(GError) error = NULL;
    g_autoptr(Knowledge) knowledge =
        knowledge_new_shipped(actions[at].run == test && operands == 1, &error);
    if (!knowledge || !add_knowledge(knowledge, folders, &error))
        return complain(EXIT_FAILURE, "%s", error->message);
    if (actions[at].operands >= 0)
        warn_of_mistakes(knowledge);
    return actions[at].run(knowledge, argv + 1);
}
