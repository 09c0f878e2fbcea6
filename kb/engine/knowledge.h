/* All that apa knows: the rules and thresholds of one or more folders of YAML. */
#ifndef APA_KB_KNOWLEDGE_H
#define APA_KB_KNOWLEDGE_H

#include "kb/engine/api.h"
#include "kb/engine/rule.h"

/* What the kernel compares calls and phases with; kb/detection.yaml explains each. */
typedef struct {
    double min_wait_s, phase_share, merge_gap_s, slice_s;
} Detection;

typedef struct {
    GPtrArray *rules; /* in the order in which they claim lost time */
    Detection detection;
    unsigned layers;
} Knowledge;

/* A path below the folder that this program is installed in, the one above bin/. */
char *installed_path(const char *relative);

Knowledge *knowledge_new_shipped(GError **error);
Api *api_new_shipped(GError **error);

/* Adds a file, or every *.yaml below a folder. A rule replaces an earlier one of its ID. */
bool knowledge_add(Knowledge *knowledge, const char *path, GError **error);

const Rule *knowledge_rule(const Knowledge *knowledge, const char *id);

void knowledge_free(Knowledge *knowledge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Knowledge, knowledge_free)

#endif
