/* apa: picks the command, and holds what all commands share. */
#include "tools/apa/commands.h"
#include "tools/report/report.h"

#include <locale.h>
#include <stdio.h>

static const struct {
    const char *name, *synopsis, *purpose;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"run", "[OPTIONS] -- COMMAND...", "run an MPI job and diagnose it", command_run},
    {"attach", "[OPTIONS] PID", "diagnose a job that is running", command_attach},
    {"report", "[OPTIONS] FILE", "print the diagnosis in a job file", command_report},
    {"kb", "ACTION [ARGUMENTS]", "check, test, list or explain rules", command_kb},
    {"doctor", "", "check what this machine allows", command_doctor},
};

void print_safely(FILE *stream, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    g_autofree char *safe = printable(text, true);
    (void)fputs(safe, stream);
}

int complain(int code, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *message = g_strdup_vprintf(format, values);
    va_end(values);
    print_safely(stderr, "apa: %s\n", message);
    return code;
}

int parse_options(const Syntax *syntax, int argc, char ***argv)
{
    g_autofree char *name = g_strconcat("apa ", (*argv)[0], NULL);
    g_autoptr(GOptionContext) context = g_option_context_new(syntax->operands);
    g_autoptr(GError) error = NULL;
    g_set_prgname(name);
    g_option_context_set_summary(context, syntax->summary);
    g_option_context_set_strict_posix(context, syntax->stops_at_operand);
    if (syntax->entries)
        g_option_context_add_main_entries(context, syntax->entries, NULL);
    if (syntax->more_entries)
        g_option_context_add_main_entries(context, syntax->more_entries, NULL);
    if (!g_option_context_parse(context, &argc, argv, &error))
        return complain(-1, "%s. See `%s --help`.", error->message, name);
    int skipped = argc > 1 && g_str_equal((*argv)[1], "--") ? 2 : 1;
    *argv += skipped;
    return argc - skipped;
}

bool add_knowledge(Knowledge *knowledge, char **folders, GError **error)
{
    g_autofree char *site = knowledge_site_folder();
    if (site && !knowledge_add(knowledge, site, error))
        return false;
    for (char **folder = folders; folder && *folder; folder++)
        if (!knowledge_add(knowledge, *folder, error))
            return false;
    return true;
}

void warn_of_mistakes(const Knowledge *knowledge)
{
    if (knowledge->mistakes->len)
        print_safely(stderr,
                     "%sapa: going on without the knowledge files that have these mistakes.\n",
                     knowledge->mistakes->str);
}

static int usage(FILE *stream, int code)
{
    (void)fputs("apa tells where an MPI job loses time, why, and what to do about it.\n\n", stream);
    for (size_t at = 0; at < G_N_ELEMENTS(commands); at++)
        (void)fprintf(stream, "  apa %-6s %-24s %s\n", commands[at].name, commands[at].synopsis,
                      commands[at].purpose);
    (void)fputs("  apa --version\n\n"
                "For example: sudo apa run -- mpiexec -n 2 ./program\n"
                "`apa COMMAND --help` lists a command's options.\n",
                stream);
    return code;
}

int main(int argc, char **argv)
{
    (void)setlocale(LC_CTYPE, "");
    if (argc < 2)
        return usage(stderr, EXIT_USAGE);
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1]))
        return usage(stdout, 0);
    if (g_str_equal(argv[1], "--version"))
        return puts("apa " APA_VERSION) < 0;
    for (size_t at = 0; at < G_N_ELEMENTS(commands); at++)
        if (g_str_equal(argv[1], commands[at].name))
            return commands[at].run(argc - 1, argv + 1);
    return complain(EXIT_USAGE, "there is no command `%s`. See `apa --help`.", argv[1]);
}
