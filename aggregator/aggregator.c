#include "aggregator/aggregator.h"

/* Once the summaries are this large, and as large as their last total, a new total replaces them.
 */
#define LEAST_APPENDED_BYTES (256 << 10)

Aggregator *aggregator_new(const char *path, GError **error)
{
    JobFile *file = path ? job_file_create(path, error) : NULL;
    if (path && !file)
        return NULL;
    Aggregator *aggregator = g_new(Aggregator, 1);
    *aggregator = (Aggregator){{.exit_code = NO_EXIT_CODE}, summary_new(), file};
    return aggregator;
}

void aggregator_free(Aggregator *aggregator)
{
    g_clear_pointer(&aggregator->file, job_file_close);
    summary_free(aggregator->total);
    job_info_clear(&aggregator->info);
    g_clear_error(&aggregator->error);
    g_free(aggregator);
}

static void write_summary(Aggregator *aggregator, GBytes *summary, bool is_total)
{
    GError **error = &aggregator->error;
    if (!aggregator->file)
        return;
    g_clear_error(error);
    aggregator->appended = is_total ? 0 : aggregator->appended + g_bytes_get_size(summary);
    if (is_total)
        aggregator->total_bytes = g_bytes_get_size(summary);
    aggregator->is_saved =
        job_file_write(aggregator->file, &aggregator->info, summary, is_total, error) &&
        ((!aggregator->has_ranks && job_file_would_replace(aggregator->file)) ||
         job_file_publish(aggregator->file, error));
}

void aggregator_save(Aggregator *aggregator)
{
    g_autoptr(GBytes) total = summary_pack(aggregator->total);
    write_summary(aggregator, total, true);
}

static bool has_ranks(const Summary *summary)
{
    FOR_EACH_VALUE (const Tally, tally, summary->tallies)
        if (tally->kind == KIND(RANK))
            return true;
    return false;
}

void aggregator_receive(Aggregator *aggregator, const void *summary, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = g_bytes_new_static(summary, size);
    if (!summary_merge(aggregator->total, summary, size, &error)) {
        summary_add_gap(aggregator->total, "part of the run", "%s", error->message);
        aggregator->is_saved = false;
    }
    aggregator->has_ranks = aggregator->has_ranks || has_ranks(aggregator->total);
    if (aggregator->is_saved &&
        aggregator->appended < MAX(LEAST_APPENDED_BYTES, aggregator->total_bytes))
        write_summary(aggregator, bytes, false);
    else
        aggregator_save(aggregator);
}
