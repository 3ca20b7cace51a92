#include "base/values/json.h"
#include "base/values/number.h"
#include "expr/functions/json_path.h"

// Each `..` multiplies the work by the depth of the document.
enum { MAX_VISITS = 50 * 1000 * 1000, MAX_GATHERED_MIB = 64 };

static int64_t position_in(const JsonNode *array, int64_t index) {
    return index < 0 ? index + array->count : index;
}

static const JsonNode *element_at(const JsonNode *node, int64_t index) {
    int64_t position = position_in(node, index);
    if (node->kind != JSON_ARRAY || position < 0 || position >= node->count)
        return NULL;
    const JsonNode *element = node + 1;
    for (; position > 0; position--)
        element += element->size;
    return element;
}

static bool is_single(const JsonStep *step) {
    return !step->anywhere && step->kind <= STEP_INDEXES &&
           step->names.count + step->indexes.count == 1;
}

// Follows steps for as long as each leads to one node, and counts them. NULL if one leads nowhere.
static const JsonNode *follow(const JsonPath *path, const JsonNode *node, size_t *taken) {
    for (*taken = 0; node && *taken < path->steps.count; (*taken)++) {
        const JsonStep *step = &path->steps.items[*taken];
        if (!is_single(step))
            break;
        node = step->kind == STEP_NAMES ? json_member(node, step->names.items[0])
                                        : element_at(node, step->indexes.items[0]);
    }
    return node;
}

// Filters

static int order_of(int sign) {
    return sign < 0 ? ORDER_LESS : sign > 0 ? ORDER_GREATER : ORDER_EQUAL;
}

static int compare_numbers(Str left, Str right) {
    int64_t integers[2];
    if (integer_parse(left, &integers[0]) && integer_parse(right, &integers[1]))
        return order_of((integers[0] > integers[1]) - (integers[0] < integers[1]));
    double numbers[2];
    if (double_parse(left, &numbers[0]) && double_parse(right, &numbers[1]))
        return order_of((numbers[0] > numbers[1]) - (numbers[0] < numbers[1]));
    return ORDER_NONE;
}

// A number may equal a string that spells it, but only values of one kind have an order.
static int compare_nodes(const JsonNode *left, const JsonNode *right) {
    if (!left || !right)
        return ORDER_NONE;
    CLEANUP(buffer_free) Buffer first = {0};
    CLEANUP(buffer_free) Buffer second = {0};
    json_append_plain(&first, left);
    json_append_plain(&second, right);
    int order = ORDER_NONE;
    if (left->kind == JSON_NUMBER || right->kind == JSON_NUMBER)
        order = compare_numbers(buffer_str(&first), buffer_str(&second));
    else if (left->kind == right->kind)
        order = order_of(str_compare(buffer_str(&first), buffer_str(&second)));
    bool ordered =
        left->kind == right->kind && (left->kind == JSON_NUMBER || left->kind == JSON_STRING);
    return ordered || order == ORDER_EQUAL ? order : ORDER_NONE;
}

static const JsonNode *operand_value(const JsonOperand *operand, const JsonNode *node) {
    size_t taken;
    return operand->literal ? operand->literal : follow(&operand->path, node, &taken);
}

static bool passes(const JsonFilter *filter, const JsonNode *node) {
    const JsonOperand *operands = filter->operands;
    switch (filter->kind) {
    case FILTER_EXISTS:
        return operand_value(&operands[0], node) != NULL;
    case FILTER_COMPARE:
        return filter->orders &
               compare_nodes(operand_value(&operands[0], node), operand_value(&operands[1], node));
    case FILTER_NOT:
        return !passes(filter->terms.items[0], node);
    default:
        for (size_t at = 0; at < filter->terms.count; at++)
            if (passes(filter->terms.items[at], node) == (filter->kind == FILTER_OR))
                return filter->kind == FILTER_OR;
        return filter->kind == FILTER_AND;
    }
}

// Gathering. What is found is written as JSON, each value followed by a comma.

typedef struct {
    const JsonStep *end;
    Buffer *found;
    size_t visits;
} Walk;

