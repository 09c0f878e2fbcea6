#include "tests/support/command.h"

#include "kb/engine/knowledge.h"
#include "user/clock.h"
#include "user/job/procfs.h"

#include <glib/gstdio.h>
#include <math.h>
#include <sys/wait.h>

void commands_prepare(void)
{
    g_setenv("APA_SITE_KB", "", TRUE);
    g_autofree char *bin = installed_path("bin");
    g_autofree char *path = g_strconcat(bin, ":", g_getenv("PATH"), ":/usr/sbin", NULL);
    g_setenv("PATH", path, TRUE);
    g_setenv("SOURCE", APA_SOURCE, TRUE);
    g_setenv("PROGRAMS", APA_SOURCE "/build/programs", TRUE);
    g_setenv("OMPI_ALLOW_RUN_AS_ROOT", "1", TRUE);
    g_setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1", TRUE);
    g_setenv("OMPI_MCA_rmaps_base_oversubscribe", "1", TRUE);
    g_setenv("OMP_NUM_THREADS", "1", TRUE);
    g_setenv("OPENBLAS_NUM_THREADS", "1", TRUE);
    /* Under `sudo make`, apa would otherwise run its jobs as the one who called sudo. */
    g_unsetenv("SUDO_UID");
}

static void set_status(Outcome *outcome, int status)
{
    outcome->status = status;
    outcome->code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

Outcome shell(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *line = g_strdup_vprintf(format, values);
    va_end(values);
    Outcome outcome = {0};
    int status = 0;
    uint64_t began = now_ns();
    if (!g_spawn_sync(NULL, (char *[]){"/bin/bash", "-c", line, NULL}, NULL, G_SPAWN_DEFAULT, NULL,
                      NULL, &outcome.out, &outcome.err, &status, NULL))
        g_error("cannot run bash");
    outcome.seconds = seconds_of(now_ns() - began);
    set_status(&outcome, status);
    return outcome;
}

void outcome_clear(Outcome *outcome)
{
    g_free(outcome->out);
    g_free(outcome->err);
}

GPid shell_start(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *command = g_strdup_vprintf(format, values);
    va_end(values);
    g_autofree char *line = g_strdup_printf("exec %s >out 2>err", command);
    GPid pid = 0;
    g_file_set_contents("out", "", 0, NULL);
    if (!g_spawn_async(NULL, (char *[]){"/bin/bash", "-c", line, NULL}, NULL,
                       G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &pid, NULL))
        g_error("cannot run bash");
    return pid;
}

Outcome shell_finish(GPid pid)
{
    Outcome outcome = {0};
    int status = 0;
    waitpid(pid, &status, 0);
    set_status(&outcome, status);
    if (!g_file_get_contents("out", &outcome.out, NULL, NULL) ||
        !g_file_get_contents("err", &outcome.err, NULL, NULL))
        g_error("the output of a command is gone");
    return outcome;
}

GArray *children_of(GPid pid)
{
    GArray *pids = proc_all();
    for (guint at = pids->len; at--;)
        if (proc_parent(g_array_index(pids, GPid, at)) != pid)
            g_array_remove_index(pids, at);
    return pids;
}

GPid child_named(GPid pid, const char *name)
{
    g_autoptr(GArray) children = children_of(pid);
    for (guint at = 0; at < children->len; at++) {
        g_autofree char *path = g_strdup_printf("/proc/%d/comm", g_array_index(children, GPid, at));
        g_autofree char *found = NULL;
        if (g_file_get_contents(path, &found, NULL, NULL) && g_str_has_prefix(found, name))
            return g_array_index(children, GPid, at);
    }
    return 0;
}

static char *scratch;

void scratch_enter(void)
{
    scratch = g_dir_make_tmp("apa-test-XXXXXX", NULL);
    if (!scratch || g_chmod(scratch, 0755) || g_chdir(scratch))
        g_error("cannot make a scratch folder");
}

void scratch_leave(void)
{
    g_autofree char *quoted = g_shell_quote(scratch);
    g_chdir("/");
    g_auto(Outcome) removed = shell("rm -rf %s", quoted);
    if (removed.code)
        g_warning("%s", removed.err);
    g_clear_pointer(&scratch, g_free);
}

json_t *json_in(const char *text)
{
    const char *start = strchr(text, '{');
    return start ? json_loads(start, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
}

json_t *report_of(const char *job_file)
{
    g_auto(Outcome) report = shell("apa report --format json %s", job_file);
    return report.code || *report.err ? NULL : json_in(report.out);
}

json_t *json_at(json_t *root, const char *path)
{
    g_auto(GStrv) steps = g_strsplit(path, ".", -1);
    for (char **step = steps; *step; step++)
        root = json_is_array(root) ? json_array_get(root, strtoul(*step, NULL, 10))
                                   : json_object_get(root, *step);
    return json_is_null(root) ? NULL : root;
}

double number_at(json_t *root, const char *path)
{
    json_t *value = json_at(root, path);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *text_at(json_t *root, const char *path)
{
    const char *text = json_string_value(json_at(root, path));
    return text ? text : "";
}
