/* Runs the search while the job does, and so tells the agents what to measure next. */
#ifndef APA_GUIDE_H
#define APA_GUIDE_H

#include "aggregator/summary/summary.h"
#include "kb/engine/knowledge.h"

typedef struct Guide Guide;
typedef void RequestSink(const Wire__Requests *requests, void *data);

/* It takes up to `share` of the time. `knowledge` must outlive it. */
Guide *guide_new(const Knowledge *knowledge, double share, RequestSink *sink, void *data);
void guide_free(Guide *guide);

/* Takes a summary of a job that is `age_s` old. Returns the steps taken, as a summary; or NULL. */
GBytes *guide_receive(Guide *guide, const void *summary, size_t size, double age_s);

#endif
