/* Parts a job into start-up, loops and output, and finds the loops within and beside each other. */
#ifndef APA_ANALYSIS_STAGES_H
#define APA_ANALYSIS_STAGES_H

#include "aggregator/analysis/analysis.h"

typedef enum {
    STAGE_START_UP,
    STAGE_LOOP,
    STAGE_OTHER,
    STAGE_OUTPUT,
    STAGE_KINDS
} StageKind;

extern const char *const stage_names[STAGE_KINDS];

/* A pace at which the job keeps coming back to a site. */
typedef struct {
    const Site *site;
    double period_s, count;
    double coverage; /* the share of the stage in which it goes on */
    bool is_inner;   /* it was found from the bursts of its site */
    int within;      /* the loop that holds it, or -1 */
    bool alternates; /* it takes turns with another, or its steps with those of the loop inside */
} Loop;

typedef struct {
    StageKind kind;
    Span span;
    GArray *loops; /* the slowest first */
} Stage;

/* An array of Stage, in their order; empty if no loop was seen. */
GArray *analysis_stages(const Analysis *analysis);

#endif
