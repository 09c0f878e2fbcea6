#include "aggregator/wire/channel.h"

#include <errno.h>
#include <glib-unix.h>
#include <sys/socket.h>

#define READ_BYTES 65536

typedef struct {
    size_t size, sent;
    int fd;
    uint8_t bytes[];
} Parcel;

typedef union {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
} Rights;

struct Channel {
    int fd;
    guint reading, writing;
    GByteArray *input;
    GQueue parcels, fds;
    const ProtobufCMessageDescriptor *type;
    ChannelHandler *handler;
    void *data;
};

GBytes *message_pack(const void *message)
{
    uint8_t *bytes = g_malloc(protobuf_c_message_get_packed_size(message));
    return g_bytes_new_take(bytes, protobuf_c_message_pack(message, bytes));
}

void message_free(void *message)
{
    protobuf_c_message_free_unpacked(message, NULL);
}

static ssize_t receive(Channel *channel)
{
    uint8_t bytes[READ_BYTES];
    Rights rights;
    struct iovec vector = {bytes, sizeof bytes};
    struct msghdr header = {.msg_iov = &vector,
                            .msg_iovlen = 1,
                            .msg_control = &rights,
                            .msg_controllen = CMSG_LEN(sizeof(int))};
    ssize_t size = recvmsg(channel->fd, &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (size <= 0)
        return size;
    g_byte_array_append(channel->input, bytes, size);
    if (CMSG_FIRSTHDR(&header) && rights.header.cmsg_type == SCM_RIGHTS) {
        int fd;
        memcpy(&fd, CMSG_DATA(&rights.header), sizeof fd);
        g_queue_push_tail(&channel->fds, GINT_TO_POINTER(fd));
    }
    return size;
}

/* Hands over every whole message. False at one that is too large or malformed. */
static bool deliver(Channel *channel)
{
    GByteArray *input = channel->input;
    size_t used = 0;
    for (uint32_t size; input->len - used >= sizeof size; used += sizeof size + size) {
        memcpy(&size, input->data + used, sizeof size);
        if (size > CHANNEL_MAX_BYTES)
            return false;
        if (input->len - used - sizeof size < size)
            break;
        ProtobufCMessage *message =
            protobuf_c_message_unpack(channel->type, NULL, size, input->data + used + sizeof size);
        if (!message)
            return false;
        channel->handler(message, channel->data);
        message_free(message);
    }
    if (used) {
        /* A fresh array, so that one large message does not hold its memory for ever. */
        channel->input =
            g_byte_array_append(g_byte_array_new(), input->data + used, input->len - used);
        g_byte_array_unref(input);
    }
    return true;
}

static gboolean on_readable(int fd, GIOCondition condition, gpointer data)
{
    Channel *channel = data;
    ssize_t size = receive(channel);
    if (size > 0 ? deliver(channel) : size < 0 && (errno == EAGAIN || errno == EINTR))
        return G_SOURCE_CONTINUE;
    channel->reading = 0;
    channel->handler(NULL, channel->data);
    return G_SOURCE_REMOVE;
}

static ssize_t send_some(int fd, const Parcel *parcel)
{
    Rights rights = {.header = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    struct iovec vector = {(void *)(parcel->bytes + parcel->sent), parcel->size - parcel->sent};
    struct msghdr header = {.msg_iov = &vector, .msg_iovlen = 1};
    if (parcel->fd >= 0 && !parcel->sent) {
        memcpy(CMSG_DATA(&rights.header), &parcel->fd, sizeof(int));
        header.msg_control = &rights;
        header.msg_controllen = sizeof rights;
    }
    return sendmsg(fd, &header, MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* True when nothing is left to send. The reading side reports a connection that broke. */
static bool flush(Channel *channel)
{
    for (Parcel *parcel; (parcel = g_queue_peek_head(&channel->parcels));) {
        ssize_t size = send_some(channel->fd, parcel);
        if (size < 0 && (errno == EAGAIN || errno == EINTR))
            return false;
        if (size < 0)
            shutdown(channel->fd, SHUT_WR);
        parcel->sent = size < 0 ? parcel->size : parcel->sent + size;
        if (parcel->sent == parcel->size)
            g_free(g_queue_pop_head(&channel->parcels));
    }
    return true;
}

static gboolean on_writable(int fd, GIOCondition condition, gpointer data)
{
    Channel *channel = data;
    if (!flush(channel))
        return G_SOURCE_CONTINUE;
    channel->writing = 0;
    return G_SOURCE_REMOVE;
}

void channel_send(Channel *channel, const void *message, int fd)
{
    uint32_t size = protobuf_c_message_get_packed_size(message);
    Parcel *parcel = g_malloc(sizeof *parcel + sizeof size + size);
    *parcel = (Parcel){.size = sizeof size + size, .fd = fd};
    memcpy(parcel->bytes, &size, sizeof size);
    protobuf_c_message_pack(message, parcel->bytes + sizeof size);
    g_queue_push_tail(&channel->parcels, parcel);
    if (!channel->writing && !flush(channel))
        channel->writing = g_unix_fd_add(channel->fd, G_IO_OUT, on_writable, channel);
}

int channel_take_fd(Channel *channel)
{
    return channel->fds.length ? GPOINTER_TO_INT(g_queue_pop_head(&channel->fds)) : -1;
}

bool channel_is_backed_up(const Channel *channel)
{
    return channel->parcels.length > 0;
}

Channel *channel_new(int fd, const ProtobufCMessageDescriptor *type, ChannelHandler *handler,
                     void *data)
{
    Channel *channel = g_new0(Channel, 1);
    *channel = (Channel){
        .fd = fd, .input = g_byte_array_new(), .type = type, .handler = handler, .data = data};
    channel->reading = g_unix_fd_add(fd, G_IO_IN, on_readable, channel);
    return channel;
}

void channel_free(Channel *channel)
{
    g_clear_handle_id(&channel->reading, g_source_remove);
    g_clear_handle_id(&channel->writing, g_source_remove);
    for (int fd; (fd = channel_take_fd(channel)) >= 0;)
        close(fd);
    g_queue_clear_full(&channel->parcels, g_free);
    g_byte_array_unref(channel->input);
    close(channel->fd);
    g_free(channel);
}

/* In a session of its own, the child is out of reach of the terminal's signals. */
static void leave_session(gpointer unused)
{
    setsid();
}

int channel_spawn(const char *const *argv, GPid *pid, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) {
        (void)FAIL(error, "cannot make a socket: %s", g_strerror(errno));
        return -1;
    }
    const int target = CHANNEL_CHILD_FD;
    bool started = g_spawn_async_with_pipes_and_fds(
        "/", argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL, leave_session,
        NULL, -1, -1, -1, &ends[1], &target, 1, pid, NULL, NULL, NULL, error);
    close(ends[1]);
    if (!started)
        close(ends[0]);
    return started ? ends[0] : -1;
}

void *message_copy(const void *message)
{
    g_autoptr(GBytes) bytes = message_pack(message);
    return protobuf_c_message_unpack(((const ProtobufCMessage *)message)->descriptor, NULL,
                                     g_bytes_get_size(bytes), g_bytes_get_data(bytes, NULL));
}
