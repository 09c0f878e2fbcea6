/* One problem or cause, read from its YAML file, with its SQL checked and its own tests run. */
#ifndef APA_KB_RULE_H
#define APA_KB_RULE_H

#include "kb/engine/document.h"
#include "kb/engine/facts.h"

typedef struct {
    char *id;
    bool is_cause;
    char *title;
    char *when, *gain;      /* SQL expressions */
    char *summary, *advice; /* templates */
    GStrv causes;
    double threshold;
    double priority;
    bool by_function;
    unsigned layer; /* of the folder that it came from; later ones go first */
} Rule;

/* `facts` are empty, and serve only to compile against. */
Rule *rule_read(Document *document, Facts *facts, bool is_cause);
void rule_free(Rule *rule);

#endif
