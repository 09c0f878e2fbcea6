#include "tools/apa/watch.h"

#include "aggregator/guide.h"
#include "tools/apa/commands.h"
#include "tools/report/report.h"
#include "user/clock.h"
#include "user/owner.h"

#include <pwd.h>
#include <stdio.h>
#include <sys/wait.h>

#define DEFAULT_BUDGET_PERCENT 0.5
#define LEAST_BUDGET_PERCENT 0.05
#define MOST_BUDGET_PERCENT 20
#define MOST_STACKS 1000
#define AGENT_PATIENCE_S 30
#define LONGEST_FUNCTION_NAME 1000
#define SEARCH_SHARE 0.03 /* of the budget */

struct Watch {
    const WatchOptions *options;
    Knowledge *knowledge;
    Aggregator *aggregator;
    Guide *guide;
    char *path;
    GPid agent;
    Channel *channel;
    uint64_t began_ns;
    bool ready, finished, ended;
    char *failure;
};

void watch_options_init(WatchOptions *options)
{
    *options =
        (WatchOptions){.budget_percent = DEFAULT_BUDGET_PERCENT,
                       .entries = {
                           {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options->output,
                            "The job file (default: apa-DATE-TIME-PID.apa)", "FILE"},
                           {"kb", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->folders,
                            "Add the rules in this folder", "DIR"},
                           {"budget", 0, 0, G_OPTION_ARG_DOUBLE, &options->budget_percent,
                            "How much apa may slow the job, in percent (default: 0.5)", "PCT"},
                           {"phase", 0, 0, G_OPTION_ARG_FILENAME, &options->phase,
                            "Take each call of this function as one iteration", "FUNCTION"},
                           {"stacks", 0, 0, G_OPTION_ARG_INT, &options->stacks,
                            "Copy this many stacks, to check the unwinder (costs more)", "COUNT"},
                       }};
}

void watch_options_clear(WatchOptions *options)
{
    g_free(options->output);
    g_free(options->phase);
    g_strfreev(options->folders);
}

static void send_requests(const Wire__Requests *requests, void *data)
{
    Wire__Order order = WIRE__ORDER__INIT;
    order.order_case = WIRE__ORDER__ORDER_MEASURE;
    order.measure = (Wire__Requests *)requests;
    channel_send(((Watch *)data)->channel, &order, -1);
}

/* Packed summaries merge when they are joined, so the search's steps cost no write of their own. */
static void take_summary(Watch *watch, ProtobufCBinaryData summary)
{
    JobInfo *info = &watch->aggregator->info;
    if (!watch->ended)
        info->wall_s = seconds_of(now_ns() - watch->began_ns);
    g_autoptr(GBytes) steps =
        watch->ended ? NULL : guide_receive(watch->guide, summary.data, summary.len, info->wall_s);
    g_autoptr(GByteArray) joined =
        g_byte_array_append(g_byte_array_new(), summary.data, summary.len);
    if (steps)
        g_byte_array_append(joined, g_bytes_get_data(steps, NULL), g_bytes_get_size(steps));
    aggregator_receive(watch->aggregator, joined->data, joined->len);
}

static void on_report(const void *message, void *data)
{
    Watch *watch = data;
    const Wire__Report *report = message;
    if (!report) {
        g_clear_pointer(&watch->channel, channel_free);
    } else if (report->report_case == WIRE__REPORT__REPORT_SUMMARY) {
        take_summary(watch, report->summary);
        watch->finished = report->last;
    } else if (report->report_case == WIRE__REPORT__REPORT_FAILURE) {
        watch->failure = g_strdup(report->failure);
    } else {
        watch->ready = true;
        watch->began_ns = now_ns();
        watch->aggregator->info.start_unix_s = (double)g_get_real_time() / G_USEC_PER_SEC;
    }
}

static bool sudo_number(const char *name, unsigned *value)
{
    guint64 number = 0;
    bool found = g_getenv(name) &&
                 g_ascii_string_to_unsigned(g_getenv(name), 10, 0, UINT32_MAX - 1, &number, NULL);
    *value = number;
    return found;
}

/* Under sudo, the job and its files are the caller's, and so is what sudo changed around them. */
static bool become_caller(GError **error)
{
    Owner caller;
    if (geteuid() || !sudo_number("SUDO_UID", &caller.uid) ||
        !sudo_number("SUDO_GID", &caller.gid) || !caller.uid)
        return true;
    const struct passwd *account = getpwuid(caller.uid);
    if (account) {
        g_setenv("HOME", account->pw_dir, TRUE);
        g_setenv("USER", account->pw_name, TRUE);
        g_setenv("LOGNAME", account->pw_name, TRUE);
    }
    return owner_become(caller, error);
}

static char *default_path(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S");
    return g_strdup_printf("apa-%s-%d.apa", time, getpid());
}

static bool check_options(const WatchOptions *options, GError **error)
{
    if (!(options->budget_percent >= LEAST_BUDGET_PERCENT &&
          options->budget_percent <= MOST_BUDGET_PERCENT))
        return FAIL(error, "--budget is a percentage from %g to %d.", LEAST_BUDGET_PERCENT,
                    MOST_BUDGET_PERCENT);
    if (options->stacks < 0 || options->stacks > MOST_STACKS)
        return FAIL(error, "--stacks is a number from 0 to %d.", MOST_STACKS);
    if (options->phase && (!*options->phase || strlen(options->phase) > LONGEST_FUNCTION_NAME))
        return FAIL(error, "--phase needs the name of one of the program's functions.");
    if (options->output && !*options->output)
        return FAIL(error, "-o needs the name of a file.");
    return geteuid() == 0 ||
           FAIL(error, "measuring a job needs root's privilege, to load BPF programs. "
                       "Put sudo before apa; the job still runs as you.");
}

