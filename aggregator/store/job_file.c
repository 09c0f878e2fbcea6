#include "aggregator/store/job_file.h"

#include "kb/engine/facts.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>

#define APPLICATION_ID 1634754849 /* "apa!" */
#define READER_PATIENCE_MS 5000
#define WRITER_PATIENCE_MS 100

struct JobFile {
    char *path, *draft;
    sqlite3 *db;
};

static const char schema[] = "PRAGMA application_id = " G_STRINGIFY(
    APPLICATION_ID) ";"
                    "PRAGMA user_version = " G_STRINGIFY(
                        JOB_FILE_VERSION) ";"
                                          "CREATE TABLE job(id TEXT, command TEXT, start_unix_s "
                                          "REAL, wall_s REAL, exit_code INTEGER,"
                                          "                 complete INTEGER, summaries INTEGER, "
                                          "sha1 TEXT);"
                                          "CREATE TABLE summaries(body BLOB, sha1 TEXT);";

void job_info_clear(JobInfo *info)
{
    g_clear_pointer(&info->id, g_free);
    g_clear_pointer(&info->command, g_free);
}

static bool cannot_write(const JobFile *file, const char *cause, GError **error)
{
    return FAIL(error, "cannot write the job file %s: %s. Choose another place with -o FILE.",
                file->path, cause);
}

/* The kernel keeps what a killed process wrote, so only a power cut would call for syncing. */
static bool open_for_writing(JobFile *file, const char *path, const char *sql, GError **error)
{
    if (sqlite3_open_v2(path, &file->db, SQLITE_OPEN_READWRITE, NULL) ||
        sqlite3_busy_timeout(file->db, WRITER_PATIENCE_MS) ||
        sqlite3_exec(file->db, "PRAGMA synchronous = OFF", NULL, NULL, NULL) ||
        sqlite3_exec(file->db, sql, NULL, NULL, NULL))
        return cannot_write(file, sqlite3_errmsg(file->db), error);
    return true;
}

static bool start_draft(JobFile *file, GError **error)
{
    GStatBuf status;
    if (!g_stat(file->path, &status) && !S_ISREG(status.st_mode))
        return cannot_write(file, "it is not a regular file", error);
    if (g_access(file->path, W_OK) && errno != ENOENT)
        return cannot_write(file, g_strerror(errno), error);
    g_autofree char *draft = g_strconcat(file->path, ".XXXXXX", NULL);
    int fd = g_mkstemp_full(draft, O_RDWR | O_CLOEXEC, 0666);
    if (fd < 0)
        return cannot_write(file, g_strerror(errno), error);
    close(fd);
    file->draft = g_steal_pointer(&draft);
    return open_for_writing(file, file->draft, schema, error);
}

JobFile *job_file_create(const char *path, GError **error)
{
    JobFile *file = g_new0(JobFile, 1);
    /* An absolute path also keeps SQLite from reading ":memory:" or "file:" as more than a name. */
    g_autofree char *folder = g_get_current_dir();
    file->path = realpath(path, NULL);
    if (!file->path)
        file->path =
            g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(folder, path, NULL);
    if (!start_draft(file, error))
        g_clear_pointer(&file, job_file_close);
    return file;
}

bool job_file_would_replace(const JobFile *file)
{
    GStatBuf status;
    return file->draft && !g_stat(file->path, &status) && status.st_size > 0;
}

bool job_file_publish(JobFile *file, GError **error)
{
    if (!file->draft)
        return true;
    /* A journal that a killed run left behind would be played into the new file. */
    g_autofree char *journal = g_strconcat(file->path, "-journal", NULL);
    if (g_rename(file->draft, file->path))
        return cannot_write(file, g_strerror(errno), error);
    g_unlink(journal);
    g_clear_pointer(&file->draft, g_free);
    g_clear_pointer(&file->db, sqlite3_close);
    return open_for_writing(file, file->path, "", error);
}

static bool insert_summary(sqlite3 *db, GBytes *summary)
{
    g_autoptr(sqlite3_stmt) insert = NULL;
    g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, summary);
    return !sqlite3_prepare_v2(db, "INSERT INTO summaries VALUES (?, ?)", -1, &insert, NULL) &&
           !sqlite3_bind_blob64(insert, 1, g_bytes_get_data(summary, NULL),
                                g_bytes_get_size(summary), SQLITE_STATIC) &&
           !sqlite3_bind_text(insert, 2, digest, -1, SQLITE_STATIC) &&
           sqlite3_step(insert) == SQLITE_DONE;
}

/* SQLite notices damage to its own structure, but not to the values that it holds. */
static char *digest_of(const JobInfo *info)
{
    g_autofree char *text =
        g_strdup_printf("%s\n%s\n%a %a %d %d", info->id, info->command, info->start_unix_s,
                        info->wall_s, info->exit_code, info->complete);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA1, text, -1);
}

static bool describe_job(sqlite3 *db, const JobInfo *info)
{
    g_autoptr(sqlite3_stmt) replace = NULL;
    g_autofree char *digest = digest_of(info);
    if (sqlite3_prepare_v2(db,
                           "REPLACE INTO job(rowid, id, command, start_unix_s, wall_s, exit_code, "
                           "complete, sha1, summaries) "
                           "SELECT 1, ?, ?, ?, ?, nullif(?, -1), ?, ?, count(*) FROM summaries",
                           -1, &replace, NULL))
        return false;
    statement_bind(replace, "ssddiis", info->id, info->command, info->start_unix_s, info->wall_s,
                   info->exit_code, info->complete, digest);
    return sqlite3_step(replace) == SQLITE_DONE;
}

