/* apa-agent: measures one job for the aggregator that started it, and ends when that hangs up. */
#include "aggregator/wire/channel.h"
#include "user/agent.h"
#include "user/reader/serve.h"

#include <malloc.h>
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

#define LONGEST_BUSY_US 5000000

typedef struct {
    Channel *channel;
    Agent *agent;
    Wire__Start *start;
    bool stopped, hung_up;
} Session;

static bool send_up(GBytes *summary, bool last, void *data)
{
    Session *session = data;
    if (!last && channel_is_backed_up(session->channel))
        return false;
    Wire__Report report = WIRE__REPORT__INIT;
    report.report_case = WIRE__REPORT__REPORT_SUMMARY;
    report.summary.data = (uint8_t *)g_bytes_get_data(summary, &report.summary.len);
    report.last = last;
    channel_send(session->channel, &report, -1);
    return true;
}

static void on_order(const void *message, void *data)
{
    Session *session = data;
    const Wire__Order *order = message;
    if (order && order->order_case == WIRE__ORDER__ORDER_START && !session->start) {
        session->start = message_copy(order->start);
    } else if (order && order->order_case == WIRE__ORDER__ORDER_MEASURE) {
        if (session->agent && !session->stopped)
            agent_measure(session->agent, order->measure);
    } else {
        session->stopped = true;
        session->hung_up = !order;
    }
}

/* A probe that has turned hot must be gone within a millisecond, even where ranks fill every CPU.
 */
static void claim_resources(void)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    setrlimit(RLIMIT_RTTIME, &(struct rlimit){LONGEST_BUSY_US, LONGEST_BUSY_US});
    if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1}))
        setpriority(PRIO_PROCESS, 0, PRIO_MIN);
}

static void start(Session *session)
{
    g_autoptr(GError) error = NULL;
    Wire__Report report = WIRE__REPORT__INIT;
    claim_resources();
    session->agent = agent_new(session->start, send_up, session, &error);
    report.report_case = error ? WIRE__REPORT__REPORT_FAILURE : WIRE__REPORT__REPORT_READY;
    report.failure = error ? error->message : NULL;
    channel_send(session->channel, &report, -1);
}

static void serve(void)
{
    Session session = {0};
    session.channel = channel_new(CHANNEL_CHILD_FD, &wire__order__descriptor, on_order, &session);
    while (!session.start && !session.stopped)
        g_main_context_iteration(NULL, TRUE);
    if (!session.stopped)
        start(&session);
    while (session.agent && !session.stopped)
        g_main_context_iteration(NULL, TRUE);
    if (session.agent && !session.hung_up)
        agent_finish(session.agent);
    while (channel_is_backed_up(session.channel) && !session.hung_up)
        g_main_context_iteration(NULL, TRUE);
    g_clear_pointer(&session.agent, agent_free);
    g_clear_pointer(&session.start, message_free);
    channel_free(session.channel);
}

int main(int argc, char **argv)
{
    static const char option[] = "--read-as=";
    struct stat status;
    if (argc == 2 && g_str_equal(argv[1], "--version"))
        return puts("apa-agent " APA_VERSION) < 0;
    if (argc > 2 || (argc == 2 && !g_str_has_prefix(argv[1], option)) ||
        fstat(CHANNEL_CHILD_FD, &status) || !S_ISSOCK(status.st_mode)) {
        g_printerr("apa-agent is started by `apa run` and `apa attach`. See `apa --help`.\n");
        return argc == 2 && g_str_equal(argv[1], "--help") ? 0 : 2;
    }
    /* Tables are large and short-lived; this way their memory goes back to the node. */
    mallopt(M_MMAP_THRESHOLD, 128 << 10);
    if (argc == 1) {
        serve();
        return 0;
    }
    char *rest = NULL;
    Owner owner = {strtoul(argv[1] + strlen(option), &rest, 10)};
    owner.gid = strtoul(rest + !!*rest, NULL, 10);
    g_autoptr(GError) error = NULL;
    if (!reader_serve(owner, &error))
        g_printerr("apa-agent: %s\n", error->message);
    return error != NULL;
}
