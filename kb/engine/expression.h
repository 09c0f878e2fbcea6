/* Reads a rule's SQL and templates, and reports each mistake in them where it stands in the file.
 */
#ifndef APA_KB_EXPRESSION_H
#define APA_KB_EXPRESSION_H

#include "kb/engine/document.h"
#include "kb/engine/facts.h"

/* Each gives a copy of the node's text, or NULL. `trial` is from facts_new_trial(). */
char *expression_read(Document *document, Node *node, Facts *trial, const char *view);
char *template_read(Document *document, Node *node, Facts *trial, const char *view);

#endif
