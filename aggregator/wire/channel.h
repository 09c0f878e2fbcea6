/* Protobuf messages, and descriptors with them, over a local stream socket. It never blocks. */
#ifndef APA_WIRE_CHANNEL_H
#define APA_WIRE_CHANNEL_H

#include "kb/base.h"

#include <protobuf-c/protobuf-c.h>

#define CHANNEL_MAX_BYTES (256 << 20)

/* The descriptor on which a program that channel_spawn() starts finds its end. */
#define CHANNEL_CHILD_FD 3

typedef struct Channel Channel;

/* Gets each message, and NULL once the other side has gone or sent nonsense. Only then may it
 * free the channel. */
typedef void ChannelHandler(const void *message, void *data);

/* Owns `fd`, and calls `handler` from the default main context with messages of `type`. */
Channel *channel_new(int fd, const ProtobufCMessageDescriptor *type, ChannelHandler *handler,
                     void *data);
void channel_free(Channel *channel);

/* Starts a program with no input or output but a socket, whose other end it returns, or -1. */
int channel_spawn(const char *const *argv, GPid *pid, GError **error);

/* Passes a copy of `fd` along, unless it is -1. It must stay open until the message has left. */
void channel_send(Channel *channel, const void *message, int fd);

/* The next descriptor that came with the messages so far, or -1. */
int channel_take_fd(Channel *channel);

/* Whether messages still wait for the other side to read. */
bool channel_is_backed_up(const Channel *channel);

GBytes *message_pack(const void *message);
void *message_copy(const void *message);
void message_free(void *message);

#endif
