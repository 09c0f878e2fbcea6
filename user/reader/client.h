/* The agent's side of a reader. One that crashes or hangs costs one answer, and is replaced. */
#ifndef APA_READER_CLIENT_H
#define APA_READER_CLIENT_H

#include "bpf/records.h"
#include "user/owner.h"
#include "user/reader/reader.pb-c.h"

typedef struct Reader Reader;

static inline Reader__Code reader_code(code_t code, unsigned call)
{
    return (Reader__Code){PROTOBUF_C_MESSAGE_INIT(&reader__code__descriptor), CODE_OBJECT(code),
                          CODE_OFFSET(code), call};
}

/* The reply is not to be trusted, and is empty if the reader failed. */
typedef void ReplyHandler(const Reader__Reply *reply, void *data);

/* `vocabulary` must outlive it. */
Reader *reader_new(const Wire__Vocabulary *vocabulary, Owner owner, int niceness, GError **error);

/* Calls the handlers of all open requests with empty replies. */
void reader_free(Reader *reader);

/* `handle` and `path` must outlive the reader. */
void reader_open(Reader *reader, uint32_t object, int handle, const char *path);
void reader_ask(Reader *reader, const Reader__Request *request, ReplyHandler *handler, void *data);

/* Asks to probe or to describe each of the `codes`, an array of Reader__Code. */
void reader_ask_about(Reader *reader, Reader__Request__RequestCase what, GArray *codes,
                      ReplyHandler *handler, void *data);

bool reader_is_idle(const Reader *reader);
uint64_t reader_cpu_ns(Reader *reader);

#endif
