/* A YAML file, read so that every mistake in it is reported with its line and column. */
#ifndef APA_KB_DOCUMENT_H
#define APA_KB_DOCUMENT_H

#include "kb/base.h"

#include <yaml.h>

typedef struct Document Document;
typedef const yaml_node_t Node;

/* Mistakes go to `errors`, a line each. Returns NULL if the file is not YAML at all. */
Document *document_open(const char *path, GString *errors);
Document *document_parse(const char *name, GBytes *text, GString *errors);
void document_close(Document *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Document, document_close)

Node *document_root(Document *document);
void document_error(Document *document, Node *node, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same, but where `word` stands within the node. */
void document_error_at(Document *document, Node *node, const char *word, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* FILE:LINE:COLUMN */
char *document_where(const Document *document, Node *node);
GBytes *document_bytes(const Document *document);

/*
 * Whether `node` is a mapping with only the `keys`, which are separated by spaces, and with every
 * one of them that does not end in '?'. Keys match in any letter case.
 */
bool document_expect(Document *document, Node *node, const char *keys);

/* These take a NULL node for an absent key, and then give NULL, the fallback or no items. */
Node *document_get(Document *document, Node *mapping, const char *key);
const char *document_text(Document *document, Node *node);
double document_number(Document *document, Node *node, double low, double high, double fallback);
int document_choice(Document *document, Node *node, const char *const *choices, int fallback);
bool document_flag(Document *document, Node *node, bool fallback);
GPtrArray *document_items(Document *document, Node *node); /* one value is a list of one */
GPtrArray *document_keys(Document *document, Node *node);
GStrv document_texts(Document *document, Node *node);

#endif
