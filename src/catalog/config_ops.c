/* The table of the ops that a DeepSpeed config loads. */
#include "catalog/table.h"

static bool read_condition(const Node *node, void *into, Error *err)
{
    if (!node_expect(node, NODE_MAP, err))
        return false;
    vec_each (entry, node->entries) {
        ConfigSetting setting = {.path = split(entry->key->text, ".")};
        if (!read_strings(entry->value, &setting.values, err))
            return false;
        vec_push((ConfigCondition *)into, setting);
    }
    return true;
}

static bool read_conditions(const Node *node, void *into, Error *err)
{
    ConfigRule *rule = into;
    if (!node_expect(node, NODE_LIST, err))
        return false;
    vec_each (item, node->entries) {
        ConfigCondition condition = {0};
        if (!read_condition(item->value, &condition, err))
            return false;
        vec_push(&rule->when, condition);
    }
    return true;
}

static const Field rule_fields[] = {
    FACT_FIELDS,
    {"when", read_conditions, 0, false},
    OPTIONAL_FIELD(ConfigRule, unless, read_condition),
    OPTIONAL_FIELD(ConfigRule, accelerator, read_accelerator_name),
    FIELD(ConfigRule, ops, read_strings),
    FIELD(ConfigRule, because, read_text),
    {0},
};

bool load_config_rules(Catalog *catalog, Error *err)
{
    if (!LOAD_TABLE(config_rules, "config_ops", rule_fields, NULL))
        return false;
    vec_each (rule, catalog->config_rules)
        vec_each (op, rule->ops)
            if (!catalog_op(catalog, *op))
                return fail(err, "config_ops.yaml, %s: %s", rule->fact.id,
                            unknown_word("op", *op, catalog_ids(catalog->ops)));
    return true;
}
