#include "user/reader/client.h"

#include "aggregator/wire/channel.h"
#include "user/clock.h"

#include <sched.h>
#include <signal.h>
#include <sys/resource.h>

#define PATIENCE_S 60
#define MAX_RESTARTS 16

typedef struct {
    GBytes *request;
    ReplyHandler *handler;
    void *data;
} Question;

typedef struct {
    uint32_t object;
    int handle;
    const char *path;
} Opened;

struct Reader {
    const Wire__Vocabulary *vocabulary;
    Owner owner;
    int niceness;
    GPid pid;
    Channel *channel;
    GQueue questions;
    GArray *opened;
    guint watchdog;
    unsigned restarts;
    uint64_t earlier_cpu_ns, cpu_ns;
};

static void on_reply(const void *reply, void *data);
static gboolean on_silence(gpointer data);

static void send_open(Reader *reader, const Opened *opened)
{
    Reader__Request request = READER__REQUEST__INIT;
    request.object = opened->object;
    request.request_case = READER__REQUEST__REQUEST_OPEN;
    request.open = (char *)opened->path;
    if (reader->channel)
        channel_send(reader->channel, &request, opened->handle);
}

static bool start(Reader *reader, GError **error)
{
    g_autofree char *owner =
        g_strdup_printf("--read-as=%u:%u", reader->owner.uid, reader->owner.gid);
    int fd = channel_spawn((const char *[]){"/proc/self/exe", owner, NULL}, &reader->pid, error);
    if (fd < 0)
        return false;
    sched_setscheduler(reader->pid, SCHED_OTHER, &(struct sched_param){0});
    setpriority(PRIO_PROCESS, reader->pid, reader->niceness);
    reader->channel = channel_new(fd, &reader__reply__descriptor, on_reply, reader);
    Reader__Request first = READER__REQUEST__INIT;
    first.request_case = READER__REQUEST__REQUEST_VOCABULARY;
    first.vocabulary = (Wire__Vocabulary *)reader->vocabulary;
    channel_send(reader->channel, &first, -1);
    for (guint at = 0; at < reader->opened->len; at++)
        send_open(reader, &g_array_index(reader->opened, Opened, at));
    for (const GList *at = reader->questions.head; at; at = at->next) {
        GBytes *bytes = ((Question *)at->data)->request;
        Reader__Request *request =
            reader__request__unpack(NULL, g_bytes_get_size(bytes), g_bytes_get_data(bytes, NULL));
        channel_send(reader->channel, request, -1);
        message_free(request);
    }
    return true;
}

/* It is not waited for, since it may hang in a file system that has died. */
static void stop(Reader *reader)
{
    if (!reader->channel)
        return;
    reader->earlier_cpu_ns = reader_cpu_ns(reader);
    reader->cpu_ns = 0;
    kill(reader->pid, SIGKILL);
    g_clear_pointer(&reader->channel, channel_free);
}

static void set_watchdog(Reader *reader)
{
    g_clear_handle_id(&reader->watchdog, g_source_remove);
    if (reader->questions.length)
        reader->watchdog = reader->channel ? g_timeout_add_seconds(PATIENCE_S, on_silence, reader)
                                           : g_idle_add(on_silence, reader);
}

static void settle(Question *question, const Reader__Reply *reply)
{
    static const Reader__Reply empty = READER__REPLY__INIT;
    if (question && question->handler)
        question->handler(reply ? reply : &empty, question->data);
    if (question)
        g_bytes_unref(question->request);
    g_free(question);
}

static void on_reply(const void *reply, void *data)
{
    Reader *reader = data;
    Question *question = g_queue_pop_head(&reader->questions);
    if (!reply) {
        stop(reader);
        if (reader->restarts++ < MAX_RESTARTS)
            start(reader, NULL);
    }
    set_watchdog(reader);
    settle(question, reply);
}

static gboolean on_silence(gpointer data)
{
    ((Reader *)data)->watchdog = 0;
    on_reply(NULL, data);
    return G_SOURCE_REMOVE;
}

Reader *reader_new(const Wire__Vocabulary *vocabulary, Owner owner, int niceness, GError **error)
{
    Reader *reader = g_new(Reader, 1);
    *reader =
        (Reader){vocabulary, owner, niceness, .opened = g_array_new(FALSE, FALSE, sizeof(Opened))};
    if (!start(reader, error))
        g_clear_pointer(&reader, reader_free);
    return reader;
}

void reader_free(Reader *reader)
{
    stop(reader);
    while (reader->questions.length)
        settle(g_queue_pop_head(&reader->questions), NULL);
    g_clear_handle_id(&reader->watchdog, g_source_remove);
    g_array_unref(reader->opened);
    g_free(reader);
}

void reader_open(Reader *reader, uint32_t object, int handle, const char *path)
{
    Opened opened = {object, handle, path};
    g_array_append_val(reader->opened, opened);
    send_open(reader, &opened);
}

void reader_ask(Reader *reader, const Reader__Request *request, ReplyHandler *handler, void *data)
{
    Question question = {message_pack(request), handler, data};
    g_queue_push_tail(&reader->questions, g_memdup2(&question, sizeof question));
    if (reader->channel)
        channel_send(reader->channel, request, -1);
    if (!reader->watchdog)
        set_watchdog(reader);
}

void reader_ask_about(Reader *reader, Reader__Request__RequestCase what, GArray *codes,
                      ReplyHandler *handler, void *data)
{
    g_autofree Reader__Code **pointers = g_new(Reader__Code *, codes->len);
    for (guint at = 0; at < codes->len; at++)
        pointers[at] = &g_array_index(codes, Reader__Code, at);
    Reader__Codes list = {PROTOBUF_C_MESSAGE_INIT(&reader__codes__descriptor), codes->len,
                          pointers};
    Reader__Request request = READER__REQUEST__INIT;
    request.request_case = what;
    *(what == READER__REQUEST__REQUEST_PROBE ? &request.probe : &request.describe) = &list;
    reader_ask(reader, &request, handler, data);
}

bool reader_is_idle(const Reader *reader)
{
    return !reader->questions.length;
}

uint64_t reader_cpu_ns(Reader *reader)
{
    uint64_t ns = reader->channel ? process_cpu_ns(reader->pid) : 0;
    reader->cpu_ns = MAX(reader->cpu_ns, ns);
    return reader->earlier_cpu_ns + reader->cpu_ns;
}