static bool spawn_agent(Watch *watch, GError **error)
{
    g_autofree char *program = installed_path("bin/apa-agent");
    int fd = channel_spawn((const char *[]){program, NULL}, &watch->agent, error);
    if (fd < 0)
        g_prefix_error(error, "apa-agent must be installed beside apa: ");
    else
        watch->channel = channel_new(fd, &wire__report__descriptor, on_report, watch);
    return fd >= 0;
}

Watch *watch_new(const WatchOptions *options, bool keeps_file, GError **error)
{
    g_autoptr(Watch) watch = g_new0(Watch, 1);
    watch->options = options;
    if (keeps_file)
        watch->path = options->output ? g_strdup(options->output) : default_path();
    if (!check_options(options, error) || !spawn_agent(watch, error) ||
        !(watch->knowledge = knowledge_new_shipped(false, error)) || !become_caller(error) ||
        !add_knowledge(watch->knowledge, options->folders, error) ||
        !(watch->aggregator = aggregator_new(watch->path, error)))
        return NULL;
    warn_of_mistakes(watch->knowledge);
    watch->guide = guide_new(watch->knowledge, SEARCH_SHARE * options->budget_percent / 100,
                             send_requests, watch);
    return g_steal_pointer(&watch);
}

static void send_order(Watch *watch, const Wire__Order *order, const bool *answered)
{
    if (watch->channel)
        channel_send(watch->channel, order, -1);
    bool late = false;
    guint deadline = g_timeout_add_seconds(AGENT_PATIENCE_S, raise_flag, &late);
    while (watch->channel && !*answered && !watch->failure && !late)
        g_main_context_iteration(NULL, TRUE);
    g_source_remove(deadline);
    if (late)
        watch->agent = 0;
}

bool watch_start(Watch *watch, pid_t pid, bool running, GError **error)
{
    const Detection *detection = &watch->knowledge->detection;
    Wire__Start start = WIRE__START__INIT;
    start.pid = pid;
    start.running = running;
    start.budget = watch->options->budget_percent / 100;
    start.stacks = watch->options->stacks;
    start.min_wait_ns = (uint64_t)(detection->min_wait_s * NS_PER_S);
    start.phase_share = detection->phase_share;
    start.merge_gap_ns = (uint64_t)(detection->merge_gap_s * NS_PER_S);
    start.slice_ns = (uint64_t)(detection->slice_s * NS_PER_S);
    const GPtrArray *texts = watch->knowledge->interface_texts;
    g_autofree ProtobufCBinaryData *interfaces = g_new(ProtobufCBinaryData, texts->len);
    FOR_EACH (GBytes, text, texts)
        interfaces[text_at].data = (uint8_t *)g_bytes_get_data(text, &interfaces[text_at].len);
    Wire__Vocabulary vocabulary = {PROTOBUF_C_MESSAGE_INIT(&wire__vocabulary__descriptor),
                                   texts->len, interfaces, watch->options->phase};
    start.vocabulary = &vocabulary;
    Wire__Order order = WIRE__ORDER__INIT;
    order.order_case = WIRE__ORDER__ORDER_START;
    order.start = &start;
    const char *batch_id = running ? NULL : g_getenv("SLURM_JOB_ID");
    watch->aggregator->info.id = batch_id ? g_strdup(batch_id) : g_strdup_printf("%d", pid);
    send_order(watch, &order, &watch->ready);
    return watch->ready ||
           FAIL(error, "%s",
                watch->failure ? watch->failure : "apa-agent did not start. See `apa doctor`.");
}

void watch_begin(Watch *watch, const char *command)
{
    watch->aggregator->info.command = g_strdup(command);
    aggregator_save(watch->aggregator);
}

const Summary *watch_end(Watch *watch, int exit_code)
{
    Aggregator *aggregator = watch->aggregator;
    aggregator->info.wall_s = seconds_of(now_ns() - watch->began_ns);
    aggregator->info.exit_code = exit_code;
    watch->ended = true;
    Wire__Order order = WIRE__ORDER__INIT;
    order.order_case = WIRE__ORDER__ORDER_STOP;
    order.stop = true;
    send_order(watch, &order, &watch->finished);
    aggregator->info.complete = watch->finished;
    if (!watch->finished)
        summary_add_gap(aggregator->total, "the end of the job", "apa's agent stopped before it");
    aggregator_save(aggregator);
    return aggregator->total;
}

bool watch_print(Watch *watch)
{
    const Aggregator *aggregator = watch->aggregator;
    g_autoptr(Diagnosis) diagnosis =
        diagnose(&aggregator->info, aggregator->total, watch->knowledge);
    g_autofree char *report = report_text(diagnosis);
    g_autofree char *path = printable(watch->path, false);
    (void)fprintf(stderr, "\n%s", report);
    if (aggregator->error)
        complain(0, "%s", aggregator->error->message);
    else if (job_file_would_replace(aggregator->file))
        (void)fprintf(stderr, "The earlier job file %s is kept.\n", path);
    else
        (void)fprintf(stderr, "Job file: %s\n", path);
    return !aggregator->error;
}

/* When the agent has ended, so has the last probe. */
void watch_free(Watch *watch)
{
    g_clear_pointer(&watch->channel, channel_free);
    if (watch->agent)
        waitpid(watch->agent, NULL, 0);
    g_clear_pointer(&watch->aggregator, aggregator_free);
    g_clear_pointer(&watch->guide, guide_free);
    g_clear_pointer(&watch->knowledge, knowledge_free);
    g_free(watch->failure);
    g_free(watch->path);
    g_free(watch);
}
