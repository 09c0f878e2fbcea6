#include "user/job/procfs.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static char *proc_read(pid_t pid, const char *name, size_t *size)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *text = NULL;
    return g_file_get_contents(path, &text, size, NULL) ? text : g_strdup("");
}

/* A line is "START-END rwxp OFFSET DEVICE INODE PATH". */
void proc_visit_code(pid_t pid, CodeVisitor *visit, void *data)
{
    g_autofree char *text = proc_read(pid, "maps", NULL);
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;) {
        MappedCode code = {.start = strtoull(line, &line, 16)};
        code.size = strtoull(line + 1, &line, 16) - code.start;
        if (line[3] != 'x')
            continue;
        code.offset = strtoull(line + 5, &line, 16);
        code.path = line + strcspn(line, "/[");
        visit(&code, data);
    }
}

int proc_code_handle(pid_t pid, const MappedCode *code)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
                                            code->start, code->start + code->size);
    return open(path, O_PATH | O_CLOEXEC);
}

GArray *proc_all(void)
{
    GArray *pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_autoptr(GDir) folder = g_dir_open("/proc", 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        pid_t pid = (pid_t)strtol(name, NULL, 10);
        if (pid)
            g_array_append_val(pids, pid);
    }
    return pids;
}

static long status_number(const char *status, const char *label)
{
    const char *line = strstr(status, label);
    return line ? strtol(line + strlen(label), NULL, 10) : -1;
}

pid_t proc_parent(pid_t pid)
{
    g_autofree char *status = proc_read(pid, "status", NULL);
    return (pid_t)MAX(0, status_number(status, "\nPPid:"));
}

bool proc_owner(pid_t pid, Owner *owner)
{
    g_autofree char *status = proc_read(pid, "status", NULL);
    *owner = (Owner){status_number(status, "\nUid:"), status_number(status, "\nGid:")};
    return owner->uid != (uid_t)-1;
}

GStrv proc_environment(pid_t pid)
{
    size_t size = 0;
    g_autofree char *text = proc_read(pid, "environ", &size);
    g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
    for (size_t at = 0; at < size; at += strlen(text + at) + 1)
        g_strv_builder_add(variables, text + at);
    return g_strv_builder_end(variables);
}

int proc_pidfd(pid_t pid)
{
    return (int)syscall(SYS_pidfd_open, pid, 0);
}
