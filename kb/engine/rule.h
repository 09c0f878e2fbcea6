/* One problem or cause, read from its YAML file, with its SQL checked. */
#ifndef APA_KB_RULE_H
#define APA_KB_RULE_H

#include "kb/engine/document.h"
#include "kb/engine/facts.h"

/* What a rule can have measured next at a site: a bit for each. */
#define MEASURES 3
extern const char *const measure_names[MEASURES + 1];

/* The keys of a file, as document_expect() takes them. */
extern const char problem_keys[], cause_keys[];

/* Of a list of wordings, the first whose condition holds. Of evidence, a label with its value. */
typedef struct {
    char *key, *text;
} Phrase;

/* The ID of another rule, and where it stands: FILE:LINE:COLUMN. */
typedef struct {
    char *id, *where;
} Reference;

/* Its texts and arrays are counted references, which an amendment shares with its original. */
typedef struct Rule Rule;
struct Rule {
    char *id, *title, *about;
    char *where; /* of its ID, in the last file that had a say */
    bool is_cause, enabled;
    char *when, *suspect, *lost_s, *gain;     /* SQL expressions */
    GPtrArray *summary, *advice, *evidence;   /* of Phrase */
    GPtrArray *causes, *refines, *refined_by; /* of Reference */
    unsigned measures;
    double threshold, priority;
    bool by_function;

    /* Set by the knowledge. */
    unsigned layer, changed_in; /* the folders that brought it, and that last changed it */
    bool is_broken;
    Rule *original;     /* which it amends */
    GPtrArray *parents; /* the problems that it refines */
};

/* With an `original`, the file need give only the keys that it changes. */
Rule *rule_read(Document *document, Facts *trial, bool is_cause, const Rule *original);
void rule_free(Rule *rule);

/* The rows that its condition reads, and the one that its templates read. */
const char *rule_rows(const Rule *rule);
const char *rule_result(const Rule *rule);

/* "latency, causes" */
char *measures_in_words(unsigned measures);

#endif
