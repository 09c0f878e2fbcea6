/* The agent of one job: it puts the parts together, and sets the pace at which they work. */
#ifndef APA_USER_AGENT_H
#define APA_USER_AGENT_H

#include "aggregator/summary/summary.h"

typedef struct Agent Agent;

/* Gets each summary. It may decline one that is not the last, which then grows into the next. */
typedef bool SummarySink(GBytes *summary, bool last, void *data);

/* `start` must outlive it. */
Agent *agent_new(const Wire__Start *start, SummarySink *sink, void *data, GError **error);

/* Measures at each of these sites only what is asked for. */
void agent_measure(Agent *agent, const Wire__Requests *requests);

/* Takes the probes away and sends the last summary. */
void agent_finish(Agent *agent);

void agent_free(Agent *agent);

#endif
