/* apa report: judges the facts in a job file, and prints the diagnosis. */
#include "tools/report/report.h"
#include "tools/apa/commands.h"

#include <errno.h>
#include <stdio.h>

int command_report(int argc, char **argv)
{
    g_auto(GStrv) folders = NULL;
    g_autofree char *format = NULL;
    gboolean details = FALSE;
    const GOptionEntry entries[] = {
        {"explain", 0, 0, G_OPTION_ARG_NONE, &details,
         "Show all findings with their evidence, the stages, the critical path and the search"},
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format, "text (the default) or json", "FORMAT"},
        {"kb", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &folders, "Add the rules in this folder", "DIR"},
        {0},
    };
    Syntax syntax = {"FILE", "Prints the diagnosis in a job file, also while the job runs.",
                     entries};
    int operands = parse_options(&syntax, argc, &argv);
    if (operands < 0)
        return EXIT_USAGE;
    if (operands != 1)
        return complain(EXIT_USAGE, "name one job file, as in `apa report job.apa`.");
    bool as_json = format && !g_ascii_strcasecmp(format, "json");
    if (format && !as_json && g_ascii_strcasecmp(format, "text"))
        return complain(EXIT_USAGE, "there is no format `%s`. Choose text or json.", format);

    g_autoptr(GError) error = NULL;
    g_autoptr(Knowledge) knowledge = knowledge_new_shipped(false, &error);
    g_autoptr(Summary) summary = summary_new();
    g_auto(JobInfo) info = {0};
    if (!knowledge || !add_knowledge(knowledge, folders, &error) ||
        !job_file_read(argv[0], &info, summary, &error))
        return complain(EXIT_FAILURE, "%s", error->message);
    warn_of_mistakes(knowledge);
    g_autoptr(Diagnosis) diagnosis = diagnose(&info, summary, knowledge);
    g_autofree char *report = as_json   ? report_json(diagnosis)
                              : details ? report_details(diagnosis)
                                        : report_text(diagnosis);
    if (fputs(report, stdout) < 0 || fflush(stdout))
        return complain(EXIT_FAILURE, "cannot write the report: %s.", g_strerror(errno));
    return EXIT_SUCCESS;
}