static bool walk_from(Walk *walk, const JsonStep *step, const JsonNode *node);

// Turns the last comma, if there is one, into the closing bracket.
static void close_container(Buffer *text, char closing) {
    if (text->data[text->len - 1] == ',')
        text->len--;
    buffer_append_char(text, closing);
}

static void gather_members(Buffer *found, const StrList *names, const JsonNode *object) {
    buffer_append_char(found, '{');
    for (size_t at = 0; at < names->count; at++) {
        const JsonNode *member = json_member(object, names->items[at]);
        if (!member)
            continue;
        json_append_quoted(found, names->items[at]);
        buffer_append_char(found, ':');
        buffer_append_str(found, member->text);
        buffer_append_char(found, ',');
    }
    close_container(found, '}');
    buffer_append_char(found, ',');
}

static bool takes_child(const JsonStep *step, const JsonNode *parent, const JsonNode *child,
                        int64_t position) {
    if (step->kind == STEP_ALL)
        return true;
    TRY(parent->kind == JSON_ARRAY);
    if (step->kind == STEP_FILTER) // After `..`, each element has a turn of its own.
        return !step->anywhere && passes(step->filter, child);
    return position >= position_in(parent, step->indexes.items[0]) &&
           position < position_in(parent, step->indexes.items[1]);
}

static bool apply_step(Walk *walk, const JsonStep *step, const JsonNode *node) {
    if (step->kind == STEP_LENGTH) {
        integer_format(walk->found, node->count);
        buffer_append_char(walk->found, ',');
    } else if (step->names.count > 1 && step + 1 == walk->end) {
        if (node->kind == JSON_OBJECT)
            gather_members(walk->found, &step->names, node);
    } else if (step->kind == STEP_NAMES) {
        for (size_t at = 0; at < step->names.count; at++)
            TRY(walk_from(walk, step + 1, json_member(node, step->names.items[at])));
    } else if (step->kind == STEP_INDEXES) {
        for (size_t at = 0; at < step->indexes.count; at++)
            TRY(walk_from(walk, step + 1, element_at(node, step->indexes.items[at])));
    } else if (step->kind == STEP_FILTER && node->kind == JSON_OBJECT) {
        return !passes(step->filter, node) || walk_from(walk, step + 1, node);
    } else {
        int64_t position = 0;
        FOR_EACH_CHILD(child, node) {
            if (takes_child(step, node, child, position++))
                TRY(walk_from(walk, step + 1, child));
        }
    }
    return true;
}

static bool walk_from(Walk *walk, const JsonStep *step, const JsonNode *node) {
    if (!node)
        return true;
    if (step == walk->end) {
        buffer_append_str(walk->found, node->text);
        buffer_append_char(walk->found, ',');
        return walk->found->len <= (size_t)MAX_GATHERED_MIB << 20;
    }
    for (size_t at = 0; at < (step->anywhere ? node->size : 1); at++) {
        walk->visits += 1 + node[at].count;
        TRY(walk->visits <= MAX_VISITS);
        TRY(json_is_scalar(&node[at]) || apply_step(walk, step, &node[at]));
    }
    return true;
}

bool json_path_find(const JsonPath *path, const JsonNode *root, JsonScratch *scratch,
                    const JsonNode **out, Error *err) {
    size_t taken;
    *out = follow(path, root, &taken);
    if (path->definite ? !*out || taken == path->steps.count : !*out && !path->lax)
        return true;
    Walk walk = {.end = path->steps.items + path->steps.count, .found = &scratch->text};
    walk.found->len = 0;
    buffer_append_char(walk.found, '[');
    if (!walk_from(&walk, path->steps.items + taken, *out))
        return FAIL(err, "a JSON path visits more than %d values, or gathers more than %d MiB",
                    MAX_VISITS, MAX_GATHERED_MIB);
    close_container(walk.found, ']');
    *out = json_document_parse(&scratch->nodes, buffer_str(walk.found));
    if (*out && path->definite)
        *out = element_at(*out, 0);
    return true;
}
