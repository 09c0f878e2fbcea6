#include "kb/engine/document.h"

#include "kb/engine/nearest.h"

#include <sys/stat.h>

#define MAX_FILE_BYTES (1 << 20)
#define MAX_DEPTH 16
#define MAX_LISTED_CHOICES 8

struct Document {
    char *path;
    GBytes *text;
    GString *errors;
    yaml_document_t yaml;
};

static char *where(const Document *document, yaml_mark_t mark)
{
    return g_strdup_printf("%s:%zu:%zu", document->path, mark.line + 1, mark.column + 1);
}

char *document_where(const Document *document, Node *node)
{
    return where(document, node ? node->start_mark : (yaml_mark_t){0});
}

GBytes *document_bytes(const Document *document)
{
    return document->text;
}

static void report_at(Document *document, yaml_mark_t mark, const char *message)
{
    g_autofree char *place = where(document, mark);
    g_autofree char *line = g_strdelimit(g_strdup(message), "\r\n", ' ');
    g_string_append_printf(document->errors, "%s: %s\n", place, line);
}

void document_error(Document *document, Node *node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    report_at(document, node ? node->start_mark : (yaml_mark_t){0}, message);
}

static yaml_mark_t find_word(const Document *document, Node *node, const char *word)
{
    size_t size = 0;
    const char *bytes = g_bytes_get_data(document->text, &size);
    g_autofree char *text = g_utf8_make_valid(bytes, (gssize)size);
    g_auto(GStrv) lines = g_strsplit(text + (g_str_has_prefix(text, "\ufeff") ? 3 : 0), "\n", -1);
    g_autofree char *escaped = g_regex_escape_string(word, -1);
    g_autofree char *pattern = g_strdup_printf("(?<![\\w'])%s(?!\\w)", escaped);
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    yaml_mark_t mark = node->start_mark;
    for (guint count = g_strv_length(lines);
         regex && mark.line <= node->end_mark.line && mark.line < count;
         mark = (yaml_mark_t){.line = mark.line + 1}) {
        const char *line = lines[mark.line];
        const char *from =
            g_utf8_offset_to_pointer(line, MIN((glong)mark.column, g_utf8_strlen(line, -1)));
        g_autoptr(GMatchInfo) match = NULL;
        int start = 0;
        if (g_regex_match(regex, from, 0, &match) && g_match_info_fetch_pos(match, 0, &start, NULL))
            return (yaml_mark_t){0, mark.line, g_utf8_pointer_to_offset(line, from + start)};
    }
    return node->start_mark;
}

void document_error_at(Document *document, Node *node, const char *word, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    report_at(document, find_word(document, node, word), message);
}

/* A first pass finds bad syntax, and stops at shapes that would cost time or hide rules. */
static bool check_shape(Document *document, yaml_parser_t *parser)
{
    int depth = 0, documents = 0;
    for (yaml_event_t event; yaml_parser_parse(parser, &event);) {
        yaml_event_type_t type = event.type;
        yaml_mark_t mark = event.start_mark;
        yaml_event_delete(&event);
        depth += type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
        depth -= type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT;
        documents += type == YAML_DOCUMENT_START_EVENT;
        const char *problem = NULL;
        if (type == YAML_ALIAS_EVENT)
            problem = "aliases are not allowed; write the value out";
        else if (depth > MAX_DEPTH)
            problem = "nested deeper than " G_STRINGIFY(MAX_DEPTH) " levels";
        else if (documents > 1)
            problem = "a second document starts here; give it a file of its own";
        else if (type == YAML_STREAM_END_EVENT)
            return true;
        if (problem) {
            report_at(document, mark, problem);
            return false;
        }
    }
    g_autofree char *message = g_strconcat(parser->problem,
                                           "; YAML takes only plain spaces, no tabs, and text that "
                                           "holds `: ` or starts with a sign needs quotes",
                                           NULL);
    report_at(document, parser->problem_mark, message);
    return false;
}

static bool load(Document *document, yaml_parser_t *parser)
{
    return yaml_parser_load(parser, &document->yaml);
}

static bool parse(Document *document, bool (*pass)(Document *, yaml_parser_t *))
{
    yaml_parser_t parser;
    size_t size = 0;
    const unsigned char *text = g_bytes_get_data(document->text, &size);
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, text, size);
    bool parsed = pass(document, &parser);
    yaml_parser_delete(&parser);
    return parsed;
}

Document *document_parse(const char *name, GBytes *text, GString *errors)
{
    g_autoptr(Document) document = g_new0(Document, 1);
    *document = (Document){g_strdup(name), g_bytes_ref(text), errors};
    return parse(document, check_shape) && parse(document, load) ? g_steal_pointer(&document)
                                                                 : NULL;
}

Document *document_open(const char *path, GString *errors)
{
    g_autoptr(GError) error = NULL;
    char *text = NULL;
    size_t size = 0;
    struct stat status;
    if (stat(path, &status) == 0 && (!S_ISREG(status.st_mode) || status.st_size > MAX_FILE_BYTES))
        (void)FAIL(&error, "knowledge must be a regular file of at most 1 MiB");
    if (error || !g_file_get_contents(path, &text, &size, &error)) {
        document_error(&(Document){(char *)path, NULL, errors}, NULL, "%s", error->message);
        return NULL;
    }
    g_autoptr(GBytes) bytes = g_bytes_new_take(text, size);
    return document_parse(path, bytes, errors);
}