bool job_file_write(JobFile *file, const JobInfo *info, GBytes *summary, bool is_total,
                    GError **error)
{
    bool written = !sqlite3_exec(file->db, is_total ? "BEGIN; DELETE FROM summaries" : "BEGIN",
                                 NULL, NULL, NULL) &&
                   insert_summary(file->db, summary) && describe_job(file->db, info) &&
                   !sqlite3_exec(file->db, "COMMIT", NULL, NULL, NULL);
    if (written)
        return true;
    cannot_write(file, sqlite3_errmsg(file->db), error);
    sqlite3_exec(file->db, "ROLLBACK", NULL, NULL, NULL);
    return false;
}

void job_file_close(JobFile *file)
{
    sqlite3_close(file->db);
    if (file->draft)
        g_unlink(file->draft);
    g_free(file->draft);
    g_free(file->path);
    g_free(file);
}

static sqlite3_stmt *first_row(sqlite3 *db, const char *sql)
{
    g_autoptr(sqlite3_stmt) query = NULL;
    return !sqlite3_prepare_v2(db, sql, -1, &query, NULL) && sqlite3_step(query) == SQLITE_ROW
               ? g_steal_pointer(&query)
               : NULL;
}

static bool read_summaries(sqlite3 *db, int expected, Summary *total, GError **error)
{
    g_autoptr(sqlite3_stmt) row = first_row(db, "SELECT body, sha1 FROM summaries");
    int count = 0;
    for (; row && count < expected && (!count || sqlite3_step(row) == SQLITE_ROW); count++) {
        const void *body = sqlite3_column_blob(row, 0);
        size_t size = sqlite3_column_bytes(row, 0);
        g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA1, body, size);
        if (g_strcmp0(digest, (const char *)sqlite3_column_text(row, 1)) != 0)
            return FAIL(error, "summary %d does not match its checksum", count + 1);
        if (!summary_merge(total, body, size, error))
            return false;
    }
    return (count && count == expected) ||
           FAIL(error, "it holds %d of its %d summaries", count, expected);
}

static bool read_contents(sqlite3 *db, JobInfo *info, Summary *total, GError **error)
{
    g_autoptr(sqlite3_stmt) job =
        first_row(db, "SELECT coalesce(id, ''), coalesce(command, ''), start_unix_s, wall_s, "
                      "coalesce(exit_code, -1), complete, summaries, sha1 FROM job");
    if (!job)
        return FAIL(error, "%s", sqlite3_errcode(db) ? sqlite3_errmsg(db) : "it describes no job");
    *info = (JobInfo){g_strdup((const char *)sqlite3_column_text(job, 0)),
                      g_strdup((const char *)sqlite3_column_text(job, 1)),
                      sqlite3_column_double(job, 2),
                      sqlite3_column_double(job, 3),
                      sqlite3_column_int(job, 4),
                      sqlite3_column_int(job, 5)};
    g_autofree char *digest = digest_of(info);
    if (g_strcmp0(digest, (const char *)sqlite3_column_text(job, 7)) != 0)
        return FAIL(error, "the job's description does not match its checksum");
    return read_summaries(db, sqlite3_column_int(job, 6), total, error);
}

static bool is_damaged(const char *path, const char *cause, GError **error)
{
    return FAIL(error,
                "the job file %s is damaged: %s. Copy it again from where it was written, "
                "or run the job again.",
                path, cause);
}

static bool check_format(sqlite3 *db, const char *path, GError **error)
{
    g_autoptr(sqlite3_stmt) marks =
        first_row(db, "SELECT *, (SELECT count(*) FROM sqlite_schema WHERE type != 'table') "
                      "FROM pragma_application_id, pragma_user_version");
    int status = marks ? SQLITE_OK : sqlite3_errcode(db);
    if (status == SQLITE_BUSY)
        return FAIL(error, "%s is locked by another program. Try again.", path);
    if (status != SQLITE_OK && status != SQLITE_NOTADB)
        return is_damaged(path, sqlite3_errmsg(db), error);
    if (!marks || sqlite3_column_int(marks, 0) != APPLICATION_ID || sqlite3_column_int(marks, 2))
        return FAIL(error,
                    "%s is not a job file, or its start is damaged. Give the file that "
                    "`apa run` wrote.",
                    path);
    if (sqlite3_column_int(marks, 1) != JOB_FILE_VERSION)
        return FAIL(error,
                    "%s has format %d, and this apa reads format %d. Use the apa that wrote it.",
                    path, sqlite3_column_int(marks, 1), JOB_FILE_VERSION);
    return true;
}

bool job_file_read(const char *path, JobInfo *info, Summary *total, GError **error)
{
    g_autofree char *real = realpath(path, NULL);
    if (!real || g_access(real, R_OK))
        return FAIL(error, "cannot read %s: %s. Give the file that `apa run` wrote.", path,
                    g_strerror(errno));
    if (!g_file_test(real, G_FILE_TEST_IS_REGULAR))
        return FAIL(error, "%s is not a regular file. Give the file that `apa run` wrote.", path);
    /* Where it may, SQLite rolls back a write that a kill cut short. It writes nothing else. */
    g_autoptr(sqlite3) db = NULL;
    if (sqlite3_open_v2(real, &db, SQLITE_OPEN_READWRITE, NULL))
        return FAIL(error, "cannot open %s: %s", path, sqlite3_errmsg(db));
    sqlite3_busy_timeout(db, READER_PATIENCE_MS);
    sqlite3_exec(db, "PRAGMA trusted_schema = OFF; BEGIN", NULL, NULL, NULL);
    g_autoptr(GError) damage = NULL;
    return check_format(db, path, error) &&
           (read_contents(db, info, total, &damage) || is_damaged(path, damage->message, error));
}
