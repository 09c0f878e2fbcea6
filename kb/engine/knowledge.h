/* All that apa knows: the rules, thresholds and interfaces of one or more folders of YAML. */
#ifndef APA_KB_KNOWLEDGE_H
#define APA_KB_KNOWLEDGE_H

#include "kb/engine/api.h"
#include "kb/engine/rule.h"

#define SITE_KNOWLEDGE "/etc/apa/kb"
#define SITE_KNOWLEDGE_VARIABLE "APA_SITE_KB"

/* What the kernel compares calls and phases with; kb/detection.yaml explains each. */
typedef struct {
    double min_wait_s, phase_share, merge_gap_s, slice_s;
} Detection;

typedef struct {
    GPtrArray *rules; /* in the order in which they claim lost time: each before its parents */
    Detection detection;
    GPtrArray *interface_names, *interface_texts; /* the latter of GBytes */
    GString *mistakes; /* a line each. A file with one is left out, and all others count. */
    bool runs_tests;   /* of the files that are added from now on */
    unsigned layers, files, tests;
    Facts *trial;
} Knowledge;

/* A path below the folder that this program is installed in, the one above bin/. */
char *installed_path(const char *relative);

Knowledge *knowledge_new_shipped(bool runs_tests, GError **error);

/* The site's folder, if there is one. */
char *knowledge_site_folder(void);

/* Adds a file, or every *.yaml below a folder. It fails only if there is no such path. */
bool knowledge_add(Knowledge *knowledge, const char *path, GError **error);

/* The same for several paths that count as one folder. */
bool knowledge_add_together(Knowledge *knowledge, char *const *paths, GError **error);

Rule *knowledge_rule(const Knowledge *knowledge, const char *id);

/* Of the ID that is most like `id`. */
const char *knowledge_nearest(const Knowledge *knowledge, const char *id);

Api *knowledge_api(const Knowledge *knowledge);

void knowledge_free(Knowledge *knowledge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Knowledge, knowledge_free)

#endif
