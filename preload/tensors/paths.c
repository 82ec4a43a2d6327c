#include "preload/tensors/paths.h"

#include "common/text.h"
#include "preload/tensors/frames.h"

#define ANY_ITEM "[*]"

/* What the keys of the dict that comes next are. */
enum keys { KEYS_OF_DATA, KEYS_OF_ATTRIBUTES, KEYS_OF_MODULE, KEYS_OF_CHILDREN };

struct speller {
    struct holder_name *holder;
    struct text text;
    enum keys keys;
    const char *last_name;
    const object *owner_type, *last_owner_type; /* of this attribute, and of the last */
    size_t model_bytes; /* the path up to the module whose parts it is going through, or 0 */
    uint32_t most_children;
    bool is_done;
};

static void set_text(char *into, size_t size, const char *text)
{
    struct text copy = text_in(into, size);
    text_add(&copy, text);
}

static void set_type(struct holder_name *holder, const object *value)
{
    const char *name = PYTHON_MEMBER(const char *, type_of(value), TYPE_NAME);
    const char *dot = strrchr(name, '.');
    set_text(holder->type, sizeof holder->type, dot ? dot + 1 : name);
}

static bool is_identifier(const char *name)
{
    for (const char *next = name; *next; next++)
        if (!(*next & 0x80) && *next != '_' && (uint8_t)((*next | 0x20) - 'a') >= 26 &&
            (next == name || (uint8_t)(*next - '0') >= 10))
            return false;
    return *name;
}

static const char *key_of(object *dict, const object *value)
{
    dict_for_each (key, item, dict)
        if (item == value)
            return python_text(key);
    return NULL;
}

/* Of __slots__, or of a type that is written in C. */
static const char *member_of(const object *owner, const object *value)
{
    for (object *type = type_of(owner); type; type = python.PyType_GetSlot(type, SLOT_BASE))
        for (const struct member *member = python.PyType_GetSlot(type, SLOT_MEMBERS);
             member && member->name; member++)
            if ((member->type == MEMBER_OBJECT || member->type == MEMBER_OBJECT_EX) &&
                member->offset > 0 && PYTHON_MEMBER(object *, owner, member->offset) == value)
                return member->name;
    return NULL;
}

static void add_item(struct speller *speller, const struct node *container)
{
    text_add(&speller->text, ANY_ITEM);
    speller->last_name = "";
    speller->model_bytes = 0;
    if (container->children > speller->most_children) {
        speller->most_children = container->children;
        speller->holder->stem_bytes = speller->text.length;
        set_type(speller->holder, container->value);
    }
}

/* The links of a chain read as one. */
static void add_name(struct speller *speller, const char *name)
{
    if (strcmp(name, speller->last_name) != 0 || speller->owner_type != speller->last_owner_type ||
        !is_identifier(name))
        text_format(&speller->text, ".%s", is_identifier(name) ? name : "*");
    speller->last_name = name;
    speller->last_owner_type = speller->owner_type;
}

static void add_attribute(struct speller *speller, const char *name, bool is_of_module)
{
    if (is_of_module && strcmp(name, "_modules") == 0) {
        speller->keys = KEYS_OF_CHILDREN;
    } else if (is_of_module && (!strcmp(name, "_parameters") || !strcmp(name, "_buffers"))) {
        speller->text.bytes[speller->text.length = speller->model_bytes] = 0;
        speller->is_done = true;
    } else {
        speller->model_bytes = 0;
        add_name(speller, name);
    }
}

static const char *link_of_exception(object *owner, const object *value)
{
    static const char *const links[] = {"__traceback__", "__cause__", "__context__"};
    object *base = *python.PyExc_MemoryError; /* whose getters run no code of the program's */
    if (!type_has(type_of(owner), IS_EXCEPTION))
        return NULL;
    for (size_t i = 0; i < sizeof links / sizeof *links; i++) {
        OWNED object *link = torch_get(owner, type_getter(base, links[i]));
        if (link == value)
            return links[i];
    }
    return NULL;
}

/* A step that has no name, such as that into a cell, adds nothing. */
static void add_step_from_object(struct speller *speller, const struct node *from, const object *to)
{
    object *type = type_of(from->value), *attributes = python_attributes(from->value);
    const char *name = member_of(from->value, to) ?: key_of(attributes, to) ?: link_of_exception(from->value, to);
    speller->owner_type = type;
    if (attributes == to)
        speller->keys = from->class == CLASS_MODULE ? KEYS_OF_MODULE : KEYS_OF_ATTRIBUTES;
    else if (name)
        add_attribute(speller, name, from->class == CLASS_MODULE);
    else if (from->class != CLASS_TENSOR && (python.PyType_GetSlot(type, SLOT_SEQUENCE_LENGTH) ||
                                             python.PyType_GetSlot(type, SLOT_MAPPING_LENGTH)))
        add_item(speller, from);
}

static void add_step(struct speller *speller, const struct node *from, const object *to)
{
    object *owner = from->value, *type = type_of(owner);
    enum keys keys = speller->keys;
    speller->keys = KEYS_OF_DATA;
    if (from->class == CLASS_MODULE && !speller->model_bytes)
        speller->model_bytes = speller->text.length;
    if (type == python.PyTraceBack_Type) {
        set_type(speller->holder, owner);
        speller->is_done = true;
    } else if (keys == KEYS_OF_CHILDREN) {
        add_name(speller, key_of(owner, to) ?: "");
    } else if (keys != KEYS_OF_DATA) {
        add_attribute(speller, key_of(owner, to) ?: "", keys == KEYS_OF_MODULE);
    } else {
        add_step_from_object(speller, from, to);
    }
}

static void begin_path(struct speller *speller, const struct root *root, const object *value)
{
    struct holder_name *holder = speller->holder;
    holder->kind = root->kind;
    set_type(holder, value);
    if (root->kind != HOLDER_VARIABLE) {
        text_add(&speller->text, root->kind == HOLDER_GARBAGE ? "garbage" : "(native code)");
        speller->is_done = true;
        return;
    }
    if (root->module_name)
        text_format(&speller->text, "%s.", root->module_name);
    text_add(&speller->text, is_identifier(root->name) ? root->name : "*");
    if (root->code)
        set_text(holder->place, sizeof holder->place,
                 python_text(PYTHON_MEMBER(object *, root->code, interpreter.layout.code_name)));
}

void path_spell(const struct web *web, const struct node *node, struct holder_name *holder)
{
    bool is_through_graph = node->way == WAY_GRAPH;
    const struct node *way[MAX_WAY];
    size_t count = 0;
    if (node->way >= WAY_BELOW)
        node = &web->nodes.items[node->from];
    for (; node->way == WAY_STEP; node = &web->nodes.items[node->from])
        way[count++] = node;

    *holder = (struct holder_name){0};
    struct speller speller = {holder, text_in(holder->path, sizeof holder->path), .last_name = ""};
    begin_path(&speller, &web->roots.items[node->from], node->value);
    for (; count && !speller.is_done; node = way[--count])
        add_step(&speller, node, way[count - 1]->value);
    holder->stem_bytes = holder->stem_bytes ?: speller.text.length;
    if (is_through_graph && holder->kind == HOLDER_VARIABLE)
        holder->kind = HOLDER_GRAPH;
}

void path_keep_common(char *path, const char *other)
{
    size_t length = 0;
    while (path[length] && path[length] == other[length])
        length++;
    while (length && !(strchr(".[", path[length]) && strchr(".[", other[length])))
        length--;
    path[length] = 0;
}