void document_close(Document *document)
{
    yaml_document_delete(&document->yaml);
    g_bytes_unref(document->text);
    g_free(document->path);
    g_free(document);
}

Node *document_root(Document *document)
{
    return yaml_document_get_root_node(&document->yaml);
}

static Node *node_at(Document *document, int index)
{
    return yaml_document_get_node(&document->yaml, index);
}

static bool is_word(Node *node, const char *word)
{
    return node->type == YAML_SCALAR_NODE &&
           g_ascii_strcasecmp((const char *)node->data.scalar.value, word) == 0;
}

Node *document_get(Document *document, Node *mapping, const char *key)
{
    if (!mapping || mapping->type != YAML_MAPPING_NODE)
        return NULL;
    for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
         pair < mapping->data.mapping.pairs.top; pair++)
        if (is_word(node_at(document, pair->key), key))
            return node_at(document, pair->value);
    return NULL;
}

GPtrArray *document_keys(Document *document, Node *node)
{
    GPtrArray *keys = g_ptr_array_new();
    if (node && node->type != YAML_MAPPING_NODE)
        document_error(document, node, "expected `key: value` pairs");
    else if (node)
        for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
             pair < node->data.mapping.pairs.top; pair++)
            g_ptr_array_add(keys, (gpointer)node_at(document, pair->key));
    return keys;
}

bool document_expect(Document *document, Node *node, const char *keys)
{
    size_t errors_before = document->errors->len;
    g_auto(GStrv) names = g_strsplit(keys, " ", -1);
    g_autoptr(GPtrArray) found = document_keys(document, node);
    if (!node || node->type != YAML_MAPPING_NODE)
        return false;
    uint64_t seen = 0;
    for (char **name = names; *name; name++) {
        if (g_str_has_suffix(*name, "?"))
            (*name)[strlen(*name) - 1] = '\0';
        else if (!document_get(document, node, *name))
            document_error(document, node, "the key `%s` is missing", *name);
    }
    FOR_EACH (Node, key, found) {
        int at = document_choice(document, key, (const char *const *)names, -1);
        if (at >= 0 && seen >> at & 1)
            document_error(document, key, "the key `%s` stands twice", names[at]);
        seen |= at < 0 ? 0 : UINT64_C(1) << at;
    }
    return document->errors->len == errors_before;
}

const char *document_text(Document *document, Node *node)
{
    if (node && node->type == YAML_SCALAR_NODE)
        return (const char *)node->data.scalar.value;
    if (node)
        document_error(document, node, "expected one value (quote text that starts with { or [)");
    return NULL;
}

double document_number(Document *document, Node *node, double low, double high, double fallback)
{
    const char *text = document_text(document, node);
    if (!text)
        return fallback;
    char *end = NULL;
    double value = g_ascii_strtod(text, &end);
    if (end != text && !*end && value >= low && value <= high)
        return value;
    document_error(document, node, "expected a number from %g to %g, not `%s`", low, high, text);
    return fallback;
}

int document_choice(Document *document, Node *node, const char *const *choices, int fallback)
{
    const char *text = document_text(document, node);
    if (!text)
        return fallback;
    for (int at = 0; choices[at]; at++)
        if (is_word(node, choices[at]))
            return at;
    g_autofree char *list = g_strjoinv(", ", (char **)choices);
    bool lists = g_strv_length((char **)choices) <= MAX_LISTED_CHOICES;
    document_error(document, node, "`%s` is not known here; did you mean `%s`?%s%s", text,
                   nearest_name(text, choices), lists ? " It can be: " : "", lists ? list : "");
    return fallback;
}

bool document_flag(Document *document, Node *node, bool fallback)
{
    static const char *const answers[] = {"false", "true", "no", "yes", "off", "on", NULL};
    return document_choice(document, node, answers, fallback) % 2;
}

GPtrArray *document_items(Document *document, Node *node)
{
    GPtrArray *items = g_ptr_array_new();
    if (node && node->type == YAML_SCALAR_NODE && node->data.scalar.length)
        g_ptr_array_add(items, (gpointer)node);
    else if (node && node->type != YAML_SEQUENCE_NODE)
        document_error(document, node, "expected a list, such as [a, b]");
    else if (node)
        for (const yaml_node_item_t *item = node->data.sequence.items.start;
             item < node->data.sequence.items.top; item++)
            g_ptr_array_add(items, (gpointer)node_at(document, *item));
    return items;
}

GStrv document_texts(Document *document, Node *node)
{
    g_autoptr(GStrvBuilder) texts = g_strv_builder_new();
    g_autoptr(GPtrArray) items = document_items(document, node);
    FOR_EACH (Node, item, items) {
        const char *text = document_text(document, item);
        if (text)
            g_strv_builder_add(texts, text);
    }
    return g_strv_builder_end(texts);
}
