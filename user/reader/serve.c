#include "user/reader/serve.h"

#include "aggregator/wire/channel.h"
#include "user/reader/answer.h"
#include "user/reader/names.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#define MAX_HEAP_BYTES (4ULL << 30)

typedef struct {
    Api *api;
    Shelf *shelf;
    Channel *channel;
    bool done;
} Server;

static void on_request(const void *message, void *data)
{
    Server *server = data;
    const Reader__Request *request = message;
    if (!request) {
        server->done = true;
    } else if (!server->shelf) {
        server->api = api_of_vocabulary(request->vocabulary, NULL);
        server->shelf = server->api ? shelf_new(server->api, request->vocabulary->phase) : NULL;
        server->done = !server->shelf;
    } else if (request->request_case == READER__REQUEST__REQUEST_OPEN) {
        shelf_add(server->shelf, request->object, channel_take_fd(server->channel), request->open);
    } else {
        g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);
        Reader__Reply reply = answer(server->shelf, request, memory);
        channel_send(server->channel, &reply, -1);
    }
}

static void confine(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_NPROC, &(struct rlimit){0, 0});
#ifndef __SANITIZE_ADDRESS__ /* its shadow memory counts as data */
    setrlimit(RLIMIT_DATA, &(struct rlimit){MAX_HEAP_BYTES, MAX_HEAP_BYTES});
#endif
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    g_unsetenv("DEBUGINFOD_URLS");
}

bool reader_serve(Owner owner, GError **error)
{
    if (!owner_become(owner, error))
        return false;
    confine();
    Server server = {0};
    server.channel =
        channel_new(CHANNEL_CHILD_FD, &reader__request__descriptor, on_request, &server);
    while (!server.done)
        g_main_context_iteration(NULL, TRUE);
    channel_free(server.channel);
    g_clear_pointer(&server.shelf, shelf_free);
    g_clear_pointer(&server.api, api_free);
    return true;
}
